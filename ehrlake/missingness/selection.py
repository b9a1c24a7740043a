"""Who is selected for missing data: each way gives every person's chance."""

from collections.abc import Callable

import numpy as np

from ehrlake.arrays import Floats, Mask
from ehrlake.missingness.attributes import Sides, sides
from ehrlake.missingness.encoding import ranked, splits
from ehrlake.missingness.history import History
from ehrlake.seeds import generator
from ehrlake.study.settings import SimulateSettings

Selection = Callable[[History, SimulateSettings], Floats]


def everyone(history: History, settings: SimulateSettings) -> Floats:
    """All persons, for certain."""
    return np.ones(len(history.persons))


def by_chance(history: History, settings: SimulateSettings) -> Floats:
    """The same chance for all."""
    return np.full(len(history.persons), settings.selected)


def by_attributes(history: History, settings: SimulateSettings) -> Floats:
    """Logistic in the attributes that are known."""
    return _logistic(_attribute_terms(history, settings))


def by_attributes_and_underlying(history: History, settings: SimulateSettings) -> Floats:
    """Logistic in the attributes and in having an underlying condition."""
    affected = np.zeros(len(history.persons), np.bool_)
    affected[history.person[history.order[history.underlying]]] = True
    term = Sides(affected, ~affected).log_odds(settings)
    return _logistic(_attribute_terms(history, settings) + term)


def draw(history: History, chances: Floats, seed: int) -> Mask:
    """Select persons by their chances. Each split has its own stream, dealt in order of id."""
    by_id = np.argsort(ranked(history.persons["person_id"])[0])
    luck = np.empty(len(by_id))
    for split, members in splits(history.persons).items():
        luck[by_id[members[by_id]]] = generator(seed, "selection", split).random(members.sum())
    return luck < chances


def _attribute_terms(history: History, settings: SimulateSettings) -> Floats:
    total = np.zeros(len(history.persons))
    for attribute in sorted(set(settings.attributes)):
        total += sides(history.persons, attribute, settings).log_odds(settings)
    return total


def _logistic(log_odds: Floats) -> Floats:
    chances: Floats = 1 / (1 + np.exp(-log_odds))
    return chances
