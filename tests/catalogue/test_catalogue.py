import numpy as np
import pytest

from ehrlake.catalogue import (
    age_bands,
    catalogue,
    insurance_of,
    members,
    race_of,
    sex_of,
    unit_name,
    unit_of,
)


@pytest.mark.parametrize(
    ("name", "unit", "value", "canonical"),
    [
        ("creatinine", "umol/L", 88.4, 1),
        ("hba1c", "mmol/mol", 53, 7),
        ("ldl", "mmol/l", 2.586, 100),
        ("height", "Inch", 70, 177.8),
        ("weight", "lbs", 220.46, 100),
        ("sodium", "MEQ/L", 140, 140),
        ("leukocyte", "x10^9/L", 7, 7),
        ("leukocyte", "#/uL", 7000, 7),
        ("erythrocytes", "m/uL", 4.5, 4.5),
    ],
)
def test_known_equivalents(name, unit, value, canonical):
    factor, offset = catalogue()[name].conversion(unit_name(unit))
    assert value * factor + offset == pytest.approx(canonical, rel=1e-3)


def test_percentages_and_absolute_counts_do_not_convert():
    assert catalogue()["neutrophils"].conversion(unit_name("K/uL")) is None


def test_every_measurement_is_whole_and_has_its_codes_to_itself():
    measurements = [each for each in catalogue().values() if each.unit]
    for each in measurements:
        assert each.plausible
        assert all(unit_name(unit) == unit for unit in (each.unit, *each.convert))
        assert all(each.conversion(unit) for unit in each.implied_units.values())
    codes = [code for each in measurements for code in (*each.ids, *each.by_vocabulary())]
    assert len(codes) == len(set(codes))


def test_diabetes_has_its_types_without_a_hierarchy():
    ids = {id for member in members("diabetes", catalogue()) for id in member.ids}
    assert {201820, 201254, 201826, 40482801} <= ids


@pytest.mark.parametrize(
    ("concept", "text", "code", "unit"),
    [
        (8840, None, None, "mg/dL"),
        (8840, "mmol/L", None, "mg/dL"),
        (0, " 10³/µL", None, "10*3/uL"),
        (0, "UNK", None, None),
        (99, None, "ng/mL", "ng/ml"),
        (99, None, None, "unit 99"),
    ],
)
def test_units(concept, text, code, unit):
    assert unit_of(concept, text, code) == unit


@pytest.mark.parametrize(
    ("given", "sex"),
    [
        ((45878463,), "female"),
        ((0, "F"), "female"),
        ((0, None, "Man"), "male"),
        ((0, "U"), "unknown"),
    ],
)
def test_sex(given, sex):
    assert sex_of(*given) == sex


@pytest.mark.parametrize(
    ("given", "race"),
    [
        ((8527, None, None, 38003563), "Hispanic"),
        ((8527, None, None, 0, "Not Hispanic or Latino"), "White"),
        ((8527, None, None, 0, "Not Hispanic/Latino"), "White"),
        ((8527, None, None, 0, "Not Hispanic, Latino/a, or Spanish origin"), "White"),
        ((8527, None, None, 0, "Not Spanish/Hispanic/Latino"), "White"),
        ((8527, None, None, 0, "Unknown if Hispanic"), "White"),
        ((8527, None, None, 0, "Hispanic, not otherwise specified"), "Hispanic"),
        ((8527, None, None, 0, "Neither Hispanic nor Latino"), "White"),
        ((8527, None, None, 0, "Hispanic origin unknown"), "White"),
        ((0, None, "Other, not White/Black/Asian"), "Other"),
        ((0, None, "Black, non-Hispanic/Latino"), "Black"),
        ((0, None, "White; Black or African American"), "More than one race"),
        ((8516, None, None, 0, "nonhispanic"), "Black"),
        ((0, None, "HISPANIC/LATINO - CUBAN"), "Hispanic"),
        ((0, None, "Non-Hispanic White"), "White"),
        ((0, None, "BLACK/CAPE VERDEAN"), "Black"),
        ((0, None, "Caucasian"), "White"),
        ((0, None, "ASIAN - CHINESE"), "Asian"),
        ((0, None, "PORTUGUESE"), "PORTUGUESE"),
        ((0, None, "PATIENT DECLINED TO ANSWER"), "unknown"),
        ((0, None, "?"), "unknown"),
        ((903096, None, "PMI_Skip"), "unknown"),
        ((2100000001, "None Indicated", "AoUDRC_NoneIndicated"), "unknown"),
        ((2000000008, None, "WhatRaceEthnicity_GeneralizedMultPopulations"), "More than one race"),
        ((38003579, "Chinese", "ASIAN - CHINESE"), "Asian"),
        ((38003597, "Madagascar", None), "Asian"),
        ((38003598, None, None), "Black"),
        ((38003609, "West Indian", None), "Black"),
        ((38003614, "European", None), "White"),
        ((0, None, "MULTI RACE ETHNICITY"), "More than one race"),
        ((0, None, "UNKNOWN/NOT SPECIFIED"), "unknown"),
    ],
)
def test_race(given, race):
    assert race_of(*given) == race


def test_insurance():
    payers = ["Humana Medicare Advantage", "NO_INSURANCE", "Self Pay", "Aetna", "Vail Mutual", None]
    groups = ["government", "private", "private", "private", "unknown", "unknown"]
    assert [insurance_of(payer) for payer in payers] == groups
    assert insurance_of("Other") == "unknown"


def test_age_bands():
    ages = np.array([0, 17, 18, 54, 55, 79, 80, np.nan])
    assert age_bands(ages) == ["0-17", "0-17", "18-39", "40-54", "55-64", "65-79", "80+", "unknown"]
