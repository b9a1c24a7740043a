"""Which persons are data-lacking and which data-rich, by one attribute."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ehrlake.arrays import Floats, Mask
from ehrlake.errors import EhrlakeError, suggestion
from ehrlake.missingness.encoding import ranked
from ehrlake.study.settings import Attribute, SimulateSettings

COLUMNS: tuple[Attribute, ...] = ("sex", "age", "race", "insurance")
UNKNOWN = "unknown"
USUAL_SIDES = {
    "sex": ("male", "female"),
    "race": ("Black", "White"),
    "insurance": ("government", "private"),
}
"""The paper's data-lacking and data-rich group of each attribute."""


class Sides(NamedTuple):
    """Two groups of persons. One whose attribute is unknown is in neither."""

    lacking: Mask
    rich: Mask

    def log_odds(self, settings: SimulateSettings) -> Floats:
        """This attribute's term in the logistic model of selection."""
        chances = np.array([settings.selected_if_lacking, settings.selected_if_rich])
        lacking, rich = np.log(chances / (1 - chances))
        terms: Floats = lacking * self.lacking + rich * self.rich
        return terms


def sides(
    persons: pa.Table, attribute: Attribute, settings: SimulateSettings, *, gap: bool = False
) -> Sides:
    """The paper's two groups of an attribute, or those that the settings name."""
    if attribute not in persons.column_names:
        nobody = np.zeros(len(persons), np.bool_)
        return Sides(nobody, nobody)
    if attribute == "age":
        age = persons["age"].cast(pa.float64()).to_numpy()
        return Sides(age < settings.young_below, age >= settings.young_below)
    lacking, rich = (group.casefold() for group in USUAL_SIDES[attribute])
    if attribute == "race" and not gap:  # Selection takes every known race but White.
        return named_sides(persons, attribute, [], [rich], settings)
    return named_sides(persons, attribute, [lacking], [rich], settings)


def named_sides(
    persons: pa.Table,
    column: str,
    lacking: Collection[str],
    rich: Collection[str],
    settings: SimulateSettings,
) -> Sides:
    """The persons of these groups, in lower case, unless the settings name others.

    A side for which no group is left takes all the other known ones.
    """
    place, values = ranked(persons[column])
    groups = [str(value).casefold() for value in values.to_pylist()]
    named_lacking = _named("lacking", column, groups, settings)
    named_rich = _named("rich", column, groups, settings)
    if both := named_lacking & named_rich:
        raise EhrlakeError(
            f"simulate.lacking and simulate.rich both name {min(both)!r}. Keep it in one."
        )
    lacking = named_lacking or set(lacking) - named_rich
    rich = named_rich or set(rich) - named_lacking
    others = set(groups) - {UNKNOWN, *lacking, *rich}

    def among(chosen: Collection[str]) -> Mask:
        members: Mask = np.array([*(group in chosen for group in groups), False])[place]
        return members

    return Sides(among(lacking or others), among(rich or others))


def _named(side: str, column: str, groups: list[str], settings: SimulateSettings) -> set[str]:
    names: tuple[str, ...] = getattr(settings, side).get(column.casefold(), ())
    for name in names:
        if name.casefold() not in groups:
            raise EhrlakeError(
                f"simulate.{side} names the {column} {name!r}, which no person has. "
                f"{suggestion(name, groups)}"
            )
    return {name.casefold() for name in names}
