"""How the cohort came about, and who is in it."""

from collections.abc import Iterator
from functools import partial

from ehrlake.experiment.analysis.tables import ALL
from ehrlake.report import cells, names, wording
from ehrlake.report.cells import cell
from ehrlake.report.disclosure.policies import READING_KINDS
from ehrlake.report.disclosure.release import Release
from ehrlake.report.figures import Flow, Stage
from ehrlake.report.page import Block, Figure, Table
from ehrlake.report.rows import Row

_SPLITS = ["train", "test"]
_UNITS = {"tokens": "Coded events", "events": "Events"}
_tenths = partial(cells.number, decimals=1)


def flow(results: Release) -> Iterator[Block]:
    steps = results.rows("attrition")
    if not steps:
        return
    noun = "rows" if wording.is_table(results) else "persons"
    stages = tuple(
        Stage(
            f"{names.capital(row['step'])}\n{_persons(row, 'persons', noun)}",
            f"Left out\n{_persons(row, 'removed', noun)}" if row["removed"] else "",
        )
        for row in steps
    )
    ends = tuple(
        f"{names.SPLITS[row['split']]}\n{_persons(row, 'n')}\n{_persons(row, 'positives', 'cases')}"
        for row in results.rows("baseline", group_by=ALL, split=_SPLITS)
        if wording.has_test_set(results)
    )
    caption = "Each box counts those who remain. A case is a person with the outcome."
    yield Figure("cohort-flow", "Cohort flow", Flow(stages, ends), caption)
    yield Table(
        "Attrition",
        ["Step", "Remaining", "Left out"],
        [[row["step"], cell(row, "persons"), cell(row, "removed")] for row in steps],
        folded=True,
        source="attrition",
    )
    yield from _exclusions(results)
    yield _matches(results)
    yield _readings(results)


def _matches(results: Release) -> Table:
    return Table(
        "What each concept set matched",
        ["Concept set", "Role", "Codes", "Events", "Persons"],
        [
            [
                row["concept_set"],
                row["role"],
                *(cell(row, c) for c in ("codes", "events", "persons")),
            ]
            for row in results.rows("matches")
        ],
        labels=2,
        folded=True,
        source="matches",
    )


def _readings(results: Release) -> Table:
    return Table(
        "Readings that needed care",
        ["Measurement", "Readings", "Unit assumed", "Censored", "Unit unknown", "Implausible"],
        [
            [row["feature"], *(cell(row, kind) for kind in READING_KINDS)]
            for row in results.rows("readings")
        ],
        "A censored reading, such as <0.5, enters at its limit. One whose unit cannot be converted "
        "or whose value is implausible is counted, but stays out of the mean.",
        folded=True,
        source="readings",
    )


def _persons(row: Row, column: str, noun: str = "persons") -> str:
    return f"Number of {noun} hidden" if row[column] is None else f"{cell(row, column)} {noun}"


def _exclusions(results: Release) -> Iterator[Block]:
    rows = results.rows("exclusions")
    if any(row["excluded"] != 0 for row in rows):
        yield Table(
            "Who was left out for short follow-up",
            ["By", "Group", "Stayed", "Left out", "Share left out"],
            [
                [
                    *names.group_cells(row),
                    cell(row, "stayed"),
                    cell(row, "excluded"),
                    cell(row, "share", cells.share),
                ]
                for row in rows
            ],
            "Their records end before the outcome could be ruled out. These are often the persons "
            "with the thinnest records, so unequal shares can bias every later comparison.",
            labels=2,
            source="exclusions",
        )


def baseline(results: Release) -> Iterator[Block]:
    rows = [(names.group_cells(row), row) for row in results.rows("baseline", split=ALL)]
    if wording.has_test_set(results):
        splits = results.rows("baseline", group_by=ALL, split=_SPLITS)
        rows[1:1] = [(["Split", names.SPLITS[row["split"]]], row) for row in splits]
    ages = {"age_mean": "Mean age", "age_sd": "SD of age"}
    if all(row["age_mean"] is None for _, row in rows):
        ages = {}
    yield Table(
        "Baseline characteristics",
        ["By", "Group", "Persons", "Cases", "Prevalence", *ages.values()],
        [
            [
                *label,
                cell(row, "n"),
                cell(row, "positives"),
                cell(row, "prevalence", cells.share),
                *(cell(row, column, _tenths) for column in ages),
            ]
            for label, row in rows
        ],
        "Small groups are merged." if any(results.values("groups", "merged")) else "",
        labels=2,
        source="baseline",
    )
    yield from _sequence_lengths(results)
    yield _revealing(results)


def _sequence_lengths(results: Release) -> Iterator[Block]:
    if lengths := results.rows("sequence_lengths"):
        yield Table(
            f"{_UNITS[lengths[0]['unit']]} per person, before any removal",
            ["By", "Group", "Persons", "Mean", "Median", "SD"],
            [
                [*names.group_cells(row), cell(row, "n")]
                + [cell(row, column, _tenths) for column in ("mean", "median", "sd")]
                for row in lengths
            ],
            labels=2,
            source="sequence_lengths",
        )


def _revealing(results: Release) -> Table:
    return Table(
        "Columns that may give the outcome away",
        ["Column", "Reveals it by", "Strength"],
        [
            [
                row["column"],
                "being filled in" if row["by"] == "presence" else "its value",
                cell(row, "strength", partial(cells.number, decimals=2)),
            ]
            for row in results.rows("revealing")
        ],
        "A column that is recorded because of the outcome makes a model look better than it would "
        "be in use. Leave out any that is not known at the time of prediction.",
        labels=2,
        source="revealing",
    )
