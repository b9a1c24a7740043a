"""Maximum likelihood for noisy-OR children, by coordinate ascent.

With a hazard h = -log(failure) for each parent and for the leak, a child is absent from a visit
with probability exp(-s), where s sums the hazards that are present. The log likelihood,

    sum over the child's visits of log(1 - exp(-s))  -  sum over hazards of h * absences,

is concave, and the visits without the child enter only through each parent's count of them.
The state is each visit's odds of absence, 1 / (exp(s) - 1), which a step updates without exp.
"""

import numpy as np

from ehrlake.arrays import Floats, Ints
from ehrlake.compiling import compiled

_TOLERANCE = 1e-6  # The gain in log likelihood, per sweep, at which a child is done.
_MOST_SWEEPS = 10_000


@compiled
def fit_children(
    children: Ints,
    by_token: tuple[Ints, Ints],
    by_visit: tuple[Ints, Ints],
    seen: Ints,
    person: Ints,
    min_support: int,
) -> tuple[Ints, Ints, Floats, Ints, Ints]:
    """The parent, child, importance, support and persons of each edge into these children.

    `by_token` lists each token's visits and `by_visit` each visit's parents, both as offsets
    and values. `seen` counts each parent's visits, and `person` says whose each visit is.
    """
    edges = []
    importances = []
    for child in children:
        visits = by_token[1][by_token[0][child] : by_token[0][child + 1]]
        if len(visits) == len(person):  # The leak explains a child that every visit has.
            continue
        parents, offsets, rows = _candidates(visits, by_visit, len(seen), min_support)
        support = np.diff(offsets)
        absences = np.append(seen[parents], len(person)) - support
        hazards = _maximise(offsets, rows, absences)
        for column, parent in enumerate(parents):
            importance = -np.expm1(-hazards[column])
            if importance > 0:
                owners = _persons(rows[offsets[column] : offsets[column + 1]], visits, person)
                edges.append((np.int64(parent), np.int64(child), support[column], owners))
                importances.append(importance)
    table = np.empty((4, len(edges)), np.int64)
    for place, edge in enumerate(edges):
        for field in range(4):
            table[field, place] = edge[field]
    return table[0], table[1], np.array(importances), table[2], table[3]


@compiled
def _candidates(
    visits: Ints, by_visit: tuple[Ints, Ints], width: int, min_support: int
) -> tuple[Ints, Ints, Ints]:
    """The parents with enough support, and for each of them, then the leak, its rows of visits."""
    starts, members = by_visit
    support = np.zeros(width, np.int64)
    for visit in visits:
        for entry in range(starts[visit], starts[visit + 1]):
            support[members[entry]] += 1
    parents = np.flatnonzero(support >= min_support)
    offsets = np.zeros(len(parents) + 2, np.int64)
    cursor = np.zeros(width, np.uint64)
    for column, parent in enumerate(parents):
        cursor[parent] = offsets[column]
        offsets[column + 1] = offsets[column] + support[parent]
    offsets[-1] = offsets[-2] + len(visits)
    rows = np.empty(offsets[-1], np.uint32)
    for row, visit in enumerate(visits):
        rows[offsets[-2] + row] = row
        for entry in range(starts[visit], starts[visit + 1]):
            parent = members[entry]
            if support[parent] >= min_support:
                rows[cursor[parent]] = row
                cursor[parent] += 1
    return parents, offsets, rows


@compiled
def _persons(rows: Ints, visits: Ints, person: Ints) -> int:
    count, last = 0, -1
    for row in rows:
        count += person[visits[row]] != last
        last = person[visits[row]]
    return count


@compiled
def _maximise(offsets: Ints, rows: Ints, absences: Ints) -> Floats:
    """The hazard of each column, of which the last is the leak."""
    count = offsets[-1] - offsets[-2]
    hazards = np.zeros(len(absences))
    hazards[-1] = np.log1p(count / absences[-1])
    odds = np.full(count, absences[-1] / count)
    for sure in np.flatnonzero(absences == 0):  # It never fails, so it explains its visits.
        hazards[sure] = np.inf
        for row in rows[offsets[sure] : offsets[sure + 1]]:
            odds[row] = 0.0
    everything, enough = True, 0.0
    for _ in range(_MOST_SWEEPS):
        gain = 0.0
        for column in range(len(absences)):
            if absences[column] and (everything or hazards[column] > 0):
                own = rows[offsets[column] : offsets[column + 1]]
                step, gained = _step(own, odds, absences[column], hazards[column])
                hazards[column] += step
                gain += gained
        if everything and gain < _TOLERANCE:
            break
        # Most hazards stay at 0, so sweeps pass them by until the others have nearly settled.
        if everything:
            enough = max(gain / 100, _TOLERANCE)
        everything = gain < enough
    return hazards


@compiled
def _step(rows: Ints, odds: Floats, absences: int, hazard: float) -> tuple[float, float]:
    """Move one hazard towards its best value. Returns the step and about what it gained."""
    total = squares = largest = 0.0
    for row in rows:
        total += odds[row]
        squares += odds[row] * odds[row]
        largest = max(largest, odds[row])
    slope = total - absences
    if hazard == 0 and slope <= 0:
        return 0.0, 0.0
    if total == 0:
        return -hazard, hazard * absences
    # Newton's step for 1 / total = 1 / absences in exp(hazard): exact if all odds are equal.
    growth = slope * total / (absences * (total + squares))
    growth = max(growth, -0.75 / (1 + largest))  # No visit may become impossible.
    step = np.log1p(growth)
    if step < -hazard:
        step, growth = -hazard, np.expm1(-hazard)
    for row in rows:
        odds[row] /= 1 + growth * (1 + odds[row])
    return step, slope * step / 2
