from datetime import date, datetime

import meds
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ehrlake.cohort import extract
from ehrlake.lake import Lake
from ehrlake.sources import ingest
from ehrlake.study import load_study
from tests.sources.layout_files import cohort_of, columns_of, rows

BORN = datetime(1970, 5, 1)
EVENT_TABLES = (
    "condition_occurrence", "drug_exposure", "procedure_occurrence", "measurement", "observation",
)  # fmt: skip


def at(day, hour=9):
    return datetime(2020, 1, day, hour)


def data(*events, **extensions):
    padded = [(*event, None, None)[:5] for event in events]
    table = pa.table(list(zip(*padded, strict=True)), schema=meds.DataSchema.schema())
    for name, values in extensions.items():
        table = table.append_column(name, pa.array(values))
    meds.DataSchema.validate(table)
    return table


def meds_lake(folder, table, others=()):
    for name, content in {"data/train/0.parquet": table, **dict(others)}.items():
        (folder / "meds" / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(content, folder / "meds" / name)
    assert ingest(folder / "meds", folder / "lake").layout == "MEDS"
    return Lake(folder / "lake")


MEANINGS = [
    ("DIAGNOSIS//ICD//9//E0800", None, "condition", "ICD9CM", "E0800"),
    ("DIAGNOSIS//ICD//10//E0800", None, "condition", "ICD10CM", "E0800"),
    ("PROCEDURE//ICD//9//0039", None, "procedure", "ICD9Proc", "0039"),
    ("PROCEDURE//ICD//10//009600Z", None, "procedure", "ICD10PCS", "009600Z"),
    ("LAB//50912//mg/dL", 1.0, "measurement", "MIMIC item", "50912"),
    ("DIAGNOSIS//ICD//9CM//25000", None, "condition", "ICD9CM", "25000"),
    ("PROCEDURE//ICD//9CM//0039", None, "procedure", "ICD9Proc", "0039"),
    ("LAB//RESULT//50912//mg/dL", 1.0, "measurement", "MIMIC item", "50912"),
    ("LAB//SPECIMEN_COLLECTED//50912//STAT", None, None, None, None),
    ("ICU_CHART//220045//bpm", 80.0, "measurement", "MIMIC item", "220045"),
    ("INFUSION//START//221906//mL/h", 2.0, "drug", "MEDS", "INFUSION//START//221906//mL/h"),
    ("INFUSION//END//221906//mL", 9.0, None, None, None),
    ("INFUSION_END//221906", 9.0, None, None, None),
    ("MEDICATION//START//Aspirin//00904404073", None, "drug", "MIMIC drug", "Aspirin"),
    ("MEDICATION//END//Aspirin//00904404073", None, None, None, None),
    ("MEDICATION//Nicotine Patch//Removed//00067512614", None, None, None, None),
    ("LAB//211//mg/dL", 1.0, "measurement", "MEDS", "LAB//211//mg/dL"),
    ("MEDICATION//START//Aspirin", None, "drug", "MIMIC drug", "Aspirin"),
    ("MEDICATION//Senna//Administered", None, "drug", "MIMIC drug", "Senna"),
    ("MEDICATION//Senna//Not Given", None, None, None, None),
    ("MEDICATION//STOP//Aspirin", None, None, None, None),
    ("MEDICATION//START//UNK", None, None, None, None),
    ("ICD10CM//E11.9", None, "condition", "ICD10CM", "E11.9"),
    ("ICD10CM/I50.9", None, "condition", "ICD10CM", "I50.9"),
    ("LOINC/2160-0", None, "measurement", "LOINC", "2160-0"),
    ("RxNorm//1191", None, "drug", "RxNorm", "1191"),
    ("SNOMED/44054006", None, "condition", "SNOMED", "44054006"),
    ("SNOMED/271649006", 120.0, "measurement", "SNOMED", "271649006"),
    ("DIAGNOSIS//sepsis", None, "condition", "MEDS", "DIAGNOSIS//sepsis"),
    ("HR", 80.0, "measurement", "MEDS", "HR"),
    ("EYE_COLOUR//BROWN", None, None, None, None),
    ("'\"; //", None, None, None, None),
    ("LOINC", None, None, None, None),
]


def test_what_each_code_becomes(tmp_path):
    events = [(n, at(1), code, value) for n, (code, value, *_) in enumerate(MEANINGS)]
    lake = meds_lake(tmp_path, data(*events))
    query = (
        "SELECT person_id, domain, vocabulary, code FROM person LEFT JOIN event USING (person_id)"
    )
    assert rows(lake, query) == [(n, *meaning[2:]) for n, meaning in enumerate(MEANINGS)]
    assert sum(lake.tables[table] for table in EVENT_TABLES) == len(MEANINGS)


def test_the_three_required_columns_are_enough(tmp_path):
    table = data((-5, None, "X"), (2**62 + 1, at(1), "Y")).select(["subject_id", "time", "code"])
    lake = meds_lake(tmp_path, table)
    assert rows(lake, "SELECT person_id, birth_datetime FROM person") == [
        (-5, None),
        (2**62 + 1, None),
    ]
    assert lake.tables["observation"] == 2


def test_extension_columns_may_have_any_type(tmp_path):
    table = data(
        (1, at(1), "HR", 80.0),
        (1, at(2), "HR", 90.0),
        visit_id=["first stay", "second stay"],
        domain=[3, 4],
        unit=[None, None],
        interpretation=["see note", "High"],
        embedding=[[0.5, 1.0], []],
        origin=[{"file": 1}, {"file": 2}],
    )
    lake = meds_lake(tmp_path, table)
    assert rows(lake, "SELECT value, interpretation FROM event") == [(80, None), (90, "high")]
    assert lake.tables["visit_occurrence"] == 2


def test_static_facts_birth_and_death(tmp_path):
    table = data(
        (1, None, "GENDER//F"),
        (1, None, "RACE//Black or African American"),
        (1, None, "INSURANCE//Medicaid"),
        (1, BORN, meds.birth_code),
        (1, at(1), "ICD10CM//E11.9"),
        (1, at(2), meds.death_code),
        (2, BORN, "MEDS_BIRTH"),
        (2, BORN, "Gender/M"),
        (2, BORN, "Race/5"),
        (2, BORN, "Ethnicity/Not Hispanic"),
        (2, at(1), "ICD10CM//I10"),
    )
    lake = meds_lake(tmp_path, table)
    persons = cohort_of(lake).persons
    assert columns_of(persons, "label", "sex", "race", "insurance") == [
        (1, "female", "Black", "government"),
        (0, "male", "White", "unknown"),
    ]
    assert [int(age) for age in persons["age"].to_pylist()] == [49, 49]
    assert rows(lake, "SELECT person_id, death_date FROM death") == [(1, date(2020, 1, 2))]


def test_units_come_from_the_code_and_unk_is_none(tmp_path):
    table = data(
        (1, BORN, "MEDS_BIRTH"),
        (1, at(1), "DIAGNOSIS//ICD//9//25000"),
        (1, at(1), "LAB//RESULT//50983//mEq/L", 140.3),
        (1, at(1), "LAB//226531//UNK", 200.0),
        (1, at(1), "LAB//50912//mg/dL", None, "<0.5"),
        (1, at(1, 0), "Height (Inches)", None, "65.5"),
    )
    lake = meds_lake(tmp_path, table)
    assert rows(lake, "SELECT value, unit FROM event WHERE value > 100") == [
        (140.3, "mEq/L"),
        (200, None),
    ]
    means = columns_of(cohort_of(lake).features, "weight_mean", "height_mean", "creatinine_mean")
    assert means[0] == pytest.approx((90.71847, 166.37, 0.5))


def test_code_metadata_names_codes_and_leads_to_their_one_parent(tmp_path):
    codes = pa.table(
        {
            "code": ["LAB//crea//umol/L", "mixed", "LAB//51146//%", "unused"],
            "description": ["Creatinine", "Two things", "Basophils", None],
            "parent_codes": [
                ["LOINC/14682-9", "LOINC/14682-9", "local panel"],
                ["LOINC/1-8", "LOINC/2-6"],
                ["LOINC/704-7"],
                None,
            ],
        }
    )
    table = data(*((1, at(1), code, 5.0) for code in codes["code"].to_pylist()[:3]))
    lake = meds_lake(tmp_path, table, {"metadata/codes.parquet": codes})
    assert rows(lake, "SELECT vocabulary, code, name, unit FROM event") == [
        ("LOINC", "14682-9", "Creatinine", "umol/L"),
        ("MEDS", "mixed", "Two things", None),
        ("MIMIC item", "51146", "Basophils", "%"),
    ]


def test_the_domain_column_settles_any_vocabulary(tmp_path):
    table = data(
        (1, at(1), "SNOMED//80146002"),
        (1, at(1), "Site lab//K//serum", 4.0),
        domain=["procedure", "measurement"],
        unit=[None, "mmol/L"],
        interpretation=[None, "low"],
    )
    query = "SELECT domain, vocabulary, code, unit, interpretation FROM event"
    assert rows(meds_lake(tmp_path, table), query) == [
        ("measurement", "Site lab", "K//serum", "mmol/L", "low"),
        ("procedure", "SNOMED", "80146002", None, None),
    ]


def test_a_data_set_made_from_omop_keeps_its_visits_and_units(tmp_path):
    table = data((1, at(1), "LOINC//1751-7", 40.0), unit=[8636], visit_occurrence_id=[7])
    query = "SELECT visit_id, unit_concept_id FROM event"
    assert rows(meds_lake(tmp_path, table), query) == [(7, 8636)]


def test_units_as_meds_etl_writes_omop_s_concepts(tmp_path):
    table = data(
        (1, BORN, "MEDS_BIRTH"),
        (1, at(1), "ICD10CM/E11.9"),
        (1, at(1), "LOINC/1751-7", 40.0),
        (1, at(1), "LOINC/2160-0", 1.5),
        unit=[None, None, "UCUM/g/L", "None/No matching concept"],
    )
    features = cohort_of(meds_lake(tmp_path, table)).features
    assert columns_of(features, "albumin_mean", "creatinine_mean") == [(4.0, 1.5)]


def test_visits_run_from_admission_to_discharge(tmp_path):
    table = data(
        (1, at(1, 7), "LAB//50912//mg/dL", 1.0),
        (1, at(1), "HOSPITAL_ADMISSION//URGENT"),
        (1, at(4), "HOSPITAL_DISCHARGE//HOME"),
        (2, at(1), "ADMISSION//CARDIAC"),
        (2, at(3), "DISCHARGE"),
        (2, at(8), "ADMISSION//CARDIAC"),
        hadm_id=[70, 70, 70, None, None, None],
        race=[None, "ASIAN", None, "UNKNOWN", None, "WHITE"],
        insurance=[None, "Medicare", None, None, None, None],
    )
    lake = meds_lake(tmp_path, table)
    query = "SELECT person_id, visit_start_datetime, visit_end_datetime FROM visit_occurrence"
    assert rows(lake, query) == [(1, at(1), at(4)), (2, at(1), at(3)), (2, at(8), None)]
    assert rows(lake, "SELECT visit_id FROM event") == [(70,)]
    assert rows(lake, "SELECT person_id, race_concept_id FROM person") == [(1, 8515), (2, 8527)]
    assert rows(lake, "SELECT payer_source_value FROM payer_plan_period") == [("Medicare",)]


def test_visits_numbered_within_each_subject_stay_apart(tmp_path):
    table = data((1, at(1), "HR", 70.0), (2, at(5), "HR", 80.0), visit_id=[1, 1])
    query = """
        SELECT value, visit_start_datetime
        FROM event JOIN visit_occurrence ON visit_id = visit_occurrence_id"""
    assert rows(meds_lake(tmp_path, table), query) == [(70, at(1)), (80, at(5))]


def test_shards_of_any_name_and_labels_for_a_study(tmp_path):
    others = {
        "data/person.parquet": data((2, BORN, "MEDS_BIRTH"), (2, at(1), "HR", 80.0)),
        "data/empty.parquet": meds.DataSchema.schema().empty_table(),
        "metadata/subject_splits.parquet": pa.table(
            {"subject_id": [1, 2], "split": ["train", "held_out"]}
        ),
        "tasks/mortality/0.parquet": pa.table(
            {
                "subject_id": [1, 2],
                "prediction_time": [at(2), at(2)],
                "boolean_value": [True, False],
            }
        ),
    }
    lake = meds_lake(tmp_path, data((1, BORN, "MEDS_BIRTH"), (1, at(2), "HR", 70.0)), others)
    sql = """
        SELECT subject_id AS person_id, boolean_value AS label,
            prediction_time + INTERVAL 1 MICROSECOND AS index_time,
            if(split = 'held_out', 'test', 'train') AS split
        FROM cohort"""
    cohort = extract(lake, load_study({"cohort": {"sql": sql}}), tmp_path / "cohort")
    labelled = columns_of(cohort.persons, "person_id", "label", "split")
    assert labelled == [(1, 1, "train"), (2, 0, "test")]
    assert cohort.events()["value"].to_pylist() == [70, 80]


def test_a_frame_of_an_early_version(tmp_path):
    table = data((1, BORN, "SNOMED/184099003"), (1, at(1), "SNOMED/419620001"))
    ingest({"data": table.rename_columns({"subject_id": "patient_id"})}, tmp_path / "lake")
    query = "SELECT birth_datetime, death_datetime FROM person JOIN death USING (person_id)"
    assert rows(Lake(tmp_path / "lake"), query) == [(BORN, at(1))]


def test_a_stray_code_list_does_not_make_omop_meds(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "person.csv").write_text("person_id,year_of_birth\n1,1970\n")
    (tmp_path / "data" / "codes.csv").write_text("code,description\n250,Diabetes\n")
    assert ingest(tmp_path / "data", tmp_path / "lake").layout == "OMOP CDM"


def test_mimic_as_meds_etl_writes_it(tmp_path):
    table = data(
        (1, BORN, "MEDS_BIRTH"),
        (1, BORN, "MIMIC_IV_Gender/F"),
        (1, at(1), "MIMIC_IV_Admission/URGENT"),
        (1, at(1), "MIMIC_IV_Race/BLACK/AFRICAN AMERICAN"),
        (1, at(1), "MIMIC_IV_Insurance/Other"),
        (1, at(2), "MIMIC_IV_LABITEM/50912", 1.5),
        (1, at(2), "MIMIC_IV_ITEM/220045", 80.0),
        (1, at(2), "MIMIC_IV_OMR/Height (Inches)", 50.0),
        (1, at(2), "MIMIC_IV_Drug/Aspirin"),
        (1, at(3), "ICD9CM/250.00"),
        visit_id=[None, None, *[70] * 8],
        end=[None, None, at(4), *[None] * 7],
    )
    lake = meds_lake(tmp_path, table)
    cohort = cohort_of(lake)
    assert columns_of(cohort.persons, "sex", "race", "insurance") == [
        ("female", "Black", "private")
    ]
    names = ("creatinine_mean", "heart_rate_mean", "height_mean", "aspirin")
    assert columns_of(cohort.features, *names) == [(1.5, 80, 127, 1)]
    query = (
        "SELECT visit_concept_id, visit_start_datetime, visit_end_datetime FROM visit_occurrence"
    )
    assert rows(lake, query) == [(9201, at(1), at(4))]


def test_omop_as_meds_etl_writes_it(tmp_path):
    table = data(
        (1, BORN, "Race/2.06"),
        (1, at(1), "Visit/IP"),
        (1, at(2), "SNOMED/80146002"),
        (1, at(2), "SNOMED/44054006"),
        (1, at(2), "SNOMED/266919005"),
        visit_id=[None, *[70] * 4],
        table=["person", "visit", "procedure", "condition", "observation"],
        end=[None, at(4), None, None, None],
    )
    lake = meds_lake(tmp_path, table)
    assert rows(lake, "SELECT domain, code FROM event") == [
        ("condition", "44054006"),
        ("procedure", "80146002"),
    ]
    query = "SELECT race_concept_id, visit_end_datetime FROM person, visit_occurrence"
    assert rows(lake, query) == [(8515, at(4))]


@pytest.mark.parametrize(
    ("named", "files", "readings"),
    [
        (["data"], ["data/data/0", "data/stage/0"], 1),
        (["root"], ["root/data/0", "root/stage/data", "root/later/data/0"], 1),
        (["root", "more"], ["root/data/0", "more/0"], 2),
        (["data", "held_out"], ["data/0", "held_out/0"], 2),
        (["both"], ["both/north/data/0", "both/south/data/0"], 2),
    ],
)
def test_only_what_lies_beside_a_data_folder_is_a_stage(tmp_path, named, files, readings):
    for person, name in enumerate(files):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(data((person, at(1), "HR", 70.0)), tmp_path / f"{name}.parquet")
    report = ingest([tmp_path / name for name in named], tmp_path / "lake")
    assert report.tables["measurement"] == readings


def test_a_pipeline_s_stages_do_not_double_the_events(tmp_path):
    table = data((1, BORN, "MEDS_BIRTH"), (1, at(1), "HR", 70.0))
    stages = {"convert_to_MEDS_events/train/0/vitals.parquet": table.slice(1)}
    assert meds_lake(tmp_path, table, stages).tables["measurement"] == 1
