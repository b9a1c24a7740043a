"""Imputers: scikit-learn transformers that keep every column and every observed cell."""

from collections.abc import Callable

from ehrlake.impute.base import Imputer
from ehrlake.impute.fill import ConstantImputer, MeanImputer, MedianImputer
from ehrlake.impute.ridge import ChainedRidgeImputer

IMPUTERS: dict[str, Callable[[], Imputer]] = {
    "constant": ConstantImputer,
    "mean": MeanImputer,
    "median": MedianImputer,
    "ridge": ChainedRidgeImputer,
}

__all__ = [
    "IMPUTERS",
    "ChainedRidgeImputer",
    "ConstantImputer",
    "Imputer",
    "MeanImputer",
    "MedianImputer",
]
