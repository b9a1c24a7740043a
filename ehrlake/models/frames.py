"""Our matrix as the frame that the user's own estimator expects."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ehrlake.arrays import Floats
from ehrlake.errors import EhrlakeError, suggestion
from ehrlake.models.encoder import CATEGORY_MARK, MOST_CATEGORIES

_MOST_NAMED = 8
_STRICT_LIBRARIES = ("lightgbm", "xgboost", "flaml")
_REFUSED_CHARACTERS = re.compile(r'[\[\]{}<>":,\s]')


def training_frame(x: Floats, columns: Sequence[str], estimator: Any) -> Any:
    """A named copy of the matrix, less the characters that the estimator's library refuses."""
    import pandas as pd

    names = list(columns)
    if type(estimator).__module__.startswith(_STRICT_LIBRARIES):
        names = [_REFUSED_CHARACTERS.sub("_", name) for name in names]
        if len(set(names)) < len(names):
            names = [f"{name}_{place}" for place, name in enumerate(names)]
    return pd.DataFrame(x, columns=names, copy=True)


def expected_frame(estimator: Any, name: str, columns: Sequence[str]) -> Callable[[Floats], Any]:
    """A function from our matrix to the columns that a fitted estimator knows, in its order."""
    import pandas as pd

    expected = _expected_names(estimator)
    if expected is None:
        width = getattr(estimator, "n_features_in_", None)
        if width is None:
            return lambda x: training_frame(x, columns, estimator)
        if width != len(columns):
            raise EhrlakeError(
                f"{name} was fitted on {width} unnamed columns, and the cohort has "
                f"{len(columns)}: {_listed(columns)}. Fit it on a frame with these names."
            )
        return np.copy

    readers = {wanted: _reader(wanted, columns) for wanted in expected}
    if absent := [wanted for wanted, reader in readers.items() if reader is None]:
        raise EhrlakeError(
            f"{name} expects columns that are not among the features: {_listed(absent)}. "
            f"{suggestion(absent[0], columns)} Add them to the features, or refit the model."
        )
    return lambda x: pd.DataFrame({wanted: read(x) for wanted, read in readers.items() if read})


def _expected_names(estimator: Any) -> list[str] | None:
    for attribute in ("feature_names_in_", "feature_name_", "feature_names_"):
        if (found := getattr(estimator, attribute, None)) is not None:
            names = [str(name) for name in found]
            # LightGBM and CatBoost make names up for a matrix that had none.
            made_up = all(name in (f"Column_{i}", str(i)) for i, name in enumerate(names))
            return None if made_up else names
    return None


def _reader(wanted: str, columns: Sequence[str]) -> Callable[[Floats], Any] | None:
    # LightGBM remembers a name with underscores in place of its spaces.
    for spelt in (list(columns), [column.replace(" ", "_") for column in columns]):
        if wanted in spelt:
            return _number_reader(spelt.index(wanted))
        prefix = wanted + CATEGORY_MARK
        if places := [place for place, column in enumerate(spelt) if column.startswith(prefix)]:
            return _text_reader(wanted, places, [columns[i][len(prefix) :] for i in places])
    return None


def _number_reader(place: int) -> Callable[[Floats], Any]:
    return lambda x: x[:, place]


def _text_reader(wanted: str, places: list[int], categories: list[str]) -> Callable[[Floats], Any]:
    """Undoes the encoding of a text column, for a model that encodes it in its own way."""
    import pandas as pd

    def read(x: Floats) -> Any:
        hot = x[:, places]
        if (hot == 0).all(axis=1).any():
            raise EhrlakeError(
                f"The fitted model reads {wanted!r} as text, and some of its values are not among "
                f"the {MOST_CATEGORIES} commonest in the training rows. Merge the rare values, or "
                "score the model yourself and give --predictions."
            )
        null = np.isnan(hot).any(axis=1) | (hot < 0).all(axis=1)
        return pd.Categorical.from_codes(np.where(null, -1, hot.argmax(axis=1)), categories)

    return read


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
