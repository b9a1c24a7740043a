"""A study's settings with every default filled in and checked against the cohort."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, get_args

from ehrlake.cohort import Cohort
from ehrlake.errors import EhrlakeError, unknown
from ehrlake.experiment.methods import (
    AUTO,
    IMPUTER_NAMES,
    MODEL_NAMES,
    PDPS,
    OwnMethods,
    check_names,
)
from ehrlake.experiment.runs import NONE
from ehrlake.impute import IMPUTERS
from ehrlake.missingness import CELL_MECHANISMS, MECHANISMS
from ehrlake.missingness.mechanisms import RATES
from ehrlake.models import MODELS, Model
from ehrlake.study import EvaluateSettings, SimulateSettings, Study
from ehrlake.study.settings import Scenario


class Sweep(NamedTuple):
    """The rates above 0 at which a mechanism runs, and whom it degrades."""

    rates: tuple[float, ...]
    scenarios: tuple[str, ...]


@dataclass(frozen=True)
class Plan:
    """Everything that tasks need to know, apart from the records."""

    cohort: str
    study: Study
    own: OwnMethods
    models: tuple[str, ...]
    imputers: tuple[str, ...]
    oversampling: tuple[bool, ...]
    grid: dict[str, Sweep]
    withheld: dict[str, tuple[str, ...]]

    @property
    def on_features(self) -> bool:
        """Whether a person is represented by features, and not by an embedding."""
        return self.study.evaluate.representation == "features"

    @property
    def gaps(self) -> list[str]:
        """The mechanisms that thin two groups at different rates."""
        return [name for name in self.grid if name in MECHANISMS and MECHANISMS[name].is_gap]

    @property
    def fitted_imputers(self) -> tuple[str, ...]:
        """Those to report, and the candidates of `auto`."""
        needed = (imputer for model in self.models for imputer in self.imputers_of(model))
        return tuple(dict.fromkeys(needed))

    def imputers_of(self, model: str) -> tuple[str, ...]:
        """The imputers that a model is fitted with."""
        if not self.validates_imputers(model):
            return self.imputers
        others = (name for name in self.imputers if name != AUTO)
        return tuple(dict.fromkeys((*others, NONE, *IMPUTERS)))

    def validates_imputers(self, model: str) -> bool:
        """Whether `auto` is ours to choose for this model."""
        chooses = model != PDPS and self.model(model).chooses_imputer
        return AUTO in self.imputers and not chooses

    def model(self, name: str) -> Model:
        return self.own.models.get(name) or MODELS[name]


def make_plan(cohort: Cohort, own: OwnMethods) -> Plan:
    """The plan for the cohort's study. What cannot work is refused here, before any long work."""
    settings, simulate = cohort.study.evaluate, cohort.study.simulate
    on_features = settings.representation == "features"
    models = _distinct(settings.models or (("boosting",) if on_features else ("network", "lasso")))
    check_names("model", models, (*MODEL_NAMES, *own.models))
    check_names("imputer", settings.imputers or (), (*IMPUTER_NAMES, *own.imputers))
    _check_combination(cohort, models)
    fitted = [name for name in models if name in own.fitted]
    if fitted:
        _check_fitted(fitted[0], settings)

    only_scored = len(fitted) == len(models)
    twelve_runs = on_features and not (simulate.mechanisms or settings.withhold or only_scored)
    imputers = settings.imputers or (IMPUTER_NAMES if twelve_runs else (NONE, "median"))
    imputers = _distinct(imputers) if on_features else (NONE,)
    oversample = settings.oversample or ("both" if twelve_runs else "no")
    if settings.imputations > 1 and not {"ridge", AUTO} & set(imputers):
        raise EhrlakeError("Only ridge draws several imputations. Add --imputer ridge.")
    resolved = {"models": models, "imputers": imputers, "oversample": oversample}
    plan = Plan(
        cohort=cohort.name,
        study=cohort.study.model_copy(update={"evaluate": settings.model_copy(update=resolved)}),
        own=own,
        models=models,
        imputers=imputers,
        oversampling={"no": (False,), "yes": (True,), "both": (False, True)}[oversample],
        grid={
            name: _sweep(name, simulate, cohort.is_table, bool(fitted), only_scored)
            for name in simulate.mechanisms
        },
        withheld=_withheld(cohort) if settings.withhold else {},
    )
    if on_features and imputers == (NONE,) and not any(plan.model(m).takes_nulls for m in models):
        raise EhrlakeError(f"{models[0]} cannot take nulls. Add an imputer, such as median.")
    return plan


