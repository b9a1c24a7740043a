"""What is removed: steps that spend, one after another, the budget of a pool of visits."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ehrlake.arrays import Ints, Mask
from ehrlake.errors import EhrlakeError
from ehrlake.missingness.history import History


@dataclass(frozen=True)
class Ledger:
    """What one removal has taken so far."""

    history: History
    gone: Mask
    """For each arranged event."""
    left: Ints
    """For each visit, how many of its events remain."""
    missed: Mask
    """For each visit, whether it went as a whole."""

    @classmethod
    def of(cls, history: History) -> "Ledger":
        """The ledger before anything is taken."""
        left = np.diff(history.visit_rows)
        nothing = np.zeros(len(history.order), np.bool_)
        return cls(history, nothing, left, np.zeros(len(left), np.bool_))

    def rows(self, visits: Ints) -> Ints:
        """The arranged events of these visits."""
        starts = self.history.visit_rows[visits]
        sizes = self.history.visit_rows[visits + 1] - starts
        rows: Ints = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
        rows += np.arange(len(rows))
        return rows

    def take_events(self, rows: Ints) -> None:
        """Remove these arranged events."""
        self.gone[rows] = True
        self.left[:] = np.diff(self.history.visit_rows) - np.add.reduceat(
            self.gone, self.history.visit_rows[:-1], dtype=np.int64
        )

    def take_visits(self, visits: Ints) -> None:
        """Remove these visits whole."""
        self.gone[self.rows(visits)] = True
        self.left[visits] = 0
        self.missed[visits] = True


@dataclass(frozen=True)
class Pool:
    """Visits that share a budget and a random stream."""

    visits: Ints
    rate: float
    staying: int
    """How many of their events are to remain."""
    random: np.random.Generator

    def budget(self, ledger: Ledger) -> int:
        """How many events have yet to go."""
        return max(int(ledger.left[self.visits].sum()) - self.staying, 0)


Step = Callable[[Ledger, Pool], None]


def budget_of(rate: float, size: int, random: np.random.Generator) -> int:
    """The rate's share of `size`, rounded up or down at random so that it is right on average."""
    return min(int(rate * size + random.random()), size)


def underlying_conditions(ledger: Ledger, pool: Pool) -> None:
    """Every underlying condition, even where they alone exceed the budget."""
    rows = ledger.history.underlying
    visit = np.searchsorted(ledger.history.visit_rows, rows, side="right") - 1
    ledger.take_events(rows[np.isin(visit, pool.visits, kind="table")])


def whole_visits(ledger: Ledger, pool: Pool) -> None:
    """Each visit with probability 1 - sqrt(1 - rate), as far as the budget allows."""
    twin = ledger.history.visit_twin[pool.visits]
    ledger.take_visits(pool.visits[(twin >= 0) & ledger.missed[twin]])
    free = pool.visits[twin < 0]
    luck = pool.random.random(len(free))
    unlucky = luck < 1 - np.sqrt(1 - pool.rate)
    drawn = free[unlucky][np.argsort(luck[unlucky])]
    budget = pool.budget(ledger)
    drawn = drawn[ledger.left[drawn] <= budget]
    ledger.take_visits(drawn[np.cumsum(ledger.left[drawn]) <= budget])


def single_events(ledger: Ledger, pool: Pool) -> None:
    """The rest of the budget, each event as likely as any other."""
    rows = ledger.rows(pool.visits)
    rows = rows[~ledger.gone[rows]]
    if budget := pool.budget(ledger):
        luck = pool.random.random(len(rows))
        ledger.take_events(rows[luck <= np.partition(luck, budget - 1)[budget - 1]])


def cascades(ledger: Ledger, pool: Pool) -> None:
    """The rest of the budget, evenly over the remaining visits, along the graph's edges."""
    from ehrlake.missingness.cascade import cascade_visits

    history = ledger.history
    if history.links is None:
        raise EhrlakeError("This mechanism needs a knowledge graph. Pass one from `learn_graph`.")
    if budget := pool.budget(ledger):
        shares = _shares(ledger.left[pool.visits], budget, pool.random)
        codes = (history.visit_codes, history.code_rows, history.code_token)
        cascade_visits(pool.visits, shares, *codes, history.links, ledger.gone, pool.random)
        ledger.left[pool.visits] -= shares


def _shares(sizes: Ints, budget: int, random: np.random.Generator) -> Ints:
    """Split a budget in proportion to sizes, rounding at random to parts that add up to it."""
    total = int(sizes.sum())
    order = random.permutation(len(sizes))
    reached = (np.cumsum(sizes[order]) * budget + random.integers(total)) // total
    shares = np.empty_like(sizes)
    shares[order] = np.diff(reached, prepend=0)
    return shares
