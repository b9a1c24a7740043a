"""Vectors of tokens, and what is made of them: a person's vector and a token's neighbours."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ehrlake.arrays import Floats, Mask
from ehrlake.errors import EhrlakeError, unknown
from ehrlake.models.sequences import Sequences

_DIAGNOSIS = "d_"


@dataclass(frozen=True)
class Embedding:
    """A row of `vectors` for each token. One that training gave no vector is not `learnt`."""

    vocabulary: tuple[str, ...]
    vectors: Floats
    learnt: Mask


def person_vectors(embedding: Embedding, sequences: Sequences, decay: float) -> tuple[Floats, Mask]:
    """Each person's time-decayed mean of event vectors, and who has one; the others get zeros.

    Of a person's n events that have a vector, the ith from 0 weighs exp(decay (i - n + 1) / n).
    Events at the same time share their mean weight.
    """
    from scipy.sparse import csr_array

    if sequences.vocabulary != embedding.vocabulary[: len(sequences.vocabulary)]:
        raise ValueError("The sequences and the embedding have different vocabularies.")
    events = sequences.filter(np.append(embedding.learnt, False)[sequences.token])
    lengths = events.lengths
    ends = np.cumsum(lengths)
    from_last = np.arange(1, len(events) + 1) - ends[events.person]
    weight = np.exp(decay * from_last / lengths[events.person])

    opens_moment = np.ones(len(events), dtype=bool)
    opens_moment[1:] = (np.diff(events.person) != 0) | (events.time[1:] != events.time[:-1])
    moment = np.cumsum(opens_moment) - 1
    weight = (np.bincount(moment, weight) / np.bincount(moment))[moment]
    weight /= np.bincount(events.person, weight)[events.person]

    shape = (events.persons, len(embedding.vocabulary))
    shares = csr_array((weight, events.token, np.append(0, ends)), shape=shape)
    return shares @ embedding.vectors.astype(np.float64), lengths > 0


def cosines(vectors: Floats, other: Floats) -> Floats:
    """The cosine between each row and one other vector; 0 where either has no length."""
    lengths = np.linalg.norm(vectors, axis=1) * np.linalg.norm(other)
    return np.asarray(vectors @ other / np.where(lengths > 0, lengths, 1.0))


def nearest_diagnoses(
    embedding: Embedding, token: str, *, above: float = 0.7, most: int = 20
) -> pa.Table:
    """The diagnoses most like a token (token, similarity): candidate underlying conditions."""
    if token not in embedding.vocabulary:
        raise unknown("token", token, embedding.vocabulary)
    own = embedding.vocabulary.index(token)
    if not embedding.learnt[own]:
        raise EhrlakeError(f"{token} has no vector: the training histories say nothing about it.")
    vectors = embedding.vectors.astype(np.float64)
    similarity = cosines(vectors, vectors[own])
    near = [
        (embedding.vocabulary[other], float(similarity[other]))
        for other in np.flatnonzero(embedding.learnt & (similarity > above))
        if other != own and embedding.vocabulary[other].startswith(_DIAGNOSIS)
    ]
    near = sorted(near, key=lambda pair: (-pair[1], pair[0]))[:most]
    return pa.table(
        [[name for name, _ in near], [value for _, value in near]],
        schema=pa.schema({"token": pa.string(), "similarity": pa.float64()}),
    )
