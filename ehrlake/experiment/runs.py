"""What an evaluation's tasks hand to its analysis."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import pyarrow as pa

from ehrlake.arrays import Floats, Ints, Mask
from ehrlake.cohort import Cohort

NONE = "none"
WITHHELD = "withheld"


class Key(NamedTuple):
    """One model scored under one test condition.

    `rate` is removed from the training persons and `test_rate` from the test persons.
    """

    cohort: str
    representation: str
    model: str
    imputer: str
    oversampled: bool
    mechanism: str = NONE
    rate: float = 0.0
    scenario: str = NONE
    replicate: int = 0
    test_rate: float = 0.0
    repair: str = NONE
    withheld: str = NONE


@dataclass(frozen=True)
class Run:
    """The predictions of one key, or the reason why there are none."""

    key: Key
    status: Literal["fitted", "skipped", "failed"] = "fitted"
    note: str | None = None
    probability: Floats | None = None
    """One per scored person; NaN for one who was dropped because removal emptied the history."""
    validation_log_loss: float | None = None
    chosen_imputer: str | None = None
    imputation_spread: float | None = None
    """The standard deviation of a person's probability between imputations, on average."""
    imputation_error: float | None = None
    """The root mean squared error on removed test values, in training standard deviations."""


class Tally(NamedTuple):
    """What one removal did to the persons of one split. For a plain table, events are cells."""

    mechanism: str
    rate: float
    replicate: int
    split: str
    persons: int
    selected: int
    emptied: int
    events: int
    selected_events: int
    removed: int
    rich_events: int = 0
    rich_removed: int = 0
    """Under a gap, the parts of `selected_events` and `removed` that are at the rich rate."""


def removal_counts(before: Ints, after: Ints, selected: Mask) -> dict[str, int]:
    """What a removal did, from the size of each person's record before and after."""
    return {
        "persons": len(before),
        "selected": int(selected.sum()),
        "emptied": int(((before > 0) & (after == 0)).sum()),
        "events": int(before.sum()),
        "selected_events": int(before[selected].sum()),
        "removed": int((before - after).sum()),
    }


class Outcome(NamedTuple):
    """What one task found."""

    runs: list[Run]
    tallies: list[Tally]


@dataclass(frozen=True)
class Evaluated:
    """A cohort, whose study holds the resolved settings, with all of its runs."""

    cohort: Cohort
    scored: Ints
    """The rows of `cohort.persons` that have predictions: the test persons, or all."""
    threshold: float
    runs: list[Run]
    tallies: list[Tally] = field(default_factory=list)
    graph: pa.Table | None = None
    gaps: dict[str, tuple[Mask, Mask]] = field(default_factory=dict)
    """For each `gap:` mechanism, who in the cohort is data-lacking and who is data-rich."""
    withheld: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The features behind each value of `Key.withheld`; more than one make a panel."""
