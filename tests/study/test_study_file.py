import re
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ehrlake.catalogue import ConceptSet, catalogue
from ehrlake.errors import EhrlakeError
from ehrlake.study import Index, Study, Threshold, built_in_studies, load_study, study_text

BASE = 'extends = "uncontrolled-diabetes"\n'
SECTIONS = {
    name: field.annotation
    for name, field in Study.model_fields.items()
    if hasattr(field.annotation, "model_fields")
}
TABLES = [Study, *SECTIONS.values(), Index, Threshold, ConceptSet]
KEYS = sorted({key for table in TABLES for key in table.model_fields})
MANUAL = Path(__file__).parents[2] / "docs" / "study-file.md"


def from_text(folder, text, name="mine.toml"):
    (folder / name).write_text(text, encoding="utf-8")
    return load_study(folder / name)


@pytest.mark.parametrize("name", built_in_studies())
def test_a_printed_study_is_the_built_in_one(tmp_path, name):
    study = load_study(name)
    assert from_text(tmp_path, "\ufeff" + study_text(name), f"{name}.toml") == study
    assert load_study(study.model_dump(mode="json")) == study


def test_extends_merges_key_by_key_from_the_file_s_own_folder(tmp_path):
    from_text(tmp_path, BASE + '[cohort]\nhorizon = "2y"\n[evaluate]\nseed = 3', "parent.toml")
    study = from_text(tmp_path, 'extends = "parent.toml"\n[features]\nstatistics = ["mean"]')
    assert (study.name, study.evaluate.seed) == ("mine", 3)
    assert (study.cohort.horizon, study.cohort.min_age) == (timedelta(days=730), 18)
    assert (study.features.statistics, len(study.features.measurements)) == (("mean",), 32)


def test_inherited_keys_give_way_where_they_cannot_stay(tmp_path):
    assert from_text(tmp_path, BASE + '[cohort]\nsql = "SELECT 1"').cohort.index is None
    assert from_text(tmp_path, BASE + '[cohort]\nindex = "next_visit"').cohort.horizon is None


def test_own_codes_replace_the_catalogue_s_and_keep_its_units(tmp_path):
    study = from_text(tmp_path, BASE + "[concepts.creatinine]\nids = [5]")
    creatinine = study.concept_sets()["creatinine"]
    assert (creatinine.ids, creatinine.loinc, creatinine.codes) == ((5,), (), {})
    assert creatinine.conversion("umol/L") == (0.011312, 0)
    study = from_text(tmp_path, BASE + '[concepts.creatinine]\nunit = "umol/L"')
    creatinine = study.concept_sets()["creatinine"]
    assert creatinine.ids == catalogue()["creatinine"].ids
    assert (creatinine.plausible, creatinine.conversion("mg/L")) == (None, None)


@pytest.mark.parametrize("text", ["14d", "2w", "14 days", " 2 Weeks", "336 hours", "20160 minutes"])
def test_a_duration_may_be_spelt_out(tmp_path, text):
    study = from_text(tmp_path, BASE + f'[cohort]\nhorizon = "{text}"')
    assert study.cohort.horizon == timedelta(days=14)


