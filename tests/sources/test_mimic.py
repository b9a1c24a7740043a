from datetime import date, datetime

import pytest

from ehrlake.errors import EhrlakeError
from ehrlake.lake import Lake
from ehrlake.sources import ingest
from tests.sources.layout_files import cohort_of, columns_of, lake_of, rows, write_files

III = {
    "PATIENTS.csv": """
        ROW_ID,SUBJECT_ID,GENDER,DOB,DOD
        1,1,F,1850-03-01 00:00:00,2150-03-05 00:00:00
        2,2,M,2100-06-01 00:00:00,2160-01-01 00:00:00
        3,3,M,1870-01-01 00:00:00,
    """,
    "ADMISSIONS.csv": """
        ROW_ID,SUBJECT_ID,HADM_ID,ADMITTIME,DISCHTIME,DEATHTIME,INSURANCE,ETHNICITY
        1,1,10,2150-03-01 09:00:00,2150-03-05 12:00:00,2150-03-05 12:00:00,Medicare,WHITE - RUSSIAN
        2,2,21,2140-07-01 09:00:00,2140-07-03 15:00:00,,Private,UNKNOWN/NOT SPECIFIED
        3,2,20,2145-07-01 09:00:00,2145-07-03 15:00:00,,Medicaid,BLACK/HAITIAN
    """,
    "DIAGNOSES_ICD.csv": """
        ROW_ID,SUBJECT_ID,HADM_ID,SEQ_NUM,ICD9_CODE
        1,1,10,1,0389
        2,2,20,1,25000
        3,2,21,,
    """,
    "PRESCRIPTIONS.csv": """
        ROW_ID,SUBJECT_ID,HADM_ID,STARTDATE,ENDDATE,DRUG
        1,2,21,2140-07-02 00:00:00,2140-07-03 00:00:00,Aspirin EC
        2,2,21,,,Nystatin
    """,
    "D_LABITEMS.csv": """
        ROW_ID,ITEMID,LABEL,FLUID,LOINC_CODE
        1,51146,Basophils,Blood,704-7
    """,
    "LABEVENTS.csv": """
        ROW_ID,SUBJECT_ID,HADM_ID,ITEMID,CHARTTIME,VALUE,VALUENUM,VALUEUOM,FLAG
        7,1,10,51146,2150-03-01 10:00:00,0.4,0.4,%,delta
        8,1,,50983,2150-02-01 10:00:00,130,130,MEQ/L,abnormal
    """,
}
IV = {
    "hosp/patients.csv": """
        subject_id,gender,anchor_age,anchor_year,dod
        1,F,50,2150,
        2,M,17,2150,
    """,
    "hosp/admissions.csv": """
        subject_id,hadm_id,admittime,dischtime,deathtime,insurance,race,hospital_expire_flag
        1,11,2152-01-10 08:00:00,2152-01-15 16:00:00,,Other,HISPANIC/LATINO - CUBAN,0
        1,10,2153-01-10 08:00:00,2153-01-15 16:00:00,,Medicare,WHITE,1
        2,20,2151-01-10 08:00:00,2151-01-15 16:00:00,,Medicaid,ASIAN - CHINESE,0
    """,
    "hosp/diagnoses_icd.csv": """
        subject_id,hadm_id,seq_num,icd_code,icd_version
        1,11,1,E0800,10
        2,20,1,E0800,9
        2,20,2,V707,9
    """,
    "hosp/d_icd_diagnoses.csv": """
        icd_code,icd_version,long_title
        E0800,10,A kind of diabetes
        E0800,9,An external cause
    """,
    "hosp/labevents.csv": """
        labevent_id,subject_id,hadm_id,itemid,charttime,value,valuenum,valueuom,ref_range_upper,flag
        1,1,11,50912,2152-01-10 09:00:00,___,2.0,mg/dL,1.1,abnormal
        2,1,11,50912,2152-01-11 09:00:00,<0.5,,mg/dL,1.1,
        3,1,11,51486,2152-01-11 09:00:00,NEG,,,,
    """,
    "hosp/omr.csv": """
        subject_id,chartdate,seq_num,result_name,result_value
        1,2152-02-01,1,Height (Inches),65
        1,2152-02-01,1,Weight (Lbs),150.5
        1,2152-02-01,1,Blood Pressure,120/80
    """,
}


@pytest.fixture(scope="module")
def third(tmp_path_factory):
    return lake_of(tmp_path_factory.mktemp("third"), III)


@pytest.fixture(scope="module")
def fourth(tmp_path_factory):
    return lake_of(tmp_path_factory.mktemp("fourth"), IV)


def test_births_300_years_back_give_an_age_of_91(third):
    assert rows(third, "SELECT person_id, birth_datetime::DATE FROM person") == [
        (1, date(2058, 10, 6)),
        (2, date(2100, 6, 1)),
        (3, date(2078, 8, 8)),
    ]
    ages = dict(columns_of(cohort_of(third).persons, "person_id", "age"))
    assert (int(ages[1]), int(ages[2])) == (91, 45)


