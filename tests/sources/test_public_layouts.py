"""The public data sets that are not OMOP, against their published counts and their own files."""

import numpy as np
import pandas as pd
import pytest

from ehrlake.cohort import extract
from ehrlake.cohort.meds import export_meds
from ehrlake.lake import Lake
from ehrlake.sources import ingest
from ehrlake.study import built_in_studies, load_study
from tests.sources.layout_files import cohort_of, columns_of, rows

TABLES = ("person", "visit_occurrence", "condition_occurrence", "drug_exposure", "measurement")
NOT_LABS = {"height", "weight", "heart_rate", "respiratory_rate"}


@pytest.fixture(scope="module")
def lakes(public_data, tmp_path_factory):
    folder, made = tmp_path_factory.mktemp("public"), {}

    def lake(name):
        if name not in made:
            ingest(public_data / name, folder / name)
            made[name] = Lake(folder / name)
        return made[name]

    return lake


@pytest.mark.parametrize(
    ("name", "counts", "labs", "with_diabetes"),
    [
        ("mimic3_demo", (100, 129, 1761, 10_398, 76_074), 76_074, 31),
        ("mimic4_demo", (100, 275, 4506, 18_087, 107_727 + 2964), 107_727, 35),
    ],
)
def test_mimic_goes_row_for_row_and_detects_diabetes(lakes, name, counts, labs, with_diabetes):
    lake = lakes(name)
    assert tuple(lake.tables[table] for table in TABLES) == counts
    assert rows(lake, "SELECT count(*) FROM event WHERE vocabulary = 'MIMIC item'") == [(labs,)]
    persons = cohort_of(lake).persons.to_pandas()
    assert persons["label"].sum() == with_diabetes
    assert persons["age"].between(18, 100).all()
    assert {"White", "Black", "Hispanic"} <= set(persons["race"])
    assert set(persons["insurance"]) == {"government", "private"}


def test_synthea_goes_row_for_row(lakes):
    tables = lakes("synthea_csv").tables
    assert [tables[table] for table in TABLES[:4]] == [27, 604, 438, 663]
    assert tables["measurement"] + tables["observation"] == 990
    assert (tables["procedure_occurrence"], tables["payer_plan_period"]) == (249, 1051)


@pytest.mark.slow
def test_every_meds_event_is_in_one_table(lakes):
    tables = lakes("mimic4_demo_meds").tables
    assert [tables[table] for table in TABLES[:3]] == [100, 275, 4506]
    others = ("procedure_occurrence", "observation")
    assert sum(tables[table] for table in (*TABLES[2:], *others)) == 916_166


@pytest.mark.slow
def test_mimic_iv_and_meds_give_the_same_lab_features(lakes, public_data, tmp_path):
    hosp = public_data / "mimic4_demo" / "hosp"
    labs = pd.read_csv(hosp / "labevents.csv.gz", dtype=str, keep_default_na=False)
    # MEDS has no row id, so its ETL keeps one of the rows that agree in all that it holds.
    held = "subject_id hadm_id itemid charttime value valuenum valueuom priority".split()  # noqa: SIM905
    distinct = labs.drop_duplicates(held)
    assert len(labs) - len(distinct) == 178
    files = {path.name.partition(".")[0]: path for path in hosp.iterdir()}
    ingest({**files, "labevents": distinct}, tmp_path / "lake")
    own, meds = cohort_of(Lake(tmp_path / "lake")), cohort_of(lakes("mimic4_demo_meds"))

    columns = [c for c in own.columns if c.kind == "measurement" and c.feature not in NOT_LABS]
    assert len({column.feature for column in columns}) == 28
    names = ["person_id", *(column.name for column in columns)]
    ours, theirs = (c.features.select(names).to_pandas().astype(float) for c in (own, meds))
    assert ours.notna().any().all()
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-6)
    same = ("person_id", "label", "sex", "race", "split")
    assert columns_of(own.persons, *same) == columns_of(meds.persons, *same)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mimic3_demo", "mimic4_demo"])
def test_every_built_in_study_runs_on_mimic(lakes, name):
    cohorts = {study: cohort_of(lakes(name), study) for study in built_in_studies()}
    for study, cohort in cohorts.items():
        if study.startswith("next-"):
            steps = dict(columns_of(cohort.attrition, "step", "persons"))
            assert steps["With two or more visits"] == {"mimic3_demo": 14, "mimic4_demo": 48}[name]
    tokens = cohorts["next-heart-failure"].events()["token"].drop_null().to_pylist()
    assert {token[0] for token in tokens} == set("dsclp")


@pytest.mark.slow
def test_an_exported_cohort_comes_back_with_its_features(lakes, tmp_path):
    cohort = cohort_of(lakes("mimic4_demo"), "next-heart-failure")
    export_meds(cohort, tmp_path / "meds")
    ingest(tmp_path / "meds", tmp_path / "lake")
    sql = "SELECT subject_id AS person_id, prediction_time AS index_time, boolean_value AS label"
    features = cohort.study.features.model_dump(exclude_unset=True)
    study = load_study({"cohort": {"sql": f"{sql} FROM cohort"}, "features": features})
    again = extract(Lake(tmp_path / "lake"), study, tmp_path / "cohort")

    same = ("person_id", "label", "age", "sex", "race", "insurance")
    assert columns_of(again.persons, *same) == columns_of(cohort.persons, *same)
    assert len(again.events()) == len(cohort.events())
    before, after = (c.features.to_pandas().astype(float) for c in (cohort, again))
    pd.testing.assert_frame_equal(before, after, rtol=1e-6)
