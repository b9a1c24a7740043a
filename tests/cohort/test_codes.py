"""Concept sets, tokens, visits and groups on untidy records."""

import pytest

from ehrlake import progress
from ehrlake.cohort import find_concepts, token_names
from ehrlake.cohort.sequences import frequent_tokens, sequences
from ehrlake.errors import EhrlakeError
from ehrlake.study import SequenceSettings
from tests.cohort.records import (
    CREATININE,
    MALE,
    SODIUM,
    Records,
    at,
    by_person,
    extracted,
    study_at,
)

THEN = "2020-01-01"
FAMILY_HISTORY = 4167217


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    records = Records().person(*range(1, 13))
    records.person(1, born=None, sex=0)  # Repeated, and less complete.
    records.person(13, sex=MALE, born="1966-01-02", race_concept_id=8527)
    records.person(14, race_concept_id=8516, ethnicity_concept_id=38003563)
    records.payer(13, "2019-01-01", "Medicaid").payer(13, "2020-01-01", "Self Pay")
    records.payer(13, "2020-06-01", "???").payer(13, "2021-01-02", "Medicare")
    for time, answer in (("2019-01-01", "354**"), ("2021-01-01", "100**")):
        zip_code = {"observation_source_concept_id": 1585250, "value_as_string": answer}
        records.add("observation", person_id=13, observation_date=time, **zip_code)
    for zip3, income in ((354, 41000.0), (354, 41000.0), (100, 90000.0)):
        records.add("zip3_ses_map", zip3=zip3, median_income=income)

    records.concept("ICD9CM", "250", "Diabetes mellitus")
    records.diagnosis(1, THEN, "250.02").diagnosis(2, THEN, "E119", vocabulary=None)
    records.diagnosis(3, THEN, "V43.5", vocabulary="ICD10CM").diagnosis(4, THEN, "V43.5")
    records.diagnosis(3, THEN, "E87.6", vocabulary="ICD10CM").diagnosis(4, THEN, "E876")
    records.diagnosis(5, THEN, "786.50").diagnosis(5, THEN, "R07.9", vocabulary="ICD10CM")
    records.diagnosis(5, THEN, "Z79.4", vocabulary="ICD10CM").diagnosis(12, THEN, "0250")
    records.add("concept_ancestor", ancestor_concept_id=201820, descendant_concept_id=555)
    records.add(
        "condition_occurrence",
        person_id=6,
        condition_concept_id=555,
        condition_start_date=at(THEN).date(),
    )
    records.drug(7, THEN, "Nystatin").drug(8, THEN, "ATORVASTATIN40mg").drug(
        9, THEN, None, concept=1539403
    )
    records.add("concept", **records.rows["concept"][1] | {"concept_name": "Twice"})

    records.visit(10, 1, "2020-01-01 08:00", "2020-01-09").visit(10, 2, "2020-01-03", "2020-01-03")
    records.visit(10, 1, "2020-01-01 08:00", "2020-01-09")
    ranged = {"range_low": 0.5, "range_high": 1.2, "measurement_id": 7}
    records.reading(10, "2020-01-01", 1.2, **ranged).reading(
        10, "2020-01-02", 1.3, visit=1, **ranged
    )
    records.reading(10, "2020-01-03", 0.4, visit=2, **ranged)
    records.reading(10, "2020-01-05", 3, visit=404, **ranged)
    records.reading(10, "2020-02-01 09:00", 3, interpretation="Normal", **ranged)
    records.reading(10, "2020-02-01 10:00", 1, interpretation="high", **ranged)
    records.reading(10, "2020-02-02", None, SODIUM, value_source_value="High")
    return records.lake(tmp_path_factory.mktemp("codes"))


@pytest.fixture(scope="module")
def cohort(lake):
    study = study_at(
        "2021-01-01",
        features={
            "person": ["age", "sex", "median_income"],
            "conditions": ["diabetes", "fluid_or_acid_base_disorder", "car_accident"],
            "drugs": ["statin"],
        },
        concepts={"car_accident": {"icd10": ["v43"]}},
        simulate={"underlying": ["fluid_or_acid_base_disorder"]},
    )
    return extracted(lake, study)


def having(cohort, column):
    return [person for person, flag in by_person(cohort.features, column).items() if flag]


def test_sets_match_by_prefix_source_value_and_descendant(cohort):
    assert having(cohort, "diabetes") == [1, 2, 6]


def test_icd_codes_are_keyed_by_version(cohort):
    assert having(cohort, "car_accident") == having(cohort, "fluid_or_acid_base_disorder") == [3]
    underlying = cohort.events().filter(cohort.events()["underlying"])
    assert by_person(underlying, "token") == {3: "d_E87"}


def test_drugs_match_by_whole_name_and_are_unknown_without_any(cohort):
    flags = by_person(cohort.features, "statin")
    assert {person: flag for person, flag in flags.items() if flag is not None} == {
        7: 0,
        8: 1,
        9: 1,
    }


