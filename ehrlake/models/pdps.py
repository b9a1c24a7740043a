"""Patient-diagnosis projection similarity: how nearly a person's vector points at the target's."""

import numpy as np

from ehrlake.arrays import Floats
from ehrlake.models.embedding import cosines
from ehrlake.models.model import Model, Predictor, TrainingData, require_both_classes
from ehrlake.models.platt import platt_scaling
from ehrlake.study.settings import EvaluateSettings


def pdps_model(target_vector: Floats) -> Model:
    """The cosine with the target's vector, mapped to a probability on all the training rows."""
    target = np.asarray(target_vector, dtype=np.float64)

    def fit(data: TrainingData, seed: int, settings: EvaluateSettings) -> Predictor:
        require_both_classes(data.y)
        to_probability = platt_scaling(cosines(data.x, target), data.y)
        return Predictor(lambda x: to_probability(cosines(x, target)))

    return Model(fit)
