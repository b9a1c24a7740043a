"""The user's own model or imputer, behind the same interface as ours."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np

from ehrlake.arrays import Floats
from ehrlake.errors import EhrlakeError
from ehrlake.models.frames import expected_frame, training_frame
from ehrlake.models.loading import Portable, described
from ehrlake.models.model import Model, Predictor, TrainingData, require_both_classes
from ehrlake.study.settings import EvaluateSettings


def is_fitted(obj: Any) -> bool:
    """Whether this is an estimator that has been fitted. A class or a factory is not."""
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    if _is_maker(obj):
        return False
    if not hasattr(obj, "fit"):
        return hasattr(obj, "predict_proba")
    if not hasattr(obj, "__sklearn_tags__"):
        names = getattr(obj, "__dict__", ())
        return any(name.endswith("_") and not name.startswith("__") for name in names)
    try:
        check_is_fitted(obj)
    except NotFittedError:
        return False
    return True


def instance(obj: Any, name: str) -> Any:
    """The estimator itself, or what a class or a function makes when called without arguments."""
    if not _is_maker(obj):
        return obj
    with _blamed(name, "when called without arguments"):
        return obj()


def own_model(obj: Any, name: str, *, fitted: bool) -> Model:
    """A classifier, its class or a function that makes one: only scored if `fitted`, else refitted.

    The user's object is never changed.
    """
    estimator = instance(obj, name)
    if not hasattr(estimator, "predict_proba"):
        raise EhrlakeError(
            f"{name} gives no probabilities: {type(estimator).__name__} has no predict_proba. "
            "Give a scikit-learn-compatible classifier; CalibratedClassifierCV wraps one that "
            "only has scores."
        )
    if fitted and not is_fitted(estimator):
        raise EhrlakeError(f"{name} is not fitted. Fit it first, or let ehrlake refit it.")
    if not fitted and not hasattr(estimator, "fit"):
        raise EhrlakeError(f"{name} has no fit method, so it can only be scored as it is.")
    fit = partial(_score_only if fitted else _refit, Portable(estimator), name)
    return Model(fit, takes_nulls=_takes_nulls(estimator))


def own_imputer(obj: Any, name: str | None = None) -> Callable[[], "OwnImputer"]:
    """A maker of fresh copies of a transformer, its class or a function that makes one."""
    name = name or getattr(obj, "__name__", type(obj).__name__)
    transformer = instance(obj, name)
    if not (hasattr(transformer, "fit") and hasattr(transformer, "transform")):
        raise EhrlakeError(
            f"{name} is not an imputer: {type(transformer).__name__} needs fit and transform."
        )
    return partial(OwnImputer, Portable(transformer), name)


@dataclass
class OwnImputer:
    """Holds the user's transformer to what ours promise: the same columns, and no gap left.

    With `columns`, the transformer gets frames with those names.
    """

    template: Portable
    name: str
    random_state: int = 0
    columns: tuple[str, ...] | None = None
    _fitted: Any = field(default=None, repr=False)
    _empty: Any = field(default=None, repr=False)

    def fit(self, x: Floats, y: Any = None) -> Self:
        self._empty = np.isnan(x).all(axis=0)
        with _blamed(self.name, "while fitting"):
            self._fitted = _fresh(self.template.value, self.random_state)
            self._fitted.fit(self._given(x))
        return self

    def transform(self, x: Floats) -> Floats:
        if not len(x):
            return x.copy()
        with _blamed(self.name, "while imputing"):
            filled = np.array(self._fitted.transform(self._given(x)), dtype=np.float64)
        if filled.shape != x.shape:
            raise EhrlakeError(
                f"{self.name} turned a table of shape {x.shape} into one of {filled.shape}. An "
                "imputer keeps the rows and columns; put any other step in the model's pipeline."
            )
        if not np.isfinite(filled).all():
            raise EhrlakeError(f"{self.name} left nulls or infinite values. It must fill each gap.")
        filled[:, self._empty] = np.nan_to_num(x[:, self._empty])
        return filled

    def fit_transform(self, x: Floats, y: Any = None) -> Floats:
        return self.fit(x).transform(x)

    def _given(self, x: Floats) -> Any:
        # Most imputers drop a column that is empty in training, and keep one of zeros.
        given = np.where(self._empty, 0.0, x)
        return given if self.columns is None else training_frame(given, self.columns, self._fitted)


def _refit(
    template: Portable, name: str, data: TrainingData, seed: int, settings: EvaluateSettings
) -> Predictor:
    require_both_classes(data.y)
    with _blamed(name, "while fitting"):
        estimator = _fresh(template.value, seed)
        frame = partial(training_frame, columns=data.columns, estimator=estimator)
        estimator.fit(frame(data.x), data.y.astype(np.int64))
    return Predictor(partial(_probabilities, estimator, name, frame))


def _score_only(
    fitted: Portable, name: str, data: TrainingData, seed: int, settings: EvaluateSettings
) -> Predictor:
    frame = expected_frame(fitted.value, name, data.columns)
    _case_column(fitted.value, name)
    return Predictor(partial(_probabilities, fitted.value, name, frame))


def _probabilities(estimator: Any, name: str, frame: Callable[[Floats], Any], x: Floats) -> Floats:
    if not len(x):
        return np.empty(0)
    with _blamed(name, "while predicting"):
        given = np.asarray(estimator.predict_proba(frame(x)), dtype=np.float64)
    if given.shape == (len(x), 2):
        given = given[:, _case_column(estimator, name)]
    elif given.shape not in ((len(x),), (len(x), 1)):
        raise EhrlakeError(
            f"{name} gave probabilities of shape {given.shape} for {len(x)} rows. "
            "ehrlake needs one row each, for two classes."
        )
    if not ((given >= 0) & (given <= 1)).all():
        raise EhrlakeError(f"{name} gave values that are null or outside 0 to 1 as probabilities.")
    return given.ravel()


def _case_column(estimator: Any, name: str) -> int:
    classes = np.asarray(getattr(estimator, "classes_", (0, 1))).tolist()
    if classes in ([0, 1], [-1, 1], ["0", "1"]):
        return 1
    if classes == [1, 0]:
        return 0
    raise EhrlakeError(
        f"{name} was fitted on the classes {classes[:5]}, so which one is the outcome is unknown. "
        "Fit it on labels 0 and 1."
    )


def _is_maker(obj: Any) -> bool:
    methods = ("fit", "predict_proba", "transform")
    return inspect.isclass(obj) or (callable(obj) and not any(hasattr(obj, m) for m in methods))


def _parameters(estimator: Any) -> dict[str, Any]:
    return dict(estimator.get_params()) if hasattr(estimator, "get_params") else {}


def _fresh(estimator: Any, seed: int) -> Any:
    """An unfitted copy. Seeds that the user left open are set, and so is the number of threads."""
    from sklearn.base import clone

    copy = clone(estimator, safe=False)
    parameters = _parameters(copy)
    for key, value in parameters.items():
        owner, _, setting = key.rpartition("__")
        if setting == "random_state" and value is None:
            copy.set_params(**{key: seed})
        # scikit-learn takes None for one thread; LightGBM and XGBoost take it for every core.
        elif setting == "n_jobs" and value is None and not _is_stock(parameters.get(owner, copy)):
            copy.set_params(**{key: 1})
    return copy


def _is_stock(estimator: Any) -> bool:
    return type(estimator).__module__.startswith("sklearn.")


def _takes_nulls(estimator: Any) -> bool:
    """False only where scikit-learn's own parts say so. Any other model is given the chance."""
    from sklearn.preprocessing import FunctionTransformer
    from sklearn.utils import get_tags

    nested = [part for part in _parameters(estimator).values() if hasattr(part, "fit")]
    return any(
        not _is_stock(part)
        or hasattr(part, "missing_values")
        or isinstance(part, FunctionTransformer)
        or (hasattr(part, "predict") and get_tags(part).input_tags.allow_nan)
        for part in (estimator, *nested)
    )


@contextmanager
def _blamed(name: str, when: str) -> Iterator[None]:
    try:
        yield
    except EhrlakeError:
        raise
    except (Exception, SystemExit) as error:
        raise EhrlakeError(f"{name} failed {when}, with {described(error)}.") from error
