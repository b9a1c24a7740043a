"""From records to one row of numbers per person, by rules learnt from the training persons."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ehrlake.arrays import Floats, Ints, Mask
from ehrlake.experiment.records import Records
from ehrlake.models import EMBEDDINGS, Encoder, person_vectors, with_target
from ehrlake.study import Study


class Matrix(NamedTuple):
    """Rows for some persons. One without a vector is not `known`, and no model sees their row."""

    x: Floats
    known: Mask


@dataclass(frozen=True)
class Representation:
    """`matrix` represents the given persons of any state of the records."""

    columns: tuple[str, ...]
    matrix: Callable[[Records, Ints], Matrix]
    target: Floats | None = None
    """The outcome's own vector, if it was asked for."""


def learn_representation(
    records: Records, rows: Ints, study: Study, seed: int, labels: Ints | None = None
) -> Representation:
    """The study's representation, learnt from `rows`. With their `labels`, it has a target."""
    if study.evaluate.representation == "features":
        encoder = Encoder.fit(records.data.take(rows))
        return Representation(
            encoder.columns,
            lambda given, rows: Matrix(
                encoder.transform(given.data.take(rows)), np.ones(len(rows), dtype=bool)
            ),
        )
    sequences, target = records.data.take(rows), None
    if labels is not None:
        sequences, target = with_target(sequences, labels)
    embedding = EMBEDDINGS[study.evaluate.representation](sequences, study.sequences, seed)
    return Representation(
        tuple(f"dimension_{number}" for number in range(embedding.vectors.shape[1])),
        lambda given, rows: Matrix(
            *person_vectors(embedding, given.data.take(rows), study.sequences.decay)
        ),
        None if target is None else embedding.vectors[target],
    )
