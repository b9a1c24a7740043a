"""What an extraction tells about itself: readings, matches and notes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.catalogue import UNKNOWN
from ehrlake.cohort import schemas
from ehrlake.cohort.columns import FeatureColumn
from ehrlake.cohort.concepts import domains_of
from ehrlake.cohort.layout import Measurement
from ehrlake.lake import engine
from ehrlake.lake.engine import Connection
from ehrlake.study import Study

_DEFINING_ROLES = ("outcome", "index", "require", "exclude")
_MOST_NAMED = 40


class Tally:
    """Counts that add up over blocks of persons."""

    def __init__(
        self, study: Study, found: Sequence[Measurement], columns: Sequence[FeatureColumn]
    ) -> None:
        self._roles, self._columns = study.roles(), columns
        self._readings = {each.name: Counter[str]() for each in found}
        self._matches = defaultdict[str, Counter[str]](Counter)
        self._valued: set[str] = set()

    def add(self, connection: Connection, features: pa.Table) -> None:
        """Count the connection's `events`, whose features these are, with count columns."""
        tallies = list(self._readings.values())
        for row in engine.run(connection, "cohort/reading_notes").to_pylist():
            tallies[row.pop("measurement")].update(row)
        for name, tally in self._readings.items():
            counts = features[f"{name}_count"].to_numpy()
            tally.update(readings=int(counts.sum()), readings_persons=int(np.count_nonzero(counts)))
        for column in self._columns:
            if column.statistic == "count":
                has_value = self._readings[column.feature]["readings"] > 0
            else:
                has_value = features[column.name].null_count < len(features)
            if has_value:
                self._valued.add(column.name)
        if sets := [name for name, role in self._roles if role not in _DEFINING_ROLES]:
            found = engine.run(connection, "cohort/history_matches", concept_sets=sets)
            for row in found.to_pylist():
                tally = self._matches[row.pop("concept_set")]
                tally["codes"] = row.pop("codes")
                tally.update(row)

    def columns(self) -> tuple[FeatureColumn, ...]:
        """The columns, with those marked in which nobody has a value."""
        return tuple(replace(each, empty=each.name not in self._valued) for each in self._columns)

    def readings(self) -> pa.Table:
        """For each measurement, its readings and those that were not simply taken as they are."""
        none = dict.fromkeys(schemas.READINGS.names, 0)
        rows = [{**none, **tally, "feature": name} for name, tally in self._readings.items()]
        return pa.Table.from_pylist(rows, schemas.READINGS)

    def matches(self, connection: Connection) -> pa.Table:
        """What each set matched: in the lake if it defines the cohort, else in the histories."""
        sets = [name for name, role in self._roles if role in _DEFINING_ROLES]
        domains = domains_of(connection, sets)
        found = engine.run(connection, "cohort/lake_matches", concept_sets=sets, domains=domains)
        in_lake = {row["concept_set"]: row for row in found.to_pylist()}
        rows = [
            {"concept_set": name, "role": role, "codes": 0, "events": 0, "persons": 0}
            | (in_lake.get(name, {}) if role in _DEFINING_ROLES else self._matches[name])
            for name, role in self._roles
        ]
        return pa.Table.from_pylist(rows, schemas.MATCHES)


def write_notes(
    connection: Connection,
    study: Study,
    persons: pa.Table,
    columns: Sequence[FeatureColumn],
    matches: pa.Table,
) -> Iterator[str]:
    """What a reader of the results must know about this cohort, without any count."""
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
    yield from _unmatched(study, matches, lacking)
    query = "FROM payer_group WHERE insurance = ? AND payer_source_value IS NOT NULL LIMIT 1"
    if connection.execute(query, [UNKNOWN]).fetchall():
        yield (
            "Some payers are not known to be government or private, and were passed over. "
            "The study's `payers` key can assign them."
        )
    yield from _unusable(persons, study)


def _unmatched(study: Study, matches: pa.Table, lacking: Sequence[str]) -> Iterator[str]:
    empty = [row for row in matches.to_pylist() if not row["events"]]
    if names := [row["concept_set"] for row in empty if row["role"] in _DEFINING_ROLES]:
        yield f"No event in the lake matched {_listed(names)}."
    said = {*names, *lacking}
    names = [row["concept_set"] for row in empty if row["concept_set"] not in said]
    if (outcome := study.cohort.outcome) in names:
        yield f"The outcome is never history, so the feature {outcome} is 0 for everyone."
    if names := [name for name in names if name != outcome]:
        yield f"No event in the histories matched {_listed(names)}."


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
