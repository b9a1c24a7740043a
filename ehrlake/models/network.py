"""The simulation paper's neural network."""

from typing import Any

import numpy as np

from ehrlake.arrays import Floats
from ehrlake.models.columns import Standardiser
from ehrlake.models.model import Predictor, TrainingData, prevalence_predictor, weights_to_match
from ehrlake.models.platt import platt_scaling
from ehrlake.seeds import generator
from ehrlake.study.settings import EvaluateSettings

_UNITS = (55, 20)
_MOST_EPOCHS = 70
_PATIENCE = 4


def fit_network(data: TrainingData, seed: int, settings: EvaluateSettings) -> Predictor:
    """Two ReLU layers fitted by Adam to the squared error, kept at their best validation epoch.

    scikit-learn's own early stopping splits the rows at random, which would part a person's copies.
    """
    from sklearn.neural_network import MLPRegressor

    fitted, validation = data.held_out()
    y = data.y[fitted]
    standardiser = Standardiser.fit(data.x[fitted])
    if not standardiser.kept.size:
        return prevalence_predictor(y)

    def inputs(x: Floats) -> Floats:
        # Rows of about unit length start the network near the prevalence, however wide they are.
        return np.asarray(standardiser.transform(x) / np.sqrt(standardiser.kept.size), np.float32)

    network = MLPRegressor(
        hidden_layer_sizes=_UNITS,
        alpha=0.1,
        batch_size=int(np.clip(len(y) // 25, min(8, len(y)), 512)),
        learning_rate_init=0.005,
        shuffle=False,  # Its own shuffling costs as much as the arithmetic.
        random_state=np.random.RandomState(seed),
    )
    x, target = inputs(data.x[fitted]), (y - y.mean()).astype(np.float32)
    held_x, held_y = inputs(data.x[validation]), data.y[validation]
    weights = weights_to_match(held_y, y)
    errors, states, random = [], [], generator(seed, "epochs")
    for _ in range(_MOST_EPOCHS):
        order = random.permutation(len(x))
        _train_one_epoch(network, x[order], target[order])
        errors.append(weights @ (network.predict(held_x) + y.mean() - held_y) ** 2)
        states.append([[a.copy() for a in part] for part in (network.coefs_, network.intercepts_)])
        if len(errors) - np.argmin(errors) > _PATIENCE:
            break
    network.coefs_, network.intercepts_ = states[int(np.argmin(errors))]

    def scores(x: Floats) -> Floats:
        return np.asarray(network.predict(x) if len(x) else [], dtype=np.float64)

    to_probability = platt_scaling(scores(held_x), held_y)
    return Predictor(lambda x: to_probability(scores(inputs(x))))


def _train_one_epoch(network: Any, x: Floats, target: Floats) -> None:
    epochs = len(getattr(network, "loss_curve_", ()))
    network.partial_fit(x, target)
    # scikit-learn swallows Ctrl-C here, which would pass off a half-trained network as a result.
    if len(network.loss_curve_) == epochs:
        raise KeyboardInterrupt
