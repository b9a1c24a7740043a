"""Classifiers, the representations that they read, and the user's own models."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ehrlake.models.auto_sklearn import fit_auto_sklearn
from ehrlake.models.counts import fit_counts
from ehrlake.models.embedding import Embedding, nearest_diagnoses, person_vectors
from ehrlake.models.encoder import Encoder
from ehrlake.models.linear import fit_lasso, fit_logistic
from ehrlake.models.loading import load_object
from ehrlake.models.model import Model, Predictor, TrainingData
from ehrlake.models.network import fit_network
from ehrlake.models.own import instance, is_fitted, own_imputer, own_model
from ehrlake.models.pdps import fit_pdps
from ehrlake.models.sequences import Sequences, with_target
from ehrlake.models.trees import fit_boosting, fit_forest
from ehrlake.models.word2vec import fit_word2vec

if TYPE_CHECKING:
    from ehrlake.study.settings import SequenceSettings

MODELS = {
    model.name: model
    for model in (
        # name, takes nulls, holds out, chooses its imputer, fit
        Model("boosting", True, True, False, fit_boosting),
        Model("logistic", False, False, False, fit_logistic),
        Model("forest", True, False, False, fit_forest),
        Model("auto-sklearn", True, True, True, fit_auto_sklearn),
        Model("network", False, True, False, fit_network),
        Model("lasso", False, False, False, fit_lasso),
    )
}

EMBEDDINGS: dict[str, Callable[[Sequences, "SequenceSettings", int], Embedding]] = {
    "word2vec": fit_word2vec,
    "counts": fit_counts,
}

__all__ = [
    "EMBEDDINGS",
    "MODELS",
    "Embedding",
    "Encoder",
    "Model",
    "Predictor",
    "Sequences",
    "TrainingData",
    "fit_pdps",
    "instance",
    "is_fitted",
    "load_object",
    "nearest_diagnoses",
    "own_imputer",
    "own_model",
    "person_vectors",
    "with_target",
]
