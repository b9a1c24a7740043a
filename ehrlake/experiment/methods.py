"""The names of models and imputers, and the user's own objects under names of theirs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ehrlake.errors import EhrlakeError, unknown
from ehrlake.experiment.runs import NONE
from ehrlake.impute import IMPUTERS
from ehrlake.models import MODELS, Model, instance, is_fitted, load_object, own_imputer, own_model

AUTO = "auto"
PDPS = "pdps"
MODEL_NAMES = (*MODELS, PDPS)
IMPUTER_NAMES = (NONE, AUTO, *IMPUTERS)


@dataclass(frozen=True)
class OwnMethods:
    """What the caller brought. Only an option or an argument gets here, never a study file."""

    models: dict[str, Model] = field(default_factory=dict)
    imputers: dict[str, Callable[[], Any]] = field(default_factory=dict)
    fitted: frozenset[str] = frozenset()
    """The models that came fitted, and are only scored."""


def own_methods(
    models: Sequence[Any], imputers: Sequence[Any], *, refit: bool = False
) -> tuple[list[str], list[str], OwnMethods]:
    """The names of these models and imputers, and those among them that are the caller's own."""
    model_names, model_objects = _named(models, MODEL_NAMES)
    imputer_names, imputer_objects = _named(imputers, IMPUTER_NAMES)
    made = {name: instance(each, name) for name, each in model_objects.items()}
    for name, each in made.items():
        _require_parameters(each, name)
    fitted = frozenset(name for name, each in made.items() if is_fitted(each) and not refit)
    own = OwnMethods(
        {name: own_model(each, name, fitted=name in fitted) for name, each in made.items()},
        {name: own_imputer(each, name) for name, each in imputer_objects.items()},
        fitted,
    )
    return model_names, imputer_names, own


def check_names(kind: str, names: Iterable[str], known: Sequence[str]) -> None:
    """Refuse a name that stands for nothing."""
    for name in names:
        if name not in known and ":" in name:
            raise EhrlakeError(
                f"The study names the {kind} {name!r}, and a study file never loads code. "
                f"If you trust it, give it as an option: --{kind} {name}"
            )
        if name not in known:
            raise unknown(kind, name, known)


def _require_parameters(estimator: Any, name: str) -> None:
    try:
        getattr(estimator, "get_params", dict)()
    except AttributeError as error:
        raise EhrlakeError(
            f"{name} cannot list its parameters ({error}). As in scikit-learn, its __init__ must "
            "store each argument under the same name."
        ) from None


def _named(given: Sequence[Any], taken: Sequence[str]) -> tuple[list[str], dict[str, Any]]:
    """A name for each of: a name, `module:name`, an object, or a pair of a name and an object."""
    names: list[str] = []
    objects: dict[str, Any] = {}
    for each in given:
        if isinstance(each, str):
            name = each
            if ":" in each:
                objects[name] = load_object(each)
        else:
            stem, each = each if isinstance(each, tuple) else (_name_of(each), each)
            name, number = stem, 1
            while name in (*taken, *names):
                number += 1
                name = f"{stem} {number}"
            objects[name] = each
        names.append(name)
    return list(dict.fromkeys(names)), objects


def _name_of(estimator: Any) -> str:
    return str(getattr(estimator, "__name__", type(estimator).__name__))