def group_parts(groups: Sequence[str]) -> list[str]:
    """The columns that these groups and intersections name."""
    return [part.strip() for group in groups for part in group.split("*")]


def _check_fitted(name: str, settings: EvaluateSettings) -> None:
    if settings.folds:
        raise EhrlakeError(
            f"{name} came fitted, and folds would score it on the training persons too. "
            "Leave out --folds, or add --refit."
        )
    if settings.representation != "features":
        raise EhrlakeError(
            f"{name} came fitted, and cannot know the dimensions of an embedding that is learnt "
            "anew for each training set. Add --representation features, or --refit."
        )


def _check_combination(cohort: Cohort, models: Sequence[str]) -> None:
    settings, simulate = cohort.study.evaluate, cohort.study.simulate
    if settings.representation == "features":
        if PDPS in models:
            raise EhrlakeError("pdps needs an embedding. Add --representation word2vec or counts.")
        if not cohort.columns:
            raise EhrlakeError(f"{cohort.name} has no features. List some under [features].")
    elif settings.withhold or set(settings.imputers or ()) - {NONE}:
        raise EhrlakeError(
            f"{'--withhold' if settings.withhold else '--imputer'} applies to features, and the "
            f"representation is {settings.representation}. Add --representation features."
        )
    if simulate.repairs and not simulate.mechanisms:
        raise EhrlakeError("A repair needs a mechanism to repair. Add --mechanism.")
    if "auto-sklearn" in models:
        from ehrlake.models.auto_sklearn import require_set_up

        require_set_up()


def _sweep(
    name: str, simulate: SimulateSettings, is_table: bool, any_scored: bool, only_scored: bool
) -> Sweep:
    known = CELL_MECHANISMS if is_table else MECHANISMS
    if name not in known:
        raise unknown("mechanism for a table" if is_table else "mechanism", name, known)
    is_gap = not is_table and MECHANISMS[name].is_gap
    rates = set(simulate.rates or (RATES if is_table else MECHANISMS[name].default_rates))
    if is_gap:
        rates.add(simulate.rich_rate)
    scenarios: set[str] = set(simulate.scenarios or ())
    if not scenarios and not only_scored:
        scenarios = {"both"} if is_gap else {"train", "both"}
    if "shift" in scenarios:
        scenarios = set(get_args(Scenario))
    if simulate.repairs and rates == {0}:
        raise EhrlakeError("A repair needs something to repair. Add a --rate above 0.")
    if simulate.repairs or (any_scored and not simulate.scenarios):
        scenarios.add("test")
    if only_scored and scenarios != {"test"}:
        raise EhrlakeError(
            "A fitted model is only scored, so its training records cannot be degraded. "
            "Use --scenario test, or --refit."
        )
    return Sweep(tuple(sorted(float(rate) for rate in rates - {0})), tuple(sorted(scenarios)))


def _withheld(cohort: Cohort) -> dict[str, tuple[str, ...]]:
    """Each test, and each panel of several, with the features that go with it."""
    tests = [
        column
        for column in cohort.columns
        if (cohort.is_table or column.kind == "measurement") and not column.empty
    ]
    if not tests:
        raise EhrlakeError(f"{cohort.name} has no measurement to withhold. List some as features.")
    panels: dict[str, Sequence[str]] = {
        panel: [column.feature for column in tests if column.panel == panel]
        for panel in _distinct([column.panel for column in tests if column.panel])
    }
    features = {column.feature for column in cohort.columns}
    for panel, members in cohort.study.evaluate.panels.items():
        if absent := set(members) - features:
            raise unknown(f"feature in the panel {panel!r}:", min(absent), sorted(features))
        panels[panel] = members
    withheld = {column.feature: (column.feature,) for column in tests}
    return withheld | {
        f"{panel} (panel)" if panel in withheld else panel: _distinct(members)
        for panel, members in panels.items()
        if len(set(members)) > 1
    }


def _distinct(values: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(values))
