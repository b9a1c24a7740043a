"""Patient-diagnosis projection similarity: how nearly a person's vector points at the target's."""

import numpy as np

from ehrlake.arrays import Floats
from ehrlake.models.embedding import cosines
from ehrlake.models.model import Predictor, TrainingData, require_both_classes
from ehrlake.models.platt import platt_scaling


def fit_pdps(data: TrainingData, target_vector: Floats) -> Predictor:
    """The cosine with the target's vector, mapped to a probability on all the training rows."""
    require_both_classes(data.y)
    target = np.asarray(target_vector, dtype=np.float64)
    to_probability = platt_scaling(cosines(data.x, target), data.y)
    return Predictor(lambda x: to_probability(cosines(x, target)))
