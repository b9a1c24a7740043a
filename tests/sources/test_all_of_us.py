import io
from datetime import datetime
from textwrap import dedent

import pandas as pd
import polars as pl
import pytest

from ehrlake.errors import EhrlakeError
from ehrlake.lake import Lake
from ehrlake.sources import ingest
from tests.sources.layout_files import cohort_of, columns_of, lake_of, rows, write_files

NAMES = "standard_concept_name,standard_concept_code,standard_vocabulary"
SOURCE_NAMES = "source_concept_name,source_concept_code,source_vocabulary"
VISIT = "visit_occurrence_id,visit_occurrence_concept_name"
EXPORTS = {
    "person": """
        person_id,gender_concept_id,gender,date_of_birth,race_concept_id,race,ethnicity_concept_id
        1,45878463,Female,1960-06-15 00:00:00 UTC,38003615,Middle Eastern or North African,38003564
        2,45880669,Male,1970-06-15 00:00:00 UTC,903096,PMI: Skip,38003564
        3,903079,PMI: Prefer Not To Answer,1980-06-15 00:00:00 UTC,8527,White,38003563
    """,
    "condition": f"""
        person_id,condition_concept_id,{NAMES},condition_start_datetime,{VISIT},\
condition_source_concept_id,{SOURCE_NAMES}
        1,201826,Type 2 diabetes,44054006,SNOMED,2020-01-01 00:00:00 UTC,11,Outpatient Visit,\
35206882,Diabetes,E11.9,ICD10CM
        2,0,No matching concept,No matching concept,None,2020-01-01 10:00:00 UTC,,,\
44000001,Polyuria,788.42,ICD9CM
        3,320128,Hypertension,59621000,SNOMED,2020-01-01 10:00:00 UTC,,,0,No matching concept,,None
    """,
    "drug": f"""
        person_id,drug_concept_id,{NAMES},drug_exposure_start_datetime
        1,1545959,atorvastatin 80 MG Oral Tablet,259255,RxNorm,2020-01-01 10:00:00 UTC
    """,
    "measurement": f"""
        person_id,measurement_concept_id,{NAMES},measurement_datetime,value_as_number,\
value_as_concept_name,unit_concept_id,unit_concept_name,unit_source_value,{VISIT}
        1,3024561,Albumin,1751-7,LOINC,2020-01-01 10:30:00 UTC,30,Low,8636,gram per liter,\
258794004,11,Outpatient Visit
        2,3024561,Albumin,1751-7,LOINC,2020-01-01 10:30:00 UTC,4.5,,0,No matching concept,g/dL,,
    """,
    "zip_code_socioeconomic": """
        person_id,observation_datetime,zip_code,median_income,deprivation_index
        1,2019-05-01 10:00:00 UTC,021**,80000.5,0.31
        2,2019-05-01 10:00:00 UTC,354**,41000,0.39
        3,2019-05-01 10:00:00 UTC,354**,41000,0.39
    """,
}


def as_files(exports, number=12345678):
    return {f"{name}_{number}_000000000000.csv": text for name, text in exports.items()}


def as_frames(exports):
    frames = {name: pd.read_csv(io.StringIO(dedent(text))) for name, text in exports.items()}
    for frame in frames.values():
        for name in frame.filter(regex="date"):
            frame[name] = pd.to_datetime(frame[name], utc=True)
    return frames


def frame_lake(frames, path):
    assert ingest(frames, path).layout == "All of Us dataset builder"
    return Lake(path)


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    return lake_of(tmp_path_factory.mktemp("all_of_us"), as_files(EXPORTS))


def test_the_paper_s_study_runs_on_an_export(lake):
    cohort = cohort_of(lake)
    assert columns_of(cohort.persons, "label", "sex", "race") == [
        (1, "female", "Middle Eastern or North African"),
        (0, "male", "unknown"),
        (0, "unknown", "Hispanic"),
    ]
    names = ("median_income", "deprivation_index", "albumin_mean", "statin", "polyuria")
    assert columns_of(cohort.features, *names) == [
        (80000.5, 0.31, 3.0, 1, 0),
        (41000, 0.39, 4.5, None, 1),
        (41000, 0.39, None, None, 0),
    ]


def test_names_become_concepts_and_dates_are_filled(lake):
    query = "SELECT person_id, vocabulary, code FROM event WHERE domain = 'condition'"
    assert rows(lake, query) == [
        (1, "SNOMED", "44054006"),
        (2, "ICD9CM", "788.42"),
        (3, "SNOMED", "59621000"),
    ]
    query = "SELECT measurement_date::VARCHAR, interpretation FROM measurement"
    assert rows(lake, query) == [("2020-01-01", "low"), ("2020-01-01", None)]
    assert rows(lake, "SELECT concept_code FROM concept WHERE concept_id = 35206882") == [
        ("E11.9",)
    ]


def test_the_zip_export_takes_the_form_of_the_full_cdm(lake):
    assert rows(lake, "SELECT zip3, zip3_as_string FROM zip3_ses_map") == [
        (21, "021**"),
        (354, "354**"),
    ]
    query = "SELECT DISTINCT observation_source_concept_id, value_as_string FROM observation"
    assert rows(lake, query) == [(1585250, "021**"), (1585250, "354**")]


