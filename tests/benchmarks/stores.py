"""Ingest, features and a cohort, beside the tools that do each. Whole processes are timed."""

import duckdb
import numpy as np
import pandas as pd
from joblib import cpu_count

import ehrlake
from tests.benchmarks.comparison import agree, compared
from tests.benchmarks.extracts import ALL_MEASUREMENTS, write_extract
from tests.benchmarks.measuring import EHRLAKE, best, command, function
from tests.benchmarks.peers import peer
from tests.benchmarks.theirs import stores as theirs

PERSONS = 50_000
_PANDAS = {"pandas to Parquet": "c", 'pandas with `engine="pyarrow"`': "pyarrow"}
_CHECKED = {
    "person": "sum(year_of_birth)",
    "visit_occurrence": "sum(epoch(visit_end_datetime))",
    "condition_occurrence": "sum(epoch(condition_start_datetime)), sum(condition_concept_id)",
    "drug_exposure": "sum(epoch(drug_exposure_start_datetime)), sum(drug_concept_id)",
    "measurement": "sum(epoch(measurement_datetime)), sum(value_as_number)",
}
FORECAST = """
[cohort]
index = { rule = "first_event", concept = "diabetes" }
outcome = "heart_failure"
horizon = "365d"
"""
ACES_TASK = """
predicates:
  diabetes: {code: ICD9CM//250.0}
  failure: {code: ICD9CM//428.0}
trigger: diabetes
windows:
  history:
    start: null
    end: trigger
    start_inclusive: true
    end_inclusive: true
    has: {diabetes: "(None, 1)", failure: "(None, 0)"}
    index_timestamp: end
  target:
    start: trigger
    end: start + 365d
    start_inclusive: false
    end_inclusive: true
    label: failure
"""


def ingest(folder, scale):
    write_extract(folder / "omop", round(PERSONS * scale))
    ours = best(command, EHRLAKE, "ingest", "omop", "--lake", "lake", folder=folder, fresh=["lake"])
    python = peer("ehrdata", folder) / "python"
    etl = (peer("meds_etl", folder) / "meds_etl_omop", "omop", "etl", "--num_proc", cpu_count())
    others = {
        **{
            name: best(function, theirs.pandas_ingest, engine, folder=folder, fresh=["pandas"])
            for name, engine in _PANDAS.items()
        },
        "ehrdata": best(
            function, theirs.ehrdata_ingest, folder=folder, fresh=["ehrdata.duckdb"], python=python
        ),
        "meds_etl": best(command, *etl, "--num_shards", 4, folder=folder, fresh=["etl"]),
    }
    _check_stores(folder)
    megabytes = sum(path.stat().st_size for path in folder.glob("omop/*")) / 1e6
    work = f"Ingest {megabytes:,.0f} MB of CSV"
    return [compared(work, ours, name, other, 2, 1000) for name, other in others.items()]


def _check_stores(folder):
    lake = ehrlake.Lake(folder / "lake")
    with duckdb.connect(folder / "ehrdata.duckdb") as database:
        for table, columns in _CHECKED.items():
            query = f"SELECT count(*), sum(person_id), {columns} FROM "
            kept = [float(column[0].as_py()) for column in lake.sql(query + table)]
            for theirs_table in (table, f"'{folder}/pandas/{table}.parquet'"):
                found = database.execute(query + theirs_table).fetchone()
                agree(theirs_table, kept, [float(each) for each in found], relative=1e-11)
        query = "SELECT count(numeric_value), sum(numeric_value) FROM read_parquet(?)"
        found = database.execute(query, [f"{folder}/etl/data/*.parquet"]).fetchone()
        agree("meds_etl", [kept[0], kept[-1]], found, relative=1e-7)


def features(folder, scale):
    if not (folder / "ehrdata.duckdb").exists():
        ingest(folder, scale)
    ehrlake.ingest(folder / "omop", folder / "lake", replace=True)
    ours = _extract(folder, ALL_MEASUREMENTS)
    pandas = best(function, theirs.pandas_features, folder=folder)
    python = peer("ehrdata", folder) / "python"
    with duckdb.connect(folder / "ehrdata.duckdb") as database:  # It averages the units' text too.
        database.execute("ALTER TABLE measurement ALTER unit_source_value TYPE INTEGER USING NULL")
    ehrdata = best(function, theirs.ehrdata_features, folder=folder, python=python)
    expected = pd.read_parquet(folder / "pandas-features.parquet")
    counts = [name for name in expected if name.endswith("count")]
    expected[counts] = expected[counts].fillna(0)
    found = pd.read_parquet(folder / "cohort/features.parquet").set_index("person_id")
    found = found.loc[expected.index, expected.columns]
    agree("pandas", found.to_numpy(float), expected.to_numpy(float), relative=1e-9)
    for statistic, total in ehrdata.answer.items():
        agree("ehrdata", np.nansum(found.filter(like=statistic)), total, relative=1e-6)
    work = "Mean and count of 200 measurements"
    return [
        compared(work, ours, "pandas group and pivot", pandas, 2),
        compared(work, ours, "ehrdata", ehrdata, 10),
    ]


def cohort(folder, scale):
    persons = round(PERSONS * scale)
    ehrlake.ingest(write_extract(folder / "omop", persons), folder / "lake", replace=True)
    write_extract(folder / "meds", persons, "meds")
    ours = _extract(folder, FORECAST)
    (folder / "task.yaml").write_text(ACES_TASK)
    settings = (
        "cohort_dir=.",
        "cohort_name=task",
        "data.standard=meds",
        "data.path=meds/data/0.parquet",
    )
    aces = best(command, peer("aces", folder) / "aces-cli", *settings, folder=folder)
    found = pd.read_parquet(folder / "cohort/persons.parquet").sort_values("person_id")
    expected = pd.read_parquet(folder / "task.parquet").sort_values("subject_id")
    for own, other in (
        ("person_id", "subject_id"),
        ("index_time", "prediction_time"),
        ("label", "boolean_value"),
    ):
        agree(own, found[own].astype("int64"), expected[other].astype("int64"))
    return [compared("A cohort with an outcome window", ours, "ACES", aces, 5)]


def _extract(folder, study):
    (folder / "study.toml").write_text(study)
    words = ("extract", "lake", "--study", "study.toml", "--no-events", "-o", "cohort")
    return best(command, EHRLAKE, *words, folder=folder, fresh=["cohort"])
