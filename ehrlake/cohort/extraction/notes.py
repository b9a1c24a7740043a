"""What a reader of the results must know about a cohort. The notes hold no count."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from ehrlake import progress
from ehrlake.catalogue import UNKNOWN
from ehrlake.cohort.cohort import Cohort
from ehrlake.cohort.extraction.concepts import unmatched_entries
from ehrlake.cohort.extraction.tally import DEFINING_ROLES
from ehrlake.lake.engine import Connection
from ehrlake.study import Study, Threshold

_MOST_NAMED = 40


def notes(connection: Connection, cohort: Cohort) -> Iterator[str]:
    """The sentences that apply to a cohort just extracted on this connection."""
    study, persons, columns = cohort.study, cohort.persons, cohort.columns
    if not persons.num_rows:
        yield "Nobody is left in the cohort. The attrition shows which criterion excluded them."
        return
    if study.cohort.index and study.cohort.index.rule == "whole_record":
        yield (
            "This study detects the outcome and does not forecast it: features come from a "
            "person's whole record, also from after the diagnosis."
        )
    valued = {column.feature for column in columns if not column.empty}
    if lacking := [column.feature for column in columns if column.feature not in valued]:
        yield (
            f"The cohort's records have no {_listed(lacking)} at all, so this is not counted as "
            "missing for any person."
        )
    yield from _unmatched(study, cohort.matches, lacking)
    if entries := unmatched_entries(connection, study.concepts):
        parts = "; ".join(f"in {name}, {_listed(each)}" for name, each in entries.items())
        yield f"No event in the lake matched these parts of the study's sets: {parts}."
    yield from _unconverted(connection, cohort)
    query = "SELECT payer_source_value FROM payer_group WHERE insurance = ? ORDER BY ALL"
    if payers := [
        repr(name) for (name,) in connection.execute(query, [UNKNOWN]).fetchall() if name
    ]:
        # Named only to whoever is watching: a note is shared, and a rare payer may be one person's.
        progress.note(f"No kind is known for the payer {_listed(payers)}.")
        yield (
            "Some payers are not known to be government or private, and were passed over. "
            "The study's `payers` key can assign them."
        )
    yield from _unusable(persons, study)


def _unmatched(study: Study, matches: pa.Table, lacking: Sequence[str]) -> Iterator[str]:
    empty = [row for row in matches.to_pylist() if not row["events"]]
    if names := [row["concept_set"] for row in empty if row["role"] in DEFINING_ROLES]:
        yield f"No event in the lake matched {_listed(names)}."
    said = {*names, *lacking}
    names = [row["concept_set"] for row in empty if row["concept_set"] not in said]
    if (outcome := study.cohort.outcome) in names:
        yield f"The outcome is never history, so the feature {outcome} is 0 for everyone."
    if names := [name for name in names if name != outcome]:
        yield f"No event in the histories matched {_listed(names)}."


def _unconverted(connection: Connection, cohort: Cohort) -> Iterator[str]:
    """For the outcome, which no tally covers, and the sets whose units the study chose."""
    study = cohort.study
    tallied = cohort.readings.filter(pc.field("unconvertible") > 0)["feature"].to_pylist()
    names = [name for name in tallied if name in study.concepts]
    query = "FROM outcome_variant WHERE factor IS NULL LIMIT 1"
    if isinstance(study.cohort.outcome, Threshold) and connection.execute(query).fetchall():
        names.append(study.cohort.outcome.measurement)
    if names:
        yield (
            f"Some readings of {_listed(names)} are in a unit that cannot be converted, so their "
            "values are not used. `ehrlake profile` lists the units, and `convert` takes factors."
        )


def _unusable(persons: pa.Table, study: Study) -> Iterator[str]:
    labels, splits = (persons[name].unique().to_pylist() for name in ("label", "split"))
    if len(labels) == 1:
        yield (
            f"{'Everyone' if labels[0] else 'Nobody'} in the cohort is a case, so it cannot be "
            "evaluated. Check the outcome, and the horizon against the length of the records."
        )
    if study.cohort.test_from and len(splits) == 1:
        first, last = pc.min_max(persons["index_time"]).as_py().values()
        yield (
            f"test_from puts everyone in the {splits[0]} set, so the cohort cannot be evaluated. "
            f"Its index times lie in the years {first.year} to {last.year}."
        )


def _listed(names: Sequence[str]) -> str:
    *first, last = list(dict.fromkeys(names))[:_MOST_NAMED]
    if len(set(names)) > _MOST_NAMED:
        first, last = [*first, last], "others"
    return f"{', '.join(first)} or {last}" if first else last
