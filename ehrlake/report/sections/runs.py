"""How the evaluation went: its notes, its runs, and its seeds and settings."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ehrlake.report import cells, names, wording
from ehrlake.report.conditions import rate_of
from ehrlake.report.disclosure.release import Release
from ehrlake.report.page import Block, Table, Text
from ehrlake.report.rows import Row, gathered
from ehrlake.study.settings import Section


def notes(results: Release) -> Iterator[Block]:
    return (Text(re.sub("age_band(?!=)", "age band", note), "note") for note in results.notes)


def runs(results: Release) -> Iterator[Block]:
    counts = Counter(results.tables["runs"]["status"].to_pylist())
    fates = cells.listed([f"{number:,} {status}" for status, number in counts.items()])
    study = results.study
    split_seed = study.evaluate.seed if study.evaluate.folds else study.cohort.seed
    yield Text(
        f"Runs, each one model under one condition: {fates}. The seed of the split is "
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
                f"{model}, oversampled" if oversampled else model,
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
    yield _settings(results)


def _settings(results: Release) -> Table:
    sections: dict[str, Section] = {"evaluate": results.study.evaluate}
    if not wording.uses_features(results):
        sections["sequences"] = results.study.sequences
    if results.study.simulate.mechanisms:
        sections["simulate"] = results.study.simulate
    return Table(
        "Settings",
        ["Section", "Key", "Value"],
        [
            [name, key, _setting(value)]
            for name, section in sections.items()
            for key, value in section
            if value not in (None, (), {})
        ],
        labels=3,
        folded=True,
    )


def _conditions(rows: list[Row]) -> str:
    if rows[0]["mechanism"] == "none":
        return "whole records"
    rates = [cells.rate(rate) for rate in sorted({*map(rate_of, rows)} - {0})]
    at = f" at {cells.listed(rates, 6)}" if rates else ""
    return names.mechanism(rows[0]["mechanism"]).term + at


def _setting(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_setting(own)}" for key, own in value.items())
    return ", ".join(map(str, value)) if isinstance(value, tuple) else str(value)
