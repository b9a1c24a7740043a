"""Token vectors from counts: co-occurrence in a window, positive PMI, truncated SVD."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ehrlake.models.embedding import Embedding
from ehrlake.models.sequences import Sequences
from ehrlake.study.settings import SequenceSettings

_PAIRS_AT_ONCE = 4_000_000
_CONTEXT_SMOOTHING = 0.75
_DENSE_FROM = 0.05


def fit_counts(sequences: Sequences, settings: SequenceSettings, seed: int) -> Embedding:
    """The matrix that skip-gram factorises implicitly (Levy and Goldberg 2014), factorised."""
    from sklearn.utils.extmath import randomized_svd

    events = sequences.known()
    size = len(events.vocabulary)
    vectors = np.zeros((size, settings.dimensions), dtype=np.float32)
    association = _positive_pmi(co_occurrence(events, settings.window))
    if association.nnz:
        if association.nnz > _DENSE_FROM * size**2:
            association = association.toarray()
        rank = min(settings.dimensions, size)
        left, values, _ = randomized_svd(association, rank, n_iter=2, random_state=seed)
        vectors[:, :rank] = left * np.sqrt(values)
    learnt = np.asarray(association.sum(axis=1) > 0)
    vectors[~learnt] = 0.0
    vectors[learnt] /= np.maximum(np.linalg.norm(vectors[learnt], axis=1, keepdims=True), 1e-12)
    return Embedding(events.vocabulary, vectors, learnt)


def co_occurrence(events: Sequences, window: int) -> Any:
    """A sparse, symmetric count of each pair of tokens within `window` places in one sequence.

    A pair d places apart counts (window - d + 1) / window, as word2vec samples it.
    """
    from scipy.sparse import csr_array

    size = len(events.vocabulary)
    following = sliding_window_view(np.pad(events.token, (0, window + 1))[1:], window)
    remaining = np.cumsum(events.lengths)[events.person] - np.arange(1, len(events) + 1)
    # Row r of this table weighs the followers of an event that has r more in its sequence.
    closeness = np.tril(np.tile(np.arange(window, 0, -1.0), (window + 1, 1)), -1)
    counts = csr_array((size, size))
    at_once = _PAIRS_AT_ONCE // window
    for start in range(0, len(events), at_once):
        rows = slice(start, min(start + at_once, len(events)))
        bounds = np.arange(rows.stop - start + 1, dtype=np.int32)
        shape = (len(bounds) - 1, size)
        weights = closeness.take(np.minimum(remaining[rows], window), axis=0)
        context = csr_array((weights.ravel(), following[rows].ravel(), bounds * window), shape)
        centre = csr_array((np.ones(shape[0]), events.token[rows], bounds), shape)
        counts += centre.T.tocsr() @ context
    return (counts + counts.T) / window


def _positive_pmi(counts: Any) -> Any:
    totals = counts.sum(axis=1)
    context = totals**_CONTEXT_SMOOTHING
    pairs = counts.tocoo()
    ratio = pairs.data * context.sum() / (totals[pairs.row] * context[pairs.col])
    pairs.data = np.log(np.maximum(ratio, 1.0)).astype(np.float32)
    pairs.eliminate_zeros()
    return pairs.tocsr()
