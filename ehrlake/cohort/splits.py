"""Splits by person, stratified by label."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ehrlake.arrays import Ints
from ehrlake.seeds import derive


def assign_folds(person_ids: Any, labels: Any, shares: Sequence[float], seed: int) -> Ints:
    """For each row, the position in `shares` of its fold.

    The rows of an id stay together, and an id is a case if any of its rows is. The result depends
    on the seed, the ids and the labels, and not on the order of the rows.
    """
    ids, person_of_row = np.unique(np.asarray(person_ids), return_inverse=True)
    is_case = np.bincount(person_of_row, np.asarray(labels) > 0, len(ids)) > 0
    order = np.argsort(_scrambled(ids, derive(seed, "folds")), kind="stable")
    edges = np.cumsum(shares) / np.sum(shares)
    folds = np.empty(len(ids), dtype=np.int64)
    for stratum in (order[is_case[order]], order[~is_case[order]]):
        middles = (np.arange(len(stratum)) + 0.5) / max(len(stratum), 1)
        folds[stratum] = np.searchsorted(edges, middles)
    return folds[person_of_row]


def random_split(person_ids: Any, labels: Any, test_share: float, seed: int) -> pa.Array:
    """`train` or `test` for each row."""
    folds = assign_folds(person_ids, labels, (1 - test_share, test_share), derive(seed, "test"))
    return pa.array(["train", "test"]).take(folds)


def _scrambled(ids: Any, salt: int) -> Ints:
    """A pseudo-random number for each id: SplitMix64's finaliser over the id and the salt."""
    if ids.dtype.kind not in "iu":
        digests = (hashlib.blake2b(str(each).encode(), digest_size=8).digest() for each in ids)
        ids = np.frombuffer(b"".join(digests), dtype="<u8")
    state: Ints = (ids.astype(np.uint64) + np.uint64(salt << 32)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        state = (state ^ (state >> np.uint64(shift))) * np.uint64(factor)
    return state
