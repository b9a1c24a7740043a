"""A cohort: persons, their features and their history, standing alone."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ehrlake.catalogue import GROUP_ORDER, UNKNOWN
from ehrlake.cohort import schemas
from ehrlake.cohort.columns import FeatureColumn
from ehrlake.errors import EhrlakeError
from ehrlake.folders import stamp
from ehrlake.study import Study

EVENTS_FILE = "events.parquet"
FEATURES_FILE = "features.parquet"
MANIFEST_FILE = "cohort.json"


@dataclass(frozen=True, repr=False)
class Cohort:
    """`persons` and `features` have the same rows, in the order of `person_id`."""

    name: str
    study: Study
    persons: pa.Table
    columns: tuple[FeatureColumn, ...]
    groups: tuple[str, ...]
    path: Path | None = None
    synthetic: bool = False
    is_table: bool = False
    notes: tuple[str, ...] = ()
    """Sentences for the report. They hold no counts."""
    injections: tuple[dict[str, Any], ...] = ()
    target_tokens: tuple[str, ...] = ()
    codes: pa.Table = field(default_factory=schemas.CODES.empty_table)
    attrition: pa.Table = field(default_factory=schemas.ATTRITION.empty_table)
    exclusions: pa.Table = field(default_factory=schemas.EXCLUSIONS.empty_table)
    readings: pa.Table = field(default_factory=schemas.READINGS.empty_table)
    matches: pa.Table = field(default_factory=schemas.MATCHES.empty_table)
    held_features: pa.Table | None = None
    held_events: pa.Table | None = None
    """Tables in memory, which take the place of those in the folder."""
    stamp: tuple[int, int] | None = field(default=None, compare=False)
    """Tells the folder at `path` from one that has replaced it."""

    @cached_property
    def features(self) -> pa.Table:
        """`person_id`, then the columns. Those of a new extraction are read on first use."""
        return self._stored(FEATURES_FILE) if self.held_features is None else self.held_features

    @property
    def has_events(self) -> bool:
        """Whether the history was kept."""
        on_disk = self.path is not None and (self.path / EVENTS_FILE).is_file()
        return self.held_events is not None or on_disk

    def events(self) -> pa.Table:
        """Everyone's history, by person and time."""
        if self.held_events is not None:
            return self.held_events
        if self.is_table:
            raise EhrlakeError(f"{self.name} is a plain table, and a table has no events.")
        if not self.has_events:
            raise EhrlakeError(
                f"The cohort {self.name} has no events. Extract it again without --no-events."
            )
        return self._stored(EVENTS_FILE)

    def stored_in(self, folder: Path) -> "Cohort":
        """This cohort, as the one that the folder holds now."""
        now = stamp(folder / MANIFEST_FILE)
        return replace(self, path=folder.resolve(), stamp=now, held_events=None)

    def _stored(self, name: str) -> pa.Table:
        if self.path is None or stamp(self.path / MANIFEST_FILE) != self.stamp:
            raise EhrlakeError(
                f"{self.path} has been replaced or removed since the cohort {self.name} was "
                "opened. Open the folder again with read_cohort, or give each cohort its own."
            )
        return read_part(self.path / name)

    def group_order(self, column: str) -> list[str]:
        """The groups that occur in a column of `persons`, in the order in which to show them."""
        usual = GROUP_ORDER.get(column, ())

        def place(group: str) -> tuple[bool, int, float, str]:
            rank = usual.index(group) if group in usual else len(usual)
            number = re.match(r"-?[0-9]+(\.[0-9]+)?(e[+-][0-9]+)?", group)
            size = number[0] if number else "-inf" if group.startswith("under ") else "inf"
            return group == UNKNOWN, rank, float(size), group

        return sorted(self.persons[column].unique().to_pylist(), key=place)

    def __repr__(self) -> str:
        steps = [f"{row['persons']:>12,}  {row['step']}" for row in self.attrition.to_pylist()]
        return "\n".join([f"Cohort {self.name}: {self.size()}", *steps, *self.notes])

    def size(self) -> str:
        """The numbers of persons, cases and features, in words."""
        cases = int(self.persons["label"].to_numpy().sum())
        features = len({column.feature for column in self.columns})
        rows = "rows" if self.is_table else "persons"
        return f"{self.persons.num_rows:,} {rows}, {cases:,} cases, {features:,} features"


def token_names(cohort: Cohort) -> dict[str, str]:
    """The name of each token that the lake had a name for."""
    pairs = zip(*cohort.codes.select(["token", "token_name"]).to_pydict().values(), strict=True)
    return {token: name for token, name in pairs if token and name}


def read_part(path: Path) -> pa.Table:
    """One table of a cohort folder."""
    try:
        with pq.ParquetFile(path) as file:
            return file.read()
    except (OSError, pa.ArrowException):
        raise EhrlakeError(f"{path} is missing or damaged. Extract the cohort again.") from None
