"""The commands that fit models and report."""

import shutil
import sys
import textwrap
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import ehrlake
from ehrlake.cli import options as shared
from ehrlake.cli.options import FLAG, argument, option
from ehrlake.cli.rendering import say
from ehrlake.errors import EhrlakeError

if TYPE_CHECKING:
    from ehrlake.api.results import Results

Text = str | None
Texts = list[str] | None
Count = int | None

_IMPUTERS = "none, auto, constant, mean, median, ridge or package.module:name. Repeatable."
_MODELS = (
    "boosting, logistic, forest, auto-sklearn, network, lasso, pdps or package.module:name. "
    "Repeatable."
)
_MECHANISMS = (
    "mcar, mar, mnar, random, graph, gap:insurance, gap:age, gap:race or gap:sex; for a table "
    "mcar, mar, mnar or patterns; none for no removal. Repeatable."
)
_SCENARIOS = "Whom to degrade: train, both, test, or shift for every pair of rates. Repeatable."
_REPAIRS = "augment or recalibrate. Repeatable."
_WITHHOLD = "Rank tests by the loss from withholding each."
_GROUPS = "A group column, or an intersection like race*insurance. Repeatable."
_NAME_LISTS = ("imputers", "models", "mechanisms", "scenarios", "repairs")
_WIDEST_TEXT = 100

table = partial(option, panel="A plain table")
fitting = partial(option, panel="Fitting")
removal = partial(option, panel="Removing data")
reporting = partial(option, panel="Reporting")
running = partial(option, panel="Running")


def demo(
    folder: Annotated[Path, argument("DIR", "The folder to write.")] = Path("ehrlake-demo"),
) -> None:
    """Run both studies on synthetic records, to see what ehrlake does."""
    _conclude(ehrlake.demo(folder))


def evaluate(
    context: typer.Context,
    data: Annotated[
        list[Path],
        argument("COHORT|TABLE", "Folders from `extract`, or one table with --label."),
    ],
    out: shared.OutFolder,
    label: Annotated[Text, table("COL", "The outcome's column.")] = None,
    positive: Annotated[Text, table("VALUE", "The label's value for a case.")] = None,
    id: Annotated[Text, table("COL", "The column of person ids.")] = None,
    drop: Annotated[Texts, table("COL", "A column to leave out. Repeatable.")] = None,
    predictions: Annotated[Text, table("COL", "Your own probabilities, to audit.")] = None,
    study: Annotated[Path | None, table("FILE", "A study file of settings.")] = None,
    imputers: Annotated[Texts, fitting("NAME", _IMPUTERS, "--imputer")] = None,
    models: Annotated[Texts, fitting("NAME", _MODELS, "--model")] = None,
    refit: Annotated[bool, fitting(FLAG, "Fit your fitted model anew.", "--refit")] = False,
    oversample: Annotated[Text, fitting("WHEN", "Even out the classes: no, yes or both.")] = None,
    representation: Annotated[Text, fitting("NAME", "features, word2vec or counts.")] = None,
    imputations: Annotated[Count, fitting("M", "Posterior draws of ridge.")] = None,
    folds: Annotated[Count, fitting("K", "Cross-validate in so many folds.")] = None,
    auto_sklearn_seconds: Annotated[Count, fitting("N", "For each fit.")] = None,
    auto_sklearn_jobs: Annotated[Count, fitting("N", "For each fit.")] = None,
    auto_sklearn_memory_mb: Annotated[Count, fitting("N", "For each job.")] = None,
    mechanisms: Annotated[Texts, removal("NAME", _MECHANISMS, "--mechanism")] = None,
    rates: Annotated[Texts, removal("P", "The share to remove. Repeatable.", "--rate")] = None,
    scenarios: Annotated[Texts, removal("WHO", _SCENARIOS, "--scenario")] = None,
    repairs: Annotated[Texts, removal("NAME", _REPAIRS, "--repair")] = None,
    replicates: Annotated[Count, removal("N", "Repeats of each removal.")] = None,
    emptied: Annotated[Text, removal("keep|drop", "Persons left with no history.")] = None,
    withhold: Annotated[bool | None, removal(FLAG, _WITHHOLD, "--withhold")] = None,
    graph: shared.Graph = None,
    groups: Annotated[Texts, reporting("COL", _GROUPS, "--group")] = None,
    reference: Annotated[Texts, reporting("COL=VALUE", "A reference group. Repeatable.")] = None,
    threshold: Annotated[Text, reporting("P", "A probability, or `prevalence`.")] = None,
    bootstrap: Annotated[Count, reporting("N", "Resamples for intervals.")] = None,
    min_cell: Annotated[Count, reporting("N", "Hide counts below this; 0 hides nothing.")] = None,
    seed: Annotated[Count, running("N", "The same seed gives the same results.")] = None,
    jobs: Annotated[Count, running("N", "Processes; by default, as many as fit.")] = None,
    scheduler: Annotated[Text, running("ADDRESS", "A Dask scheduler to run on.")] = None,
    encoding: shared.Encoding = None,
    decimal: shared.Decimal = None,
    sheet: shared.Sheet = None,
) -> None:
    """Fit, measure and report on cohorts or a table. Options override the cohort's study."""
    given: dict[str, Any] = {
        name: value for name, value in context.params.items() if value not in (None, (), [])
    }
    for name in given.keys() & _NAME_LISTS:
        given[name] = _split(given[name])
    if rates:
        # Without a point, the comma of 0,1 may be a decimal one. That is refused as no number.
        given["rates"] = [
            rate for each in rates for rate in (_split([each]) if "." in each else [each])
        ]
    if reference:
        given["reference"] = dict(_reference(pair) for pair in reference)
    try:
        with redirect_stdout(sys.stderr):  # What a model prints is progress, not data.
            results = ehrlake.evaluate(**given)
    except KeyboardInterrupt:
        has_own_code = any(":" in name for name in [*(models or ()), *(imputers or ())])
        if not has_own_code:
            say("Stopped. Finished tasks are kept, and the same command goes on from them.")
        raise
    _conclude(results)


def setup(
    tool: Annotated[Literal["auto-sklearn"], argument("auto-sklearn", "What to set up.")],
    python: Annotated[Path | None, option("FILE", "A Python 3.9 interpreter.")] = None,
    wheels: Annotated[Path | None, option("DIR", "A folder of wheels, for no network.")] = None,
) -> None:
    """Install auto-sklearn in an environment of its own. Only this command uses the network."""
    from ehrlake.models.auto_sklearn import set_up

    python, wheels = (path and path.expanduser() for path in (python, wheels))
    say(f"{tool} is ready in {set_up(python, wheels)}")


def _split(values: list[str]) -> list[str]:
    """`--imputer mean,median` is `--imputer mean --imputer median`."""
    return [part.strip() for value in values for part in value.split(",")]


def _reference(pair: str) -> tuple[str, str]:
    column, equals, group = pair.partition("=")
    if not equals:
        raise EhrlakeError(f"Write --reference as COL=VALUE, such as sex=female, not {pair!r}.")
    return column.strip(), group.strip()


def _conclude(results: "Results") -> None:
    width = min(shutil.get_terminal_size((_WIDEST_TEXT, 0)).columns, _WIDEST_TEXT)
    for finding in results.findings:
        print(textwrap.fill(finding, width, initial_indent="- ", subsequent_indent="  "))
    say(f"\nThe evidence, and what to keep in mind: {results.report}")
