"""Classifiers, the representations that they read, and the user's own models."""

from collections.abc import Callable

from ehrlake.models.auto_sklearn import fit_auto_sklearn
from ehrlake.models.counts import fit_counts
from ehrlake.models.embedding import Embedding, nearest_diagnoses, person_vectors
from ehrlake.models.encoder import Encoder
from ehrlake.models.linear import fit_lasso, fit_logistic
from ehrlake.models.loading import load_object
from ehrlake.models.model import Model, Predictor, TrainingData
from ehrlake.models.network import fit_network
from ehrlake.models.own import instance, is_fitted, own_imputer, own_model
from ehrlake.models.pdps import pdps_model
from ehrlake.models.sequences import Sequences, with_target
from ehrlake.models.trees import fit_boosting, fit_forest
from ehrlake.models.word2vec import fit_word2vec
from ehrlake.study.settings import SequenceSettings

MODELS = {
    "boosting": Model(fit_boosting, takes_nulls=True, holds_out=True),
    "logistic": Model(fit_logistic),
    "forest": Model(fit_forest, takes_nulls=True),
    "auto-sklearn": Model(fit_auto_sklearn, takes_nulls=True, holds_out=True, chooses_imputer=True),
    "network": Model(fit_network, holds_out=True),
    "lasso": Model(fit_lasso),
}

EMBEDDINGS: dict[str, Callable[[Sequences, SequenceSettings, int], Embedding]] = {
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
    "instance",
    "is_fitted",
    "load_object",
    "nearest_diagnoses",
    "own_imputer",
    "own_model",
    "pdps_model",
    "person_vectors",
    "with_target",
]