def test_visits_span_their_events(lake):
    query = """
        SELECT visit_occurrence_id, visit_concept_id, visit_start_datetime, visit_end_datetime
        FROM visit_occurrence"""
    assert rows(lake, query) == [(11, 9202, datetime(2020, 1, 1), datetime(2020, 1, 1, 10, 30))]


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas], ids=["pandas", "polars"])
@pytest.mark.parametrize("key", ["{}", "dataset_12345678_{}_df"])
def test_frames_give_the_same_lake_as_files(lake, tmp_path, convert, key):
    frames = {key.format(name): convert(frame) for name, frame in as_frames(EXPORTS).items()}
    from_frames = frame_lake(frames, tmp_path / "lake")
    for table in ("event", "person", "observation", "visit_occurrence", "zip3_ses_map"):
        assert rows(from_frames, f"FROM {table}") == rows(lake, f"FROM {table}")


def test_exports_without_ids_or_zip_codes_give_the_same_features(lake, tmp_path):
    frames = as_frames(EXPORTS)
    for name, frame in frames.items():
        frames[name] = frame.drop(columns=frame.filter(regex="concept_id$|^zip_code$").columns)
    bare = frame_lake(frames, tmp_path / "lake")
    assert cohort_of(bare).features.to_pydict() == cohort_of(lake).features.to_pydict()


def test_more_figures_than_areas_need_their_zip_codes(tmp_path):
    frames = as_frames(EXPORTS)
    figures = pd.DataFrame({"person_id": range(1001), "median_income": range(1001)})
    with pytest.raises(EhrlakeError, match="Export it with its zip_code"):
        ingest({**frames, "zip_code_socioeconomic": figures}, tmp_path / "lake")


def test_two_data_sets_of_one_cohort_share_their_persons(tmp_path):
    header, *persons = dedent(EXPORTS["person"]).strip().splitlines()
    second = as_files({"person": "\n".join([header, *reversed(persons)])}, number=999)
    assert lake_of(tmp_path, {**as_files(EXPORTS), **second}).tables["person"] == 3


def test_an_export_without_its_times_is_refused(tmp_path):
    timeless = {**EXPORTS, "drug": "person_id,standard_concept_name\n1,aspirin"}
    with pytest.raises(EhrlakeError, match=r"drug_12345678.*drug_exposure_start_datetime"):
        lake_of(tmp_path, as_files(timeless))


def test_omop_files_with_like_columns_stay_omop(tmp_path):
    files = {
        "person.csv": "person_id,year_of_birth,date_of_birth\n1,1970,1970-01-20",
        "measurement.csv": """
            person_id,measurement_date,measurement_datetime,unit_concept_name
            1,2020-01-20,,percent
        """,
        "drug_exposure.csv": "person_id,drug_exposure_start_datetime\n1,2020-01-20 10:00:00",
    }
    assert ingest(write_files(tmp_path / "omop", files), tmp_path / "lake").layout == "OMOP CDM"


def test_the_data_explorer_s_names_are_beside_their_ids(lake, tmp_path):
    own = {
        "condition": "conditionOccurrence",
        "drug": "ingredientOccurrence",
        "measurement": "measurementOccurrence",
        "zip_code_socioeconomic": "zipcodeSocioeconomic",
    }
    (tmp_path / "export").mkdir()
    for name, text in EXPORTS.items():
        frame = pd.read_csv(io.StringIO(dedent(text)), dtype=str, keep_default_na=False)
        for column in frame.filter(regex="^(standard_|source_|unit_concept_name|gender$|race$)"):
            frame[f"T_DISP_{column}"], frame[column] = frame[column], "12345"
        frame = frame.rename(columns={"observation_datetime": "observation_datetime_utc"})
        file = f"study_data_{own.get(name, name)}_000000000000.csv"
        frame.to_csv(tmp_path / "export" / file, index=False)
    explored = frame_lake(tmp_path / "export", tmp_path / "lake")
    for table in ("person", "observation"):
        assert rows(explored, f"FROM {table}") == rows(lake, f"FROM {table}")
    assert cohort_of(explored).features.to_pydict() == cohort_of(lake).features.to_pydict()


@pytest.mark.parametrize(("visit", "end"), [("11", (3,)), ("", (1, 10, 30))])
def test_an_exported_visit_does_not_repeat_that_of_its_events(tmp_path, visit, end):
    visits = f"""
        id,person_id,standard_concept_name,visit_start_datetime,visit_end_datetime
        {visit},1,9202,2020-01-01 00:00:00 UTC,2020-01-03 00:00:00 UTC
    """
    lake = lake_of(tmp_path, as_files({**EXPORTS, "visitOccurrence": visits}))
    query = "SELECT visit_occurrence_id, visit_end_datetime FROM visit_occurrence"
    assert rows(lake, query) == [(11, datetime(2020, 1, *end))]
