"""How much missing health records hurt a prediction model, whom they hurt, and what repairs it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from ehrlake import impute as impute
    from ehrlake.api.cohorts import export as export
    from ehrlake.api.cohorts import extract as extract
    from ehrlake.api.cohorts import graph as graph
    from ehrlake.api.cohorts import inject as inject
    from ehrlake.api.cohorts import related as related
    from ehrlake.api.cohorts import underlying_candidates as underlying_candidates
    from ehrlake.api.demo import demo as demo
    from ehrlake.api.evaluation import evaluate as evaluate
    from ehrlake.api.lakes import concepts as concepts
    from ehrlake.api.lakes import ingest as ingest
    from ehrlake.api.lakes import profile as profile
    from ehrlake.api.lakes import synth as synth
    from ehrlake.api.results import Results as Results
    from ehrlake.cohort import Cohort as Cohort
    from ehrlake.cohort import read_cohort as read_cohort
    from ehrlake.errors import EhrlakeError as EhrlakeError
    from ehrlake.lake import Lake as Lake

# Names load on first use, so that `ehrlake --help` imports none of the large libraries.
_NAMES = {
    "api.cohorts": ("export", "extract", "graph", "inject", "related", "underlying_candidates"),
    "api.demo": ("demo",),
    "api.evaluation": ("evaluate",),
    "api.lakes": ("concepts", "ingest", "profile", "synth"),
    "api.results": ("Results",),
    "cohort": ("Cohort", "read_cohort"),
    "errors": ("EhrlakeError",),
    "lake": ("Lake",),
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}


def __getattr__(name: str) -> Any:
    if name == "impute":
        return import_module("ehrlake.impute")
    if name not in _MODULES:
        raise AttributeError(f"module 'ehrlake' has no attribute {name!r}")
    return getattr(import_module(f"ehrlake.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*_MODULES, "impute", "__version__"]
