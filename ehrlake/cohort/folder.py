"""A cohort's folder."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ehrlake.cohort.cohort import EVENTS_FILE, FEATURES_FILE, MANIFEST_FILE, Cohort, read_part
from ehrlake.cohort.columns import FeatureColumn
from ehrlake.errors import EhrlakeError
from ehrlake.folders import Draft, Format, read_manifest, writing
from ehrlake.study import Study, validated

FORMAT = Format("cohort", MANIFEST_FILE, 1, command="extract")
_TABLES = ("persons", "codes", "attrition", "exclusions", "readings", "matches")
_VALUES = ("name", "synthetic", "is_table")
_LISTS = ("groups", "notes", "injections", "target_tokens")


def read_cohort(path: Path | str) -> Cohort:
    """The cohort in a folder that `extract` or `inject` wrote."""
    folder = Path(path).expanduser()
    manifest = read_manifest(folder, FORMAT)
    where = folder / FORMAT.manifest
    try:
        parts: dict[str, Any] = {
            **{name: manifest[name] for name in _VALUES},
            **{name: tuple(manifest[name]) for name in _LISTS},
            **{name: read_part(folder / f"{name}.parquet") for name in _TABLES},
        }
        cohort = Cohort(
            study=validated(Study, manifest["study"], str(where)),
            held_features=read_part(folder / FEATURES_FILE),
            columns=tuple(FeatureColumn(**column) for column in manifest["columns"]),
            **parts,
        ).stored_in(folder)
        names = ["person_id", *(column.name for column in cohort.columns)]
        aligned = cohort.features.column_names == names and cohort.features["person_id"].equals(
            cohort.persons["person_id"]
        )
        lost_events = EVENTS_FILE in manifest["files"] and not cohort.has_events
    except (KeyError, TypeError):
        raise EhrlakeError(f"{folder} is damaged. Extract the cohort again.") from None
    if lost_events:
        raise EhrlakeError(f"{folder / EVENTS_FILE} is missing. Extract the cohort again.")
    if not aligned:
        raise EhrlakeError(
            f"{folder / FEATURES_FILE} no longer has the cohort's persons and columns. "
            "Extract the cohort again, or evaluate the edited file as a plain table."
        )
    return cohort


def write_cohort(cohort: Cohort, out: Path | str) -> Cohort:
    """Write a cohort, whole or not at all, and return it as it lies there."""
    with writing(Path(out), FORMAT) as draft:
        if cohort.has_events:
            pq.write_table(cohort.events(), draft.path / EVENTS_FILE)
        _write(cohort.features, draft.path / FEATURES_FILE)
        fill(draft, cohort)
    return cohort.stored_in(Path(out))


def fill(draft: Draft, cohort: Cohort) -> None:
    """Put everything but the events and features into a draft folder."""
    for name in _TABLES:
        _write(getattr(cohort, name), draft.path / f"{name}.parquet")
    draft.details.update(
        {name: getattr(cohort, name) for name in (*_VALUES, *_LISTS)},
        study=cohort.study.model_dump(mode="json"),
        columns=[vars(column) for column in cohort.columns],
    )


def table_writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    """A writer for one of the folder's tables."""
    repeating = [field.name for field in schema if field.type == pa.string()]
    return pq.ParquetWriter(path, schema, use_dictionary=repeating, write_statistics=False)


def _write(table: pa.Table, path: Path) -> None:
    with table_writer(path, table.schema) as writer:
        writer.write_table(table)
