"""Test results: which panels are drawn at a visit, and the values that they show."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ehrlake.arrays import Floats, Ints, Mask
from ehrlake.synthetic.persons import Persons
from ehrlake.synthetic.plan import LabTest, Plan, Unit
from ehrlake.synthetic.visits import HOUR, Visits

_ROUTINE = 0.12
_REPEATED_IN_A_STAY = 0.5
_OTHER_UNIT = 0.08
_NOISE = 0.5
_MARGIN = 0.03
"""The share of a reference range, at each end, that stays clear so that rounding never crosses."""


@dataclass(frozen=True)
class Readings:
    """Readings of one test, in one unit. `visit` is a position in `Visits`."""

    test: LabTest
    unit: Unit
    visit: Ints
    time: Ints
    value: Floats
    range_low: float | None
    range_high: float | None


def draw_readings(
    persons: Persons,
    visits: Visits,
    abnormal: Mask,
    recorded: Mask,
    plan: Plan,
    random: np.random.Generator,
) -> Iterator[Readings]:
    """Every reading, given the abnormal tests of each visit and the tests that each person has."""
    elsewhere = random.random(len(persons)) < _OTHER_UNIT
    for panel in dict.fromkeys(test.panel for test in plan.tests):
        columns = [column for column, test in enumerate(plan.tests) if test.panel == panel]
        drawn, times = _draws(visits, abnormal[:, columns].sum(axis=1) > 0, random)
        for column in columns:
            test = plan.tests[column]
            has = recorded[visits.person[drawn], column]
            visit, time = drawn[has], times[has]
            person = visits.person[visit]
            value = _values(test, _scores(test, persons, person, random), abnormal[visit, column])
            unit_of = np.where(elsewhere[person], len(test.units) - 1, 0)
            for index, unit in enumerate(test.units):
                rows = unit_of == index
                yield _reported(test, unit, visit[rows], time[rows], value[rows])


def _draws(visits: Visits, for_cause: Mask, random: np.random.Generator) -> tuple[Ints, Ints]:
    """The visit and time of each draw of a panel. All are within a stay's first 48 hours."""
    routine = random.random(len(visits)) < _ROUTINE
    once = np.flatnonzero(visits.first | visits.inpatient | for_cause | routine)
    again = np.flatnonzero(visits.inpatient & (random.random(len(visits)) < _REPEATED_IN_A_STAY))
    delay = np.repeat([0, 24 * HOUR], [len(once), len(again)])
    visit = np.concatenate([once, again])
    return visit, visits.start[visit] + delay + 60 * random.integers(5, 30, len(visit))


def _scores(test: LabTest, persons: Persons, person: Ints, random: np.random.Generator) -> Floats:
    """About standard normal: the person's traits, their own level of the test, and noise."""
    unexplained = 1 - sum(weight**2 for weight in test.traits.values())
    level = math.sqrt(unexplained * (1 - _NOISE)) * random.standard_normal(len(persons))
    for trait, weight in test.traits.items():
        level += weight * persons.traits[trait]
    return level[person] + math.sqrt(unexplained * _NOISE) * random.standard_normal(len(person))


def _values(test: LabTest, score: Floats, abnormal: Mask) -> Floats:
    low, high = test.normal
    middle, half = (low + high) / 2, (high - low) / 2
    if test.abnormal is None:
        return np.clip(middle + half * score / 2, *test.plausible)
    inside = middle + half * (1 - 2 * _MARGIN) * np.tanh(score / 2)
    side = 1 if test.abnormal > high else -1
    edge = middle + side * half * (1 + 2 * _MARGIN)
    outside = edge * (test.abnormal / edge) ** np.exp(0.4 * side * np.clip(score, -3, 3))
    return np.where(abnormal, np.clip(outside, *test.plausible), inside)


def _reported(test: LabTest, unit: Unit, visit: Ints, time: Ints, value: Floats) -> Readings:
    low, high = ((bound - unit.offset) / unit.factor for bound in test.normal)
    decimals = max(0, math.ceil(2 - math.log10(high - low)))
    shown = ((value - unit.offset) / unit.factor).round(decimals)
    if test.abnormal is None:
        return Readings(test, unit, visit, time, shown, None, None)
    return Readings(test, unit, visit, time, shown, round(low, decimals), round(high, decimals))
