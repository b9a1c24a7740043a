"""A cohort as a data set of the Medical Event Data Standard, for models that live elsewhere."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ehrlake import __version__, progress
from ehrlake.cohort.cohort import Cohort
from ehrlake.folders import Format, writing
from ehrlake.lake import Resources, engine

FORMAT = Format("MEDS export", "metadata/ehrlake.json", 1)
_MEDS_VERSION = "0.4.1"
_SPLITS = {"train": "train", "test": "held_out"}
_PERSONS_PER_SHARD = 5000


def export_meds(cohort: Cohort, out: Path | str, resources: Resources | None = None) -> None:
    """Write a cohort's histories, labels and splits as MEDS 0.4, whole or not at all."""
    events = cohort.events()
    with writing(Path(out), FORMAT) as draft, engine.connect(resources) as connection:
        connection.register("codes", cohort.codes)
        engine.create(connection, "export/meds_code")
        used: set[str] = set()
        with progress.step("Writing the MEDS data", len(cohort.persons)) as advance:
            for shard, persons, own in _shards(cohort.persons, events):
                connection.register("persons", persons)
                connection.register("events", own)
                data = engine.run(connection, "export/meds_data")
                used.update(pc.unique(data["code"]).to_pylist())
                _write(data, draft.path / "data" / shard)
                _write(_labels(persons), draft.path / "labels" / shard)
                advance(len(persons))
        connection.register("used", pa.table({"code": pa.array(used, pa.string())}))
        metadata = draft.path / "metadata"
        _write(engine.run(connection, "export/meds_codes"), metadata / "codes.parquet")
        _write(_subject_splits(cohort.persons), metadata / "subject_splits.parquet")
        (metadata / "dataset.json").write_text(_description(cohort), encoding="utf-8")
        draft.details.update(
            study=cohort.study.model_dump(mode="json"),
            injections=cohort.injections,
            synthetic=cohort.synthetic,
        )


def _shards(persons: pa.Table, events: pa.Table) -> Iterator[tuple[str, pa.Table, pa.Table]]:
    """Each shard's file name, its persons, and the stretch of the events that holds theirs."""
    owners = events["person_id"].to_numpy()
    for split, name in _SPLITS.items():
        members = persons.filter(pc.field("split") == split)
        for number, start in enumerate(range(0, len(members) or 1, _PERSONS_PER_SHARD)):
            own = members.slice(start, _PERSONS_PER_SHARD)
            first = last = 0
            if len(ids := own["person_id"].to_numpy()):
                first, last = (
                    int(owners.searchsorted(ids[0])),
                    int(owners.searchsorted(ids[-1], "right")),
                )
            stretch = events[first:last].append_column("place", pa.array(np.arange(last - first)))
            yield f"{name}/{number}.parquet", own, stretch


def _labels(persons: pa.Table) -> pa.Table:
    return pa.table(
        {
            "subject_id": persons["person_id"],
            "prediction_time": persons["index_time"].cast(pa.timestamp("us")),
            "boolean_value": persons["label"].cast(pa.bool_()),
        }
    )


def _subject_splits(persons: pa.Table) -> pa.Table:
    names = [_SPLITS[split] for split in persons["split"].to_pylist()]
    return pa.table({"subject_id": persons["person_id"], "split": pa.array(names, pa.string())})


def _description(cohort: Cohort) -> str:
    description = {
        "dataset_name": cohort.name + " (synthetic)" * cohort.synthetic,
        "etl_name": "ehrlake",
        "etl_version": __version__,
        "meds_version": _MEDS_VERSION,
        "raw_source_id_columns": ["visit_id"],
        "code_modifier_columns": ["unit"],
        "other_extension_columns": ["interpretation", "domain"],
    }
    return json.dumps(description, indent=1)


def _write(table: pa.Table, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, path)