def test_the_anchor_age_grows_with_the_calendar_year(fourth):
    persons = cohort_of(fourth, "icu-mortality").persons
    assert [int(age) for age in persons["age"].to_pylist()] == [52, 18]


def test_a_code_of_both_icd_versions_is_two_concepts(fourth):
    found = "SELECT person_id, vocabulary, name FROM event WHERE code = 'E0800'"
    assert rows(fourth, found) == [
        (1, "ICD10CM", "A kind of diabetes"),
        (2, "ICD9CM", "An external cause"),
    ]
    assert columns_of(cohort_of(fourth).persons, "person_id", "label") == [(1, 1), (2, 0)]


@pytest.mark.parametrize(
    "diagnoses",
    [
        "subject_id,hadm_id,icd_code\n1,11,V707",
        "subject_id,hadm_id,icd_code,icd_version\n1,11,V707,",
    ],
)
def test_a_code_without_its_version_is_refused(tmp_path, diagnoses):
    with pytest.raises(EhrlakeError, match=r"diagnoses_icd\.csv.*icd_version"):
        lake_of(tmp_path, {**IV, "hosp/diagnoses_icd.csv": diagnoses})


def test_diagnoses_are_timed_at_discharge_and_keep_their_zeros(third):
    query = "SELECT visit_id, time, vocabulary, code FROM event WHERE domain = 'condition'"
    assert rows(third, query) == [
        (10, datetime(2150, 3, 5, 12), "ICD9CM", "0389"),
        (20, datetime(2145, 7, 3, 15), "ICD9CM", "25000"),
        (21, datetime(2140, 7, 3, 15), None, None),
    ]


def test_a_diagnosis_is_not_history_before_discharge(fourth):
    tokens = cohort_of(fourth, "icu-mortality").events()["token"].drop_null().to_pylist()
    assert [token[:2] for token in tokens] == ["l_"]


def test_race_is_the_earliest_answer_and_insurance_the_latest(third, fourth):
    groups = ("person_id", "sex", "race", "insurance")
    assert columns_of(cohort_of(third).persons, *groups)[:2] == [
        (1, "female", "White", "government"),
        (2, "male", "Black", "government"),
    ]
    assert columns_of(cohort_of(fourth, "icu-mortality").persons, *groups) == [
        (1, "female", "Hispanic", "private"),
        (2, "male", "Asian", "government"),
    ]
    ids = "SELECT gender_concept_id, race_concept_id, ethnicity_concept_id FROM person"
    assert rows(fourth, ids) == [(8507, 8515, 0), (8532, 0, 38003563)]


def test_deaths_come_from_the_stay_before_the_registry(third, fourth):
    query = "SELECT person_id, death_datetime FROM death"
    assert rows(third, query) == [(1, datetime(2150, 3, 5, 12)), (2, datetime(2160, 1, 1))]
    assert rows(fourth, query) == [(1, datetime(2153, 1, 15, 16))]


def test_labs_go_by_item_id_in_units_of_any_case(third):
    features = cohort_of(third).features
    assert columns_of(features, "basophils_mean", "sodium_mean")[0] == (0.4, 130)
    query = "SELECT measurement_id, visit_occurrence_id, interpretation FROM measurement"
    assert rows(third, query) == [(7, 10, None), (8, None, "abnormal")]


def test_operator_number_and_text_are_all_kept(fourth):
    query = """
        SELECT measurement_id, operator_concept_id, value_as_number, value_source_value, range_high
        FROM measurement WHERE measurement_id IS NOT NULL"""
    assert rows(fourth, query) == [
        (1, None, 2.0, "___", 1.1),
        (2, 4171756, 0.5, "<0.5", 1.1),
        (3, None, None, "NEG", None),
    ]


def test_drugs_go_by_name_and_one_without_a_start_is_known_at_discharge(third):
    assert rows(third, "SELECT name, time FROM event WHERE domain = 'drug'") == [
        ("Aspirin EC", datetime(2140, 7, 2)),
        ("Nystatin", datetime(2140, 7, 3, 15)),
    ]
    assert columns_of(cohort_of(third).features, "aspirin", "statin")[:2] == [(None, None), (1, 0)]


def test_outpatient_inches_and_pounds_are_converted(fourth):
    sizes = columns_of(cohort_of(fourth).features, "height_mean", "weight_mean")[0]
    assert sizes == pytest.approx((165.1, 68.26565))
    query = "SELECT value, value_text FROM event WHERE name = 'Blood Pressure'"
    assert rows(fourth, query) == [(None, "120/80")]


def test_outpatient_results_saved_with_decimal_commas(tmp_path):
    omr = """
        subject_id;chartdate;result_name;result_value
        1;21.02.2152;Weight (Lbs);150,5
        1;21.02.2152;Blood Pressure;120/80
    """
    lake = lake_of(tmp_path, {**IV, "hosp/omr.csv": omr})
    assert rows(lake, "SELECT value FROM event WHERE code = '29463-7'") == [(150.5,)]


