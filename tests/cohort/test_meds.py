import json
from dataclasses import replace
from datetime import datetime

import meds
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from ehrlake.cohort import extract, table_cohort
from ehrlake.cohort import meds as exporter
from ehrlake.cohort.meds import export_meds
from ehrlake.errors import EhrlakeError
from ehrlake.lake import Lake, engine
from ehrlake.missingness import inject_events
from ehrlake.sources import ingest
from ehrlake.study import load_study
from ehrlake.synthetic import synthesise


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    folder = tmp_path_factory.mktemp("meds")
    synthesise(folder / "records", 150)
    ingest([folder / "records"], folder / "lake")
    return extract(Lake(folder / "lake"), load_study("diabetes-detection"), folder / "cohort")


@pytest.fixture(scope="module", params=["whole", "degraded"])
def exported(request, cohort, tmp_path_factory):
    if request.param == "degraded":
        events, persons = inject_events(cohort.events(), cohort.persons, "mar", 0.95)
        assert len(pc.unique(events["person_id"])) < len(persons)
        cohort = replace(cohort, persons=persons, held_events=events)
    out = tmp_path_factory.mktemp("export")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(exporter, "_PERSONS_PER_SHARD", 50)
        export_meds(cohort, out)
    return cohort, out


def shards(folder):
    return [pq.read_table(path) for path in sorted(folder.rglob("*.parquet"))]


def rows(table):
    return sorted(zip(*table.to_pydict().values(), strict=True), key=repr)


def assert_valid(out):
    for shard in shards(out / meds.data_subdirectory):
        meds.DataSchema.validate(shard)
    for shard in shards(out / "labels"):
        meds.LabelSchema.validate(shard)
    meds.CodeMetadataSchema.validate(pq.read_table(out / meds.code_metadata_filepath))
    meds.SubjectSplitSchema.validate(pq.read_table(out / meds.subject_splits_filepath))
    description = json.loads((out / meds.dataset_metadata_filepath).read_text())
    meds.DatasetMetadataSchema.validate(description)


def test_the_meds_package_accepts_it(exported):
    _, out = exported
    assert_valid(out)
    used = pa.concat_tables(shards(out / "data"))["code"].unique().to_pylist()
    assert sorted(used) == pq.read_table(out / meds.code_metadata_filepath)["code"].to_pylist()


def test_every_subject_is_in_one_shard_in_time_order(exported):
    cohort, out = exported
    subjects = []
    for shard in shards(out / "data"):
        keys = [(r["subject_id"], r["time"] or datetime.min) for r in shard.to_pylist()]
        assert keys == sorted(keys)
        subjects += shard["subject_id"].unique().to_pylist()
    assert len(shards(out / "data")) > 2
    assert sorted(subjects) == cohort.persons["person_id"].to_pylist()


def test_labels_and_splits_are_the_cohorts(exported):
    cohort, out = exported
    labels = pa.concat_tables(shards(out / "labels")).sort_by("subject_id")
    assert labels["boolean_value"].to_pylist() == cohort.persons["label"].to_pylist()
    assert labels["prediction_time"].to_pylist() == cohort.persons["index_time"].to_pylist()
    splits = pq.read_table(out / meds.subject_splits_filepath)["split"].to_numpy()
    trained = cohort.persons["split"].to_numpy() == "train"
    assert (splits == np.where(trained, meds.train_split, meds.held_out_split)).all()