def test_a_time_with_an_offset_is_utc(tmp_path):
    study = from_text(tmp_path, BASE + "[cohort]\ntest_from = 2020-01-01T01:00:00+02:00")
    assert study.cohort.test_from == datetime(2019, 12, 31, 23)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[cohort]\nmin_ag = 3", "unknown key 'cohort.min_ag'. Did you mean 'min_age'"),
        ("[featurs]", "Did you mean 'features'"),
        ('[cohort]\nlookback = "3d"', r"It belongs in \[features\]"),
        ('[cohort]\noutcome = "heart_falure"', "Did you mean 'heart_failure'"),
        ('[cohort]\noutcome = { measurement = "hba1c", abov = 9 }', "Did you mean 'above'"),
        ('[cohort]\noutcome = { measurement = "hba1c" }', "give a bound"),
        ('[cohort]\nindex = { rule = "first_vist" }', "Did you mean 'first_visit'"),
        ('[cohort]\nindex = { rule = "first_event" }', "needs the key concept"),
        ("[cohort]\nhorizon = 365", 'cohort.horizon: 365 is not a duration.*"365d"'),
        ('[cohort]\nhorizon = "6m"', "not a duration"),
        ('[cohort]\nhorizon = "0d"', "longer than nothing"),
        ("[cohort]\nhorizon = 365d", "not valid TOML.*line 3"),
        ('[cohort]\nsql = "SELECT 1"\nmin_age = 3', "leave out min_age"),
        ('[features]\nmeasurements = ["creatinin"]', "Did you mean 'creatinine'"),
        ('[features]\nmeasurements = ["sodium", "sodium"]', "'sodium' comes twice"),
        ('[features]\ndrugs = ["insulin"]', "Choose from aspirin, beta_blockers, steroids"),
        ('[features]\nconditions = "gout"', "features.conditions must be a list"),
        ("[concepts.mine]\nicd9 = [428]", "concepts.mine.icd9 must be text, in quotes"),
        ('[concepts.mine]\nicd10 = ["I20-I25"]', "not the start of an ICD code"),
        ('[concepts.mine]\nicd_9 = ["428"]', "Did you mean 'icd9'"),
        ("[concepts.mine]", "has no codes"),
        ('[units]\nsodium = "kg"', "cannot be converted"),
        ("[simulate]\nrates = [1.5]", "simulate.rates must be less than or equal to 1"),
    ],
)
def test_mistakes_say_what_to_write(tmp_path, text, message):
    with pytest.raises(EhrlakeError, match=message):
        from_text(tmp_path, BASE + text)


def test_studies_that_cannot_be_found_or_are_incomplete(tmp_path):
    with pytest.raises(EhrlakeError, match="Did you mean 'icu-mortality'"):
        load_study("icu-mortalty")
    with pytest.raises(EhrlakeError, match="extends itself"):
        from_text(tmp_path, 'extends = "mine.toml"')
    with pytest.raises(EhrlakeError, match="needs index and outcome"):
        from_text(tmp_path, "[evaluate]\nseed = 1")
    assert load_study(tmp_path / "mine.toml", for_table=True).evaluate.seed == 1


@given(st.integers(1, 199), st.sampled_from([("min", 1), ("h", 60), ("w", 10080), ("y", 525600)]))
def test_durations(number, unit):
    study = load_study({"extends": "icu-mortality", "features": {"lookback": f"{number}{unit[0]}"}})
    assert study.features.lookback == timedelta(minutes=number * unit[1])


WORDS = ["death", "all", "diabetes", "hba1c", "date", "next_visit", "visit_end", "3d", "-3d", "428"]
VALUES = st.recursive(
    st.one_of(
        st.sampled_from(WORDS), st.booleans(), st.integers(), st.floats(), st.text(), st.dates()
    ),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3)
    ),
    max_leaves=4,
)
PLACES = [
    *((key,) for key in [*Study.model_fields, "extends"]),
    *((name, key) for name, table in SECTIONS.items() for key in table.model_fields),
    *(("cohort", "index", key) for key in Index.model_fields),
    *(("concepts", "hba1c", key) for key in ConceptSet.model_fields),
]


@settings(max_examples=400)
@given(st.sampled_from(PLACES), VALUES)
def test_any_value_anywhere_gives_a_study_that_reads_back_or_a_clear_error(place, value):
    for key in reversed(place):
        value = {key: value}
    try:
        study = load_study({"extends": "uncontrolled-diabetes", **value})
    except EhrlakeError:
        return
    assert load_study(study.model_dump(mode="json")) == study


@given(st.integers(0, 400), st.integers(0, 20), st.binary(max_size=4))
def test_a_damaged_file_gives_a_study_or_a_clear_error(tmp_path_factory, start, length, noise):
    content = study_text("uncontrolled-diabetes").encode()
    path = tmp_path_factory.getbasetemp() / "damaged.toml"
    path.write_bytes(content[:start] + noise + content[start + length :])
    with suppress(EhrlakeError):
        assert load_study(path).cohort.index.rule == "first_event"


def test_the_manual_has_every_key_and_its_examples_load(tmp_path):
    manual = MANUAL.read_text(encoding="utf-8")
    assert [key for key in KEYS if not re.search(rf"`\[?{key}\b", manual)] == []
    assert [name for name in catalogue() if f"`{name.removesuffix('_abs')}`" not in manual] == []
    for example in re.findall(r"```toml\n(.*?)```", manual, re.DOTALL):
        from_text(tmp_path, example)
