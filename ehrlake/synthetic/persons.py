"""Made-up persons: their groups, where they live, and traits that no record shows."""

from dataclasses import dataclass

import numpy as np

from ehrlake.arrays import Floats, Ints, Mask

DAY = 86_400
YEAR = 365.25 * DAY
TRAITS = ("metabolic", "renal", "cardiac", "inflammation", "hepatic", "deprivation", "build")
AREAS = 60
FIRST_ZIP3 = 301


@dataclass(frozen=True)
class Group:
    """A sex or race. `extra_missing` is its coefficient in Table 2 of the imputation paper."""

    name: str
    concept_id: int
    share: float
    extra_missing: float


SEXES = (
    Group("Female", 8532, 0.57, -0.54),
    Group("Male", 8507, 0.41, 0.39),
    Group("Unknown", 0, 0.02, 0.14),
)
RACES = (
    Group("White", 8527, 0.52, -1.34),
    Group("Black or African American", 8516, 0.22, 1.31),
    Group("Asian", 8515, 0.06, -0.09),
    Group("Middle Eastern or North African", 38003615, 0.03, 0.48),
    Group("Hispanic", 0, 0.14, -0.35),
    Group("Unknown", 0, 0.03, -0.35),
)
PAYERS = ("Private", "Medicaid", "Medicare")


@dataclass(frozen=True)
class Persons:
    """One entry per person. Times are seconds from 1970; groups index SEXES, RACES and PAYERS."""

    ids: Ints
    sex: Ints
    race: Ints
    payer: Ints
    area: Ints
    birth: Ints
    entry: Ints
    """The midnight before the first visit."""
    traits: dict[str, Floats]

    def __len__(self) -> int:
        return len(self.ids)

    def extra_missing(self) -> Floats:
        """How many more features each person should lack than the average person."""
        return _centred(SEXES)[self.sex] + _centred(RACES)[self.race]


def draw_persons(ids: Ints, random: np.random.Generator) -> Persons:
    """Adults who enter the records in the years 2000 to 2003."""
    n = len(ids)
    sex, race = (random.choice(len(g), n, p=[each.share for each in g]) for g in (SEXES, RACES))
    age = 18.1 + 72 * random.beta(2.6, 2.8, n)
    entry = (10_957 + random.integers(0, 4 * 365, n)) * DAY
    area = random.integers(0, AREAS, n)
    traits: dict[str, Floats] = {name: random.standard_normal(n) for name in TRAITS}
    traits["deprivation"] = area_deprivation()[area]
    traits["metabolic"] = 0.95 * traits["metabolic"] + 0.3 * traits["deprivation"]
    traits["build"] = 0.7 * traits["build"] + np.array([-0.6, 0.8, 0.0])[sex]
    medicaid = happens(-1.2 + 0.8 * traits["deprivation"], random)
    medicare = (age >= 65) & (random.random(n) < 0.9)
    payer = np.where(medicare, PAYERS.index("Medicare"), medicaid * PAYERS.index("Medicaid"))
    birth = entry - (age * YEAR / DAY).astype(np.int64) * DAY
    return Persons(ids, sex, race, payer, area, birth, entry, traits)


def area_deprivation() -> Floats:
    """Each area's deprivation, with mean 0 and standard deviation 1."""
    return np.linspace(-1.7, 1.7, AREAS)


def happens(log_odds: Floats, random: np.random.Generator) -> Mask:
    """One draw for each of the log odds."""
    return random.logistic(size=log_odds.shape) < log_odds


def _centred(groups: tuple[Group, ...]) -> Floats:
    extra: Floats = np.array([group.extra_missing for group in groups])
    return extra - float(np.average(extra, weights=[group.share for group in groups]))