def test_tokens(cohort):
    tokens = sequences(cohort.events()).group_by("person_id").agg("token").collect()
    assert {person: sorted(found) for person, found in tokens.iter_rows() if person != 10} == {
        1: ["d_250"],
        2: ["d_E11"],
        3: ["d_E87", "d_V43"],
        4: ["c_V435", "d_E876"],
        5: ["c_Z794", "s_78650", "s_R079"],
        6: ["d_555"],
        7: ["p_nystatin"],
        8: ["p_atorvastatin40mg"],
        9: ["p_1539403"],
        12: ["d_025"],
    }
    assert token_names(cohort)["d_250"] == "Diabetes mellitus"


def test_an_abnormal_lab_is_a_token_once_in_each_visit(cohort):
    rows = [row for row in cohort.events().to_pylist() if row["person_id"] == 10]
    high, visits = f"l_{CREATININE}", [row["visit_id"] for row in rows]
    assert [row["token"] for row in rows] == [None, high, high, None, None, high, f"l_{SODIUM}"]
    assert visits[:4] == [1, 1, 2, 1]
    assert 0 > visits[4] == visits[5] != visits[6]


def test_rare_tokens_are_cut_by_their_number_of_visits(cohort):
    assert frequent_tokens(cohort.events(), SequenceSettings()) == [f"l_{CREATININE}"]
    by_kind = SequenceSettings(min_visits_by_kind={"l": 4, "c": 1})
    assert frequent_tokens(cohort.events(), by_kind) == ["c_V435", "c_Z794"]


def test_repeated_rows_multiply_nothing_and_lose_nothing(lake, cohort):
    assert cohort.persons["person_id"].to_pylist() == list(range(1, 15))
    assert by_person(cohort.persons, "age")[1] == 60
    tables = ("measurement", "condition_occurrence", "drug_exposure")
    assert cohort.events().num_rows == sum(lake.tables[table] for table in tables)


def test_groups_and_area_are_as_known_at_the_index(cohort):
    first, second = cohort.persons.select([*cohort.groups, "median_income"]).to_pylist()[-2:]
    assert list(first.values()) == ["male", "White", "40-54", "private", 41000]
    assert list(second.values()) == ["female", "Hispanic", "55-64", "unknown", None]
    assert cohort.features["sex"].to_pylist()[-2:] == [1, 0]
    assert cohort.group_order("race") == ["White", "Hispanic", "unknown"]


def test_concepts_are_found_by_name_or_code(lake):
    found = find_concepts(lake, "25002").select(["code", "persons", "events"]).to_pylist()
    assert found == [{"code": "250.02", "persons": 1, "events": 1}]
    statins = find_concepts(lake, "STATIN").select(["code", "concept_sets"]).to_pydict()
    # The first is simvastatin, for which this lake has no name.
    assert statins["code"] == ["1539403", "ATORVASTATIN40mg", "Nystatin"]
    assert statins["concept_sets"] == ["statin", "statin", None]
    assert "250.02" in find_concepts(lake, "uncontrolled diabetes")["code"].to_pylist()
    assert find_concepts(lake, "%' OR 1=1 --").num_rows == 0


def test_diagnoses_that_omop_keeps_as_observations_are_history(tmp_path):
    records = Records().person(1, 2, 3, 4, 5)

    def coded(person, vocabulary, code, domain, **columns):
        concept = records.concept(vocabulary, code, domain=domain)
        records.observation(person, THEN, code, concept, **columns)

    coded(1, "ICD10CM", "Z79.4", "Observation")
    coded(1, "ICD9CM", "E849.0", "Observation")
    coded(1, "ICD9CM", "V58.67", None)
    records.observation(2, THEN, "Z794", 45_000_000).observation(2, THEN, "V4581")
    records.observation(3, "2021-01-01", "Z79.4")  # At the index.
    # A relative's diabetes, a pair of spectacles, a survey's answers and a ZIP code.
    coded(4, "ICD10CM", "E11.9", "Condition", observation_concept_id=FAMILY_HISTORY)
    coded(4, "HCPCS", "V2020", "Observation")
    records.observation(4, THEN, "R12", value_as_number=3.0).observation(4, THEN, "E11.9")
    records.observation(5, THEN, "StreetAddress_PIIZIP", 1585250, value_as_string="354**")
    study = study_at(
        "2021-01-01",
        features={"conditions": ["on_insulin", "diabetes"]},
        concepts={"on_insulin": {"icd10": ["Z79.4"]}},
    )
    cohort = records.cohort(tmp_path, study)
    assert (having(cohort, "on_insulin"), having(cohort, "diabetes")) == ([1, 2], [])
    events = cohort.events().sort_by([("person_id", "ascending"), ("token", "ascending")])
    assert events.select(["person_id", "token"]).to_pydict() == {
        "person_id": [1, 1, 1, 2, 2],
        "token": ["c_V5867", "c_Z794", "d_E849", "c_V4581", "c_Z794"],
    }


