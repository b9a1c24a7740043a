from datetime import date, datetime

import pytest

from tests.sources.layout_files import cohort_of, columns_of, lake_of, rows

FILES = {
    "patients.csv": """
        Id,BIRTHDATE,DEATHDATE,RACE,ETHNICITY,GENDER
        aa-1,1960-01-20,2021-03-04,black,nonhispanic,F
        bb-2,1970-01-20,,white,hispanic,M
    """,
    "encounters.csv": """
        Id,START,STOP,PATIENT,ENCOUNTERCLASS,CODE,DESCRIPTION
        e-1,2020-01-20T10:00:00Z,2020-01-20T10:30:00Z,aa-1,wellness,162673000,Examination
        e-2,2020-02-20T10:00:00Z,2020-02-25T10:30:00Z,bb-2,inpatient,32485007,Admission
    """,
    "conditions.csv": """
        START,STOP,PATIENT,ENCOUNTER,SYSTEM,CODE,DESCRIPTION
        2020-01-20,,aa-1,e-1,http://snomed.info/sct,44054006,Type 2 diabetes
        2020-02-20,2020-03-01,bb-2,e-2,ICD10,J18.9,Pneumonia
    """,
    "medications.csv": """
        START,STOP,PATIENT,ENCOUNTER,CODE,DESCRIPTION
        2020-01-20T10:00:00Z,,aa-1,e-1,312961,Simvastatin 20 MG Oral Tablet
    """,
    "observations.csv": """
        DATE,PATIENT,ENCOUNTER,CATEGORY,CODE,DESCRIPTION,VALUE,UNITS,TYPE
        2020-01-20T10:00:00Z,aa-1,e-1,vital-signs,29463-7,Body Weight,80.5,kg,numeric
        2020-01-20T10:00:00Z,aa-1,e-1,laboratory,5778-6,Colour of urine,Yellow,,text
        2020-01-20T10:00:00Z,aa-1,e-1,survey,72166-2,Smoking,Never,,text
        2020-01-20T10:00:00Z,aa-1,,,QALY,QALY,55.5,a,numeric
    """,
    "payers.csv": """
        Id,NAME
        p-1,Medicaid
        p-2,NO_INSURANCE
    """,
    "payer_transitions.csv": """
        PATIENT,MEMBERID,START_DATE,END_DATE,PAYER
        aa-1,m-1,2019-01-20T10:00:00Z,2021-01-20T10:00:00Z,p-1
        bb-2,,2019-01-20T10:00:00Z,2021-01-20T10:00:00Z,p-2
    """,
}


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    return lake_of(tmp_path_factory.mktemp("synthea"), FILES)


def test_uuids_link_persons_visits_and_events(lake):
    query = """
        SELECT person_source_value, visit_concept_id, vocabulary, code, time
        FROM event
        JOIN person USING (person_id)
        JOIN visit_occurrence ON visit_id = visit_occurrence_id
        WHERE domain = 'condition'"""
    assert rows(lake, query) == [
        ("aa-1", 9202, "SNOMED", "44054006", datetime(2020, 1, 20)),
        ("bb-2", 9201, "ICD10CM", "J18.9", datetime(2020, 2, 20)),
    ]
    assert rows(lake, "SELECT death_date FROM death") == [(date(2021, 3, 4),)]


def test_every_observation_is_a_measurement_or_stays_one(lake):
    query = "SELECT measurement_source_value, value_as_number, value_source_value FROM measurement"
    assert rows(lake, query) == [("29463-7", 80.5, "80.5"), ("5778-6", None, "Yellow")]
    query = "SELECT observation_source_value, value_as_number, value_as_string FROM observation"
    assert rows(lake, query) == [("72166-2", None, "Never"), ("QALY", 55.5, "55.5")]


def test_a_study_finds_its_label_groups_and_features(lake):
    cohort = cohort_of(lake)
    persons = columns_of(cohort.persons, "label", "sex", "race", "insurance")
    features = columns_of(cohort.features, "weight_mean", "statin")
    assert sorted(zip(persons, features, strict=True)) == [
        ((0, "male", "Hispanic", "private"), (None, None)),
        ((1, "female", "Black", "government"), (80.5, 1)),
    ]


def test_an_older_export_with_years_and_dates(tmp_path):
    older = {
        "payer_transitions.csv": "PATIENT,START_YEAR,END_YEAR,PAYER\naa-1,2015,2019,p-1",
        "encounters.csv": "ID,DATE,PATIENT,CODE\ne-1,2020-01-20,aa-1,162673000",
        "procedures.csv": "DATE,PATIENT,ENCOUNTER,CODE\n2020-01-20T10:00:00Z,aa-1,e-1,80146002",
    }
    lake = lake_of(tmp_path, {**FILES, **older})
    query = """
        SELECT payer_plan_period_start_date, payer_plan_period_end_date, payer_source_value
        FROM payer_plan_period"""
    assert rows(lake, query) == [(date(2015, 1, 1), date(2019, 12, 31), "Medicaid")]
    query = "SELECT code, time FROM event WHERE domain = 'procedure'"
    assert rows(lake, query) == [("80146002", datetime(2020, 1, 20, 10))]
    assert rows(lake, "SELECT visit_start_date FROM visit_occurrence") == [(date(2020, 1, 20),)]


def test_values_saved_with_decimal_commas(tmp_path):
    observations = """
        DATE;PATIENT;CODE;VALUE;UNITS;TYPE
        20.01.2020 10:00;aa-1;29463-7;80,5;kg;numeric
        20.01.2020 10:00;aa-1;72166-2;Never;;text
    """
    lake = lake_of(tmp_path, {**FILES, "observations.csv": observations})
    assert rows(lake, "SELECT value_as_number FROM measurement") == [(80.5,)]


def test_a_complication_is_diabetes_and_a_manual_count_is_its_lab(tmp_path):
    files = {
        "conditions.csv": "START,PATIENT,CODE\n2020-01-20,aa-1,97331000119101",
        "observations.csv": "DATE,PATIENT,CODE,VALUE,UNITS\n2020-01-20,aa-1,737-7,30,%",
    }
    cohort = cohort_of(lake_of(tmp_path, {**FILES, **files}))
    labels, means = cohort.persons["label"], cohort.features["lymphocytes_mean"]
    assert sorted(zip(labels.to_pylist(), means.to_pylist(), strict=True)) == [(0, None), (1, 30)]


def test_a_plan_that_never_ends(tmp_path):
    plans = """
        PATIENT,MEMBERID,START_DATE,END_DATE,PAYER
        aa-1,m-1,2022-09-06T07:00:32Z,292278994-08-17T07:12:55Z,p-1
    """
    lake = lake_of(tmp_path, {**FILES, "payer_transitions.csv": plans})
    assert rows(lake, "SELECT payer_plan_period_end_date FROM payer_plan_period") == [(None,)]
