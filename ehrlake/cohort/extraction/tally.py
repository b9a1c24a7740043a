"""What an extraction counts as it goes: readings, and the matches of concept sets."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ehrlake.cohort import schemas
from ehrlake.cohort.columns import FeatureColumn
from ehrlake.cohort.extraction.concepts import domains_of
from ehrlake.cohort.extraction.measurements import Measurement
from ehrlake.lake import engine
from ehrlake.lake.engine import Connection
from ehrlake.study import Study

DEFINING_ROLES = ("outcome", "index", "require", "exclude")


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
        for row in engine.run(connection, "cohort/history/reading_notes").to_pylist():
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
        if sets := [name for name, role in self._roles if role not in DEFINING_ROLES]:
            found = engine.run(connection, "cohort/history/history_matches", concept_sets=sets)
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
        sets = [name for name, role in self._roles if role in DEFINING_ROLES]
        domains = domains_of(connection, sets)
        found = engine.run(
            connection, "cohort/concepts/lake_matches", concept_sets=sets, domains=domains
        )
        in_lake = {row["concept_set"]: row for row in found.to_pylist()}
        rows = [
            {"concept_set": name, "role": role, "codes": 0, "events": 0, "persons": 0}
            | (in_lake.get(name, {}) if role in DEFINING_ROLES else self._matches[name])
            for name, role in self._roles
        ]
        return pa.Table.from_pylist(rows, schemas.MATCHES)