def test_a_relative_s_symptom_is_not_a_diagnosis(tmp_path):
    records = Records().person(1, 2).diagnosis(1, THEN, "R56.9", vocabulary=None)
    seizures = records.concept("ICD10CM", "R56.9", domain="Condition")
    records.observation(2, THEN, "R56.9", seizures, observation_concept_id=FAMILY_HISTORY)
    study = {
        "cohort": {"index": "whole_record", "outcome": "seizures"},
        "concepts": {"seizures": {"icd10": ["R56"]}},
    }
    assert by_person(records.cohort(tmp_path, study).persons, "label") == {1: 1, 2: 0}


def test_a_diagnosis_in_both_tables_is_one_event(tmp_path):
    records = Records().person(1, 2).diagnosis(1, THEN, "Z79.4", vocabulary="ICD10CM")
    insulin = records.concept("ICD10CM", "Z79.4")
    for person, time in ((1, THEN), (1, "2020-01-02"), (2, THEN)):
        records.observation(person, time, "Z79.4", insulin)
    records.observation(1, THEN, "Z79.82")
    events = records.cohort(tmp_path, study_at("2021-01-01")).events().to_pylist()
    assert sorted((row["person_id"], row["time"].day, row["token"]) for row in events) == [
        (1, 1, "c_Z794"),
        (1, 1, "c_Z7982"),
        (1, 2, "c_Z794"),
        (2, 1, "c_Z794"),
    ]


@pytest.mark.parametrize(
    ("key", "code"),
    [
        ("icd9", "38.9"),
        ("icd9", "36.x"),
        ("icd9", "E87.6"),
        ("icd10", "E876.0"),
        ("icd10", "428.0"),
    ],
)
def test_a_dot_in_the_wrong_place_is_refused(lake, key, code):
    # Without its dot, 38.9 (sepsis, less its zero) would be 389 (hearing loss).
    study = study_at(THEN, features={"conditions": ["mine"]}, concepts={"mine": {key: [code]}})
    with pytest.raises(EhrlakeError, match=rf"\[concepts.mine\], {key} '{code}' has its dot"):
        extracted(lake, study)


def test_icd_codes_may_have_the_wildcards_of_published_lists(tmp_path):
    codes = ["428.0", "250.01", "250.10", "410.1", "V45.81", "E876.0", "038.9", "389.1"]
    records = Records().person(*range(12))
    for person, code in enumerate(codes):
        records.diagnosis(person, THEN, code)
    for person, code in enumerate(["I50.9", "T40.4X1A", "T40.411A", "W19.XXXA"], start=8):
        records.diagnosis(person, THEN, code, vocabulary="ICD10CM")
    listed = {
        "icd9": ["428.XX", "250.x1", "41*", "v45.%", "E876.x", "038."],
        "icd10": ["i50.x", "T40.4X1", "W19.xxxA"],
    }
    study = study_at("2021-01-01", features={"conditions": ["mine"]}, concepts={"mine": listed})
    cohort = records.cohort(tmp_path, study)
    assert having(cohort, "mine") == [0, 1, 3, 4, 5, 6, 8, 9, 11]
    assert not [note for note in cohort.notes if "matched" in note]


def test_an_unknown_payer_is_named_to_the_user_and_in_no_note(tmp_path, capsys):
    records = Records().person(1).diagnosis(1, THEN, "428.0")
    records.payer(1, "2019-01-01", "Medicaid").payer(1, "2020-01-01", "XQ7")
    with progress.shown():
        cohort = records.cohort(tmp_path, study_at("2021-01-01"))
    assert "for the payer 'XQ7'." in capsys.readouterr().err
    assert "payers" in str(cohort.notes)
    assert "XQ7" not in str(cohort.notes)


def test_a_code_that_matches_nothing_beside_others_is_named(tmp_path):
    records = Records().person(1).diagnosis(1, THEN, "428.0").drug(1, THEN, "Furosemide")
    concepts = {
        "failure": {"icd9": ["428.x", "I50"], "codes": {"ICD-9": ["428.0"]}},
        "loop": {"names": ["furosemide", "Lasix (furosemide)"]},
        "diuretic": {"include": ["loop", "statin"]},
        "unused": {"icd9": ["999"]},
        "creatinine": {"plausible": [0, 9]},
    }
    features = {"conditions": ["failure"], "drugs": ["diuretic"], "measurements": ["creatinine"]}
    cohort = records.cohort(tmp_path, study_at("2021-01-01", features=features, concepts=concepts))
    assert (
        "No event in the lake matched these parts of the study's sets: in failure, ICD-9 '428.0' "
        "or icd9 'I50'; in loop, names 'Lasix (furosemide)'."
    ) in cohort.notes
