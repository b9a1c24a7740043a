"""What the mechanisms removed."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from ehrlake.arrays import Floats
from ehrlake.experiment.analysis.rows import rows, stacked
from ehrlake.experiment.runs import Key, Tally
from ehrlake.metrics.intervals import mean, monte_carlo_error


class Removals:
    """Tallies by mechanism, rate and split."""

    def __init__(self, tallies: Iterable[Tally]) -> None:
        self._tallies: dict[tuple[str, float, str], list[Tally]] = {}
        for tally in sorted(tallies):
            self._tallies.setdefault((tally.mechanism, tally.rate, tally.split), []).append(tally)

    def share(self, condition: Key) -> float:
        """The share of everyone's events that goes, in the splits that a condition degrades."""
        rates = {"train": condition.rate, "test": condition.test_rate}
        wanted = [(condition.mechanism, rate, split) for split, rate in rates.items() if rate]
        if not wanted:
            return 0.0
        if not all(each in self._tallies for each in wanted):
            return np.nan
        means = [np.mean([(t.removed, t.events) for t in self._tallies[w]], axis=0) for w in wanted]
        removed, events = np.sum(means, axis=0)
        return float(removed / events) if events else np.nan

    def table(self) -> pa.Table:
        return stacked("removals", (_row(tallies) for tallies in self._tallies.values()))


def _row(tallies: list[Tally]) -> pa.Table:
    def each(name: str) -> Floats:
        return np.array([getattr(tally, name) for tally in tallies], float)

    at_the_rate = each("selected_events") - each("rich_events")
    with np.errstate(divide="ignore", invalid="ignore"):
        achieved = (each("removed") - each("rich_removed")) / at_the_rate
        overall = each("removed") / each("events")
    return rows(
        "removals",
        mechanism=tallies[0].mechanism,
        rate=tallies[0].rate,
        split=tallies[0].split,
        replicates=len(achieved),
        achieved=mean(achieved),
        achieved_mcse=monte_carlo_error(achieved),
        removed_share=mean(overall),
        removed_share_mcse=monte_carlo_error(overall),
        n=int(np.ceil(each("persons").mean())),
        selected=int(np.ceil(each("selected").mean())),
        emptied=int(np.ceil(each("emptied").mean())),
    )
