"""The evaluation's own record: its notes, its runs, and its seeds and settings."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from ehrlake.report import cells, names, wording
from ehrlake.report.cells import Row
from ehrlake.report.disclosure.release import Release
from ehrlake.report.page import Block, Table, Text
from ehrlake.report.sections.marks import gathered
from ehrlake.study.settings import Section


def notes(results: Release) -> Iterator[Block]:
    return (Text(note, "note") for note in results.notes)


def record(results: Release) -> Iterator[Block]:
    counts = Counter(results.tables["runs"]["status"].to_pylist())
    fates = cells.listed([f"{number:,} {status}" for status, number in counts.items()])
    study = results.study
    split_seed = study.evaluate.seed if study.evaluate.folds else study.cohort.seed
    yield Text(
        f"A run is one model scored under one condition: {fates}. The seed of the split is "
        f"{split_seed}, and that of the evaluation {study.evaluate.seed}."
    )
    lost = results.rows("runs", status=["skipped", "failed"])
    alike = gathered(lost, "status", "model", "imputer", "oversampled", "note", "mechanism")
    yield Table(
        "Runs that were skipped or failed",
        ["Status", "Model", "Imputer", "Conditions", "Reason", "Runs"],
        [
            [
                status,
                model + ", oversampled" * oversampled,
                imputer,
                _conditions(rows),
                note or "In the private report",
                cells.count(len(rows)),
            ]
            for (status, model, imputer, oversampled, note, _), rows in alike.items()
        ],
        labels=5,
        source="runs",
    )
    sections = {
        "evaluate": study.evaluate,
        "sequences": study.evaluate.representation != "features" and study.sequences,
        "simulate": study.simulate.mechanisms and study.simulate,
    }
    yield Table(
        "Settings",
        ["Section", "Key", "Value"],
        [
            [name, key, _setting(value)]
            for name, section in sections.items()
            if isinstance(section, Section)
            for key, value in section
            if value not in (None, (), {})
        ],
        labels=3,
        folded=True,
    )


def _conditions(rows: list[Row]) -> str:
    if rows[0]["mechanism"] == "none":
        return "whole records"
    rates = sorted({max(row["rate"], row["test_rate"]) for row in rows} - {0})
    at = f" at {cells.listed([wording.rate(rate) for rate in rates])}" * bool(rates)
    return names.mechanism(rows[0]["mechanism"]) + at


def _setting(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_setting(own)}" for key, own in value.items())
    return ", ".join(map(str, value)) if isinstance(value, tuple) else str(value)
