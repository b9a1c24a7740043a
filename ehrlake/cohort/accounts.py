"""What an extraction tells about itself: readings, matches and notes."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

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


def tally_readings(
    connection: Connection, found: Sequence[Measurement], features: pa.Table
) -> pa.Table:
    """For each measurement, its readings and those that were not simply taken as they are."""
    notes = engine.run(connection, "cohort/reading_notes").to_pylist()
    by_position = {row["measurement"]: row for row in notes}
    rows = []
    for position, each in enumerate(found):
        counts = features[f"{each.name}_count"].to_numpy()
        rows.append(
            dict.fromkeys(schemas.READINGS.names, 0)
            | by_position.get(position, {})
            | {
                "feature": each.name,
                "readings": counts.sum(),
                "readings_persons": np.count_nonzero(counts),
            }
        )
    return pa.Table.from_pylist(rows, schemas.READINGS)


def tally_matches(connection: Connection, study: Study) -> pa.Table:
    """What each set matched: in the lake if it defines the cohort, else in the histories."""
    roles = study.roles()
    defining = [name for name, role in roles if role in _DEFINING_ROLES]
    describing = [name for name, role in roles if role not in _DEFINING_ROLES]
    domains = domains_of(connection, defining)
    in_lake = _by_set(
        engine.run(connection, "cohort/lake_matches", concept_sets=defining, domains=domains)
    )
    in_history = _by_set(engine.run(connection, "cohort/history_matches", concept_sets=describing))
    rows = [
        {"concept_set": name, "role": role, "codes": 0, "events": 0, "persons": 0}
        | (in_lake if role in _DEFINING_ROLES else in_history).get(name, {})
        for name, role in roles
    ]
    return pa.Table.from_pylist(rows, schemas.MATCHES)


def write_notes(
    connection: Connection, study: Study, columns: Sequence[FeatureColumn], matches: pa.Table
) -> Iterator[str]:
    """What a reader of the results must know about this cohort, without any count."""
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
    unmatched = [
        row["concept_set"]
        for row in matches.to_pylist()
        if not row["events"] and row["concept_set"] not in lacking
    ]
    if unmatched:
        yield f"No event matched {_listed(unmatched)}."
    query = "FROM payer_group WHERE insurance = ? AND payer_source_value IS NOT NULL LIMIT 1"
    if connection.execute(query, [UNKNOWN]).fetchall():
        yield (
            "Some payers are not known to be government or private, and were passed over. "
            "The study's `payers` key can assign them."
        )


def _by_set(table: pa.Table) -> dict[str, dict[str, Any]]:
    return {row["concept_set"]: row for row in table.to_pylist()}


def _listed(names: Sequence[str]) -> str:
    *first, last = list(dict.fromkeys(names))[:_MOST_NAMED]
    if len(set(names)) > _MOST_NAMED:
        first, last = [*first, last], "others"
    return f"{', '.join(first)} or {last}" if first else last
