"""Cascades of removal within visits, along the edges of the knowledge graph."""

import numpy as np

from ehrlake.arrays import Ints, Mask
from ehrlake.compiling import compiled
from ehrlake.missingness.history import Links


@compiled
def cascade_visits(
    visits: Ints,
    shares: Ints,
    visit_codes: Ints,
    code_rows: Ints,
    code_token: Ints,
    links: Links,
    gone: Mask,
    random: np.random.Generator,
) -> None:
    """Mark exactly each visit's share of its remaining events as gone.

    A code drawn at random goes with all its copies and takes each other code along with the
    probability of their edge. The strongest of those is the next parent; if none went, another
    code is drawn. The arrays are those of `History`.
    """
    offsets, child, importance, hazard = links
    longest = np.diff(visit_codes).max()
    deck = np.empty(longest, np.int64)
    copies = np.empty(longest, np.int64)
    struck = np.empty(longest, np.int64)
    place = np.full(len(offsets), -1, np.int32)  # Of each token that the visit still has.
    for turn, visit in enumerate(visits):
        budget = shares[turn]
        if budget == 0:
            continue
        first = np.int64(visit_codes[visit])
        undrawn = size = np.int64(visit_codes[visit + 1]) - first
        for code in range(size):
            deck[code] = code
            copies[code] = 0
            for row in range(code_rows[first + code], code_rows[first + code + 1]):
                copies[code] += not gone[row]
            if copies[code]:
                place[code_token[first + code]] = code
        parent = np.int64(-1)
        while budget:
            hits = 0
            if parent >= 0:
                # An edge fires if a Poisson process along the summed hazards lands on it, so
                # the edges that do not fire cost nothing.
                edge, end = offsets[parent], offsets[parent + 1]
                strongest, parent = 0.0, np.int64(-1)
                while edge < end:
                    point = hazard[edge] + random.standard_exponential()
                    if point >= hazard[end]:
                        break
                    span = end - edge
                    while span > 1:
                        half = span >> 1
                        edge += half * (hazard[np.uint64(edge + half)] <= point)
                        span -= half
                    if place[child[edge]] >= 0:
                        struck[hits] = place[child[edge]]
                        hits += 1
                        if importance[edge] > strongest:
                            strongest, parent = importance[edge], np.int64(child[edge])
                    edge += 1
            while not hits:
                drawn = int(random.random() * undrawn)
                undrawn -= 1
                code, deck[drawn] = deck[drawn], deck[undrawn]
                if copies[code]:
                    struck[0], hits, parent = code, 1, np.int64(code_token[first + code])
            while hits and budget:  # In random order, since the budget may end among them.
                drawn = int(random.random() * hits) if hits > 1 else 0
                hits -= 1
                code, struck[drawn] = struck[drawn], struck[hits]
                place[code_token[first + code]] = -1
                for row in range(code_rows[first + code], code_rows[first + code + 1]):
                    if not gone[row]:
                        if budget >= copies[code] or random.random() * copies[code] < budget:
                            gone[row] = True
                            budget -= 1
                        copies[code] -= 1
        for code in range(size):
            place[code_token[first + code]] = -1
