"""The course of each person's illness: visits, the diagnoses recorded at them, and death."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ehrlake.arrays import Floats, Ints, Mask
from ehrlake.synthetic.persons import DAY, YEAR, Persons, happens
from ehrlake.synthetic.plan import Plan

HOUR = 3600
FIRST_VISIT_LOG_ODDS = 1.1
"""Added for lasting diagnoses at the first visit, which finds those of earlier years too."""
RECORDED_AGAIN = 0.7
DEATH_BASE = 0.025
"""The chance of death in a first stay when every term of DEATH_RISK is zero."""
DEATH_RISK = {
    "age": 0.45, "inflammation": 0.6, "renal": 0.45, "cardiac": 0.4,
    "sepsis": 1.9, "respiratory_failure": 2.0, "kidney_injury": 1.4,
}  # fmt: skip

_MOST_VISITS = 16
_INPATIENT_FIRST, _INPATIENT_LATER = 0.3, 0.08
_Terms = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Visits:
    """One entry per visit, by person and then time. `person` is a position in `Persons`."""

    person: Ints
    id: Ints
    start: Ints
    end: Ints
    first: Mask
    inpatient: Mask
    died: Mask
    diagnoses: Mask
    """Visits by the plan's diagnoses: what was recorded."""

    def __len__(self) -> int:
        return len(self.person)


def draw_visits(persons: Persons, plan: Plan, random: np.random.Generator) -> Visits:
    """Everyone's first visit, then the second of those who have one, and so on."""
    planned = np.minimum(1 + random.negative_binomial(8, 0.6, len(persons)), _MOST_VISITS)
    lasting = np.zeros((len(persons), len(plan.diagnoses)), dtype=bool)
    who, day = np.arange(len(persons)), persons.entry
    rounds: list[Visits] = []
    while len(who):
        visits = _visit(persons, who, day, lasting, len(rounds) + 1, plan, random)
        rounds.append(visits)
        returns = ~visits.died & (planned[who] > len(rounds))
        days_away = 14 + random.gamma(3, 105, len(who)).astype(np.int64)
        who, day = who[returns], ((visits.end // DAY + days_away) * DAY)[returns]
    columns = [np.concatenate([getattr(r, f.name) for r in rounds]) for f in fields(Visits)]
    order = np.argsort(columns[0], kind="stable")
    return Visits(*(column[order] for column in columns))


def _visit(
    persons: Persons,
    who: Ints,
    day: Ints,
    lasting: Mask,
    number: int,
    plan: Plan,
    random: np.random.Generator,
) -> Visits:
    """One more visit for each of `who`. New lasting diagnoses are entered in `lasting`."""
    n, first = len(who), number == 1
    inpatient = random.random(n) < (_INPATIENT_FIRST if first else _INPATIENT_LATER)
    start = day + 8 * HOUR + 60 * random.integers(0, 9 * 60, n)
    stay = 50 * HOUR + 60 * random.gamma(2, 36 * 60, n).astype(np.int64)
    names = [diagnosis.key for diagnosis in plan.diagnoses]
    before = lasting[who]
    terms: _Terms = {
        **{name: trait[who] for name, trait in persons.traits.items()},
        **dict(zip(names, before.T, strict=True)),
        "age": ((start - persons.birth[who]) / YEAR - 55) / 10,
        "inpatient": inpatient,
    }
    new = _onsets(terms, first, plan, random)
    lasting[who] |= new & [diagnosis.lasting for diagnosis in plan.diagnoses]
    recorded = new | (before & (random.random(before.shape) < RECORDED_AGAIN))
    for column, diagnosis in enumerate(plan.diagnoses):
        if diagnosis.requires:
            recorded[:, names.index(diagnosis.requires)] |= recorded[:, column]
    terms = {**terms, **dict(zip(names, recorded.T, strict=True))}
    died = first & inpatient & happens(_log_odds(DEATH_BASE, DEATH_RISK, terms), random)
    end = start + np.where(inpatient, stay, HOUR)
    ids = 100 * persons.ids[who] + number
    return Visits(who, ids, start, end, np.full(n, first), inpatient, died, recorded)


def _onsets(terms: _Terms, first: bool, plan: Plan, random: np.random.Generator) -> Mask:
    columns = []
    for diagnosis in plan.diagnoses:
        log_odds = _log_odds(diagnosis.onset, diagnosis.risk, terms)
        if first and diagnosis.lasting:
            log_odds += FIRST_VISIT_LOG_ODDS
        possible = terms[diagnosis.requires] if diagnosis.requires else ~terms[diagnosis.key]
        columns.append(happens(log_odds, random) & possible)
    return np.column_stack(columns)


def _log_odds(base: float, risk: Mapping[str, float], terms: _Terms) -> Floats:
    effects: Floats = np.sum([weight * terms[name] for name, weight in risk.items()], axis=0)
    return math.log(base / (1 - base)) + effects
