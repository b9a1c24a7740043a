"""From records to one row of numbers per person, by rules learnt from the training persons."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ehrlake.arrays import Floats, Ints, Mask
from ehrlake.experiment.pipeline.records import Fold, Records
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

    def to_learn_from(self, fold: Fold, records: Records, persons: Ints) -> tuple[Floats, Ints]:
        """The rows of those persons who have one and stay in the study, and whose they are."""
        x, known = self.matrix(records, persons)
        usable = known & ~fold.dropped(records)[persons]
        return x[usable], persons[usable]


def learn_representation(
    records: Records, persons: Ints, study: Study, seed: int, labels: Ints | None = None
) -> Representation:
    """The study's representation, learnt from `persons`. With their `labels`, it has a target."""
    training = records.data.take(persons)
    if study.evaluate.representation == "features":
        encoder = Encoder.fit(training)

        def encoded(records: Records, persons: Ints) -> Matrix:
            x = encoder.transform(records.data.take(persons))
            return Matrix(x, np.ones(len(persons), dtype=bool))

        return Representation(encoder.columns, encoded)

    target = None
    if labels is not None:
        training, target = with_target(training, labels)
    embedding = EMBEDDINGS[study.evaluate.representation](training, study.sequences, seed)

    def embedded(records: Records, persons: Ints) -> Matrix:
        return Matrix(*person_vectors(embedding, records.data.take(persons), study.sequences.decay))

    columns = tuple(f"dimension_{number}" for number in range(embedding.vectors.shape[1]))
    return Representation(columns, embedded, None if target is None else embedding.vectors[target])
