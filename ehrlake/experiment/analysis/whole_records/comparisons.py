"""Paired differences between runs that differ in one setting."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ehrlake.arrays import Floats, Ints
from ehrlake.experiment.analysis.rows import (
    METRIC,
    Tables,
    behind,
    classes,
    gathered,
    rows,
    verdicts,
)
from ehrlake.experiment.runs import Key
from ehrlake.metrics import INDEX, simultaneous_intervals
from ehrlake.metrics.performance import support

_LOG_LOSS = INDEX["log_loss"]


class Overall(NamedTuple):
    """A run's metrics for everyone: whole, in each resample, and its confusion cells."""

    key: Key
    values: Floats
    draws: Floats
    persons: Ints


def compare(runs: Sequence[Overall]) -> Tables:
    return gathered(
        tables
        for varies in ("imputer", "oversampled", "model")
        for family in _families(runs, varies)
        for tables in _compared(family, varies)
    )


def _families(runs: Sequence[Overall], varies: str) -> list[list[Overall]]:
    """Runs that differ only in one setting, with the one to measure against first."""
    families: dict[tuple[object, ...], list[Overall]] = {}
    for run in runs:
        others = tuple(value for name, value in run.key._asdict().items() if name != varies)
        families.setdefault(others, []).append(run)
    return [
        sorted(family, key=lambda run: (run.key.oversampled, run.values[_LOG_LOSS], _auto(run)))
        for family in families.values()
    ]


def _auto(run: Overall) -> bool:
    """`auto` ties with the imputer that it chose, which is the one to name."""
    return run.key.imputer == "auto"


def _compared(family: list[Overall], varies: str) -> Iterator[Tables]:
    pairs = list(combinations(family, 2))
    differences: Floats = np.empty((len(METRIC), 0))
    low = high = differences
    if pairs:
        differences = np.stack([run.values - against.values for against, run in pairs], axis=1)
        draws = np.stack([run.draws - against.draws for against, run in pairs], axis=1)
        least = [np.minimum(support(a.persons), support(b.persons)) for a, b in pairs]
        low, high = simultaneous_intervals(differences, draws, np.stack(least, axis=1))
    for i, (against, run) in enumerate(pairs):
        yield {
            "comparisons": rows(
                "comparisons",
                run.key,
                varies=varies,
                against="no" if varies == "oversampled" else getattr(against.key, varies),
                metric=METRIC,
                difference=differences[:, [i]],
                ci_low=low[:, [i]],
                ci_high=high[:, [i]],
                verdict=verdicts(low[:, [i]], high[:, [i]]),
                **behind(np.stack([run.persons, against.persons], axis=-1)[:, None]),
            )
        }
    if varies == "imputer":
        # The first pairs are those of the best with each of the others.
        bounds = (np.r_[np.nan, each[_LOG_LOSS, : len(family) - 1]] for each in (low, high))
        yield {"ranking": _ranking(family, *bounds)}


def _ranking(family: list[Overall], low: Floats, high: Floats) -> pa.Table:
    losses = np.array([run.values[_LOG_LOSS] for run in family])
    verdict = verdicts(low, high, better=-1)
    verdict[0] = "best"
    return rows(
        "ranking",
        family[0].key,
        imputer=np.array([run.key.imputer for run in family], dtype=object),
        rank=np.arange(len(family)) + 1,
        log_loss=losses,
        difference=losses - losses[0],
        ci_low=low,
        ci_high=high,
        verdict=verdict,
        **classes(family[0].persons),
    )