def test_chart_events_are_measurements_and_errors_give_no_value(tmp_path):
    chart = """
        ROW_ID,SUBJECT_ID,HADM_ID,ITEMID,CHARTTIME,VALUE,VALUENUM,VALUEUOM,ERROR
        1,1,10,220045,2150-03-01 11:00:00,80,80,bpm,0
        2,1,10,220045,2150-03-01 12:00:00,8,8,bpm,1
        3,1,10,226531,2150-03-01 12:00:00,200,200,,
    """
    features = cohort_of(lake_of(tmp_path, {**III, "CHARTEVENTS.csv": chart})).features
    assert columns_of(features, "heart_rate_mean", "weight_mean")[0] == pytest.approx(
        (80, 90.71847)
    )


def test_repeated_and_absent_admissions_neither_multiply_nor_lose_rows(tmp_path):
    admissions = """
        subject_id,hadm_id,admittime,dischtime
        1,11,2152-01-10 08:00:00,2152-01-15 16:00:00
        1,11,2152-01-10 08:00:00,2152-01-15 16:00:00
    """
    titles = "icd_code,icd_version,long_title\nV707,9,One\nV707,9,Two"
    files = {**IV, "hosp/admissions.csv": admissions, "hosp/d_icd_diagnoses.csv": titles}
    lake = lake_of(tmp_path, files)
    assert rows(lake, "SELECT visit_id, time FROM event WHERE domain = 'condition'") == [
        (11, datetime(2152, 1, 15, 16)),
        (20, None),
        (20, None),
    ]
    assert lake.tables["person"] == 2


@pytest.mark.parametrize(
    ("files", "later", "title"),
    [(III, "PRESCRIPTIONS.csv", "MIMIC-III"), (IV, "hosp/admissions.csv", "MIMIC-IV")],
)
def test_a_table_appended_later_gives_the_same_lake(tmp_path, files, later, title):
    whole = lake_of(tmp_path / "whole", files)
    parted = lake_of(tmp_path, {name: text for name, text in files.items() if name != later})
    added = write_files(tmp_path / "later", {later: files[later]})
    assert ingest(added, parted.path, mode="append").layout == title
    assert rows(parted, "FROM event") == rows(whole, "FROM event")
    assert rows(parted, "FROM person") == rows(whole, "FROM person")


def test_admissions_that_are_appended_again_are_not_doubled(tmp_path):
    def admissions(ids):
        lines = "".join(f"1,{n},2152-01-10 08:00:00\n" for n in ids)
        return {"admissions.csv": "subject_id,hadm_id,admittime\n" + lines}

    lake_of(tmp_path, admissions(range(20)))
    assert lake_of(tmp_path, admissions(range(19, 40)), mode="append").tables == {
        "visit_occurrence": 40
    }


def test_the_two_versions_are_not_read_as_one(tmp_path):
    with pytest.raises(EhrlakeError, match=r"layout of MIMIC-III, and other files .* MIMIC-IV"):
        lake_of(tmp_path, {**III, **IV})


def test_a_bad_row_is_named_or_set_aside(tmp_path):
    labs = "subject_id,itemid,charttime\n1,50912,2152-01-10 09:00:00\n1,50912,soon\n"
    folder = write_files(tmp_path / "extract", {**IV, "hosp/labevents.csv": labs})
    with pytest.raises(EhrlakeError, match=r"labevents\.csv.*line 3.*charttime"):
        ingest(folder, tmp_path / "lake")
    ingest(folder, tmp_path / "lake", skip_bad_rows=True)
    tables = Lake(tmp_path / "lake").tables
    assert (tables["measurement"], tables["rejects"]) == (1 + 3, 1)


def test_the_provider_table_is_not_taken_for_omop_s(tmp_path):
    lake = lake_of(tmp_path, {**IV, "hosp/provider.csv": "provider_id\nP003F3\nP005JG"})
    assert lake.tables["person"] == 2
    assert not lake.tables.get("provider")


@pytest.mark.parametrize(("payer", "other"), [("Medicaid", "private"), ("Self-pay", "unknown")])
def test_other_insurance_is_private_only_before_version_3(tmp_path, payer, other):
    admissions = f"""
        subject_id,hadm_id,admittime,dischtime,insurance
        1,11,2152-01-10 08:00:00,2152-01-15 16:00:00,Other
        2,20,2151-01-10 08:00:00,2151-01-15 16:00:00,{payer}
        2,21,2151-02-10 08:00:00,2151-02-15 16:00:00,
    """
    lake = lake_of(tmp_path, {**IV, "hosp/admissions.csv": admissions})
    assert cohort_of(lake).persons["insurance"][0].as_py() == other
    assert rows(lake, "SELECT payer_source_value FROM payer_plan_period WHERE person_id = 1") == [
        ("Other",)
    ]