def test_ingesting_it_gives_the_same_events_and_persons_back(exported, tmp_path):
    cohort, out = exported
    ingest([out], tmp_path / "lake")
    lake = Lake(tmp_path / "lake")
    events = cohort.events()
    codes = cohort.codes.take(events["code"])
    expected = {
        **{name: events[name] for name in ("person_id", "visit_id", "time", "unit")},
        **{name: codes[name] for name in ("domain", "vocabulary", "source_code")},
        "value": events["value"].cast(pa.float32()),
        "abnormal": pc.starts_with(events["token"], "l_").fill_null(False),
    }
    found = lake.sql(
        "SELECT person_id, visit_id, time, unit, domain, vocabulary, code, value::FLOAT, "
        "interpretation IS NOT DISTINCT FROM 'abnormal' FROM event"
    )
    assert pc.any(expected["abnormal"]).as_py()
    assert rows(found) == rows(pa.table(expected))

    query = (
        "SELECT subject_id AS person_id, cohort_start_date::TIMESTAMP AS index_time, "
        "subject_id % 2 AS label FROM cohort"
    )
    again = extract(lake, load_study({"cohort": {"sql": query}}), tmp_path / "cohort")
    described = ["person_id", "age", "sex", "race", "insurance"]
    assert again.persons.select(described) == cohort.persons.select(described)


def test_no_birth_comes_after_an_infants_first_event(cohort, tmp_path):
    last = cohort.events().slice(len(cohort.events()) - 1)
    infant = cohort.persons.filter(pc.field("person_id") == last["person_id"][0])
    infant = infant.drop_columns(["age", "index_time"]).append_column("age", [[0.0]])
    infant = infant.append_column("index_time", [[datetime(2020, 12, 1)]])
    last = last.drop_columns("time").append_column("time", [[datetime(2020, 2, 3, 10)]])
    export_meds(replace(cohort, persons=infant, held_events=last), tmp_path)
    dated = pa.concat_tables(shards(tmp_path / "data")).filter(pc.field("time").is_valid())
    assert dated["code"][0].as_py() == meds.birth_code
    assert dated["time"][0].as_py() == datetime(2020, 2, 3)


def test_an_empty_cohort_is_valid_too(cohort, tmp_path):
    empty = replace(cohort, persons=cohort.persons[:0], held_events=cohort.events()[:0])
    export_meds(empty, tmp_path)
    assert_valid(tmp_path)
    assert [len(shard) for shard in shards(tmp_path / "data")] == [0, 0]


def test_a_failed_export_leaves_the_earlier_one(cohort, tmp_path, monkeypatch):
    out = tmp_path / "out"
    export_meds(cohort, out)
    before = shards(out)

    def full_disk(_):
        raise OSError("No space left on device")

    monkeypatch.setattr(exporter, "_description", full_disk)
    with pytest.raises(OSError, match="No space"):
        export_meds(replace(cohort, held_events=cohort.events()[:5]), out)
    assert shards(out) == before
    assert list(tmp_path.iterdir()) == [out]


def test_what_cannot_be_exported_is_refused(cohort, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(EhrlakeError, match="left alone"):
        export_meds(cohort, tmp_path)
    table = table_cohort(pa.table({"x": range(40), "y": [0, 1] * 20}), name="t", label="y")
    with pytest.raises(EhrlakeError, match="no events"):
        export_meds(table, tmp_path / "out")


def test_parents_are_spelled_as_in_omop():
    parents = {
        ("ICD9CM", "25000"): "ICD9CM/250.00",
        ("ICD9CM", "E8490"): "ICD9CM/E849.0",
        ("ICD9CM", "E849"): "ICD9CM/E849",
        ("ICD9Proc", "0039"): "ICD9Proc/00.39",
        ("ICD10CM", "E1165"): "ICD10CM/E11.65",
        ("ICD10CM", "I50.9"): "ICD10CM/I50.9",
        ("SNOMED", "44054006"): "SNOMED/44054006",
    }
    codes = [
        {"code": 0, "vocabulary": vocabulary, "source_code": code, "name": "", "domain": ""}
        for vocabulary, code in parents
    ]
    with engine.connect(None) as connection:
        connection.register("codes", pa.Table.from_pylist(codes))
        written = engine.run(connection, "export/meds_code")["parent"]
    assert written.to_pylist() == list(parents.values())
