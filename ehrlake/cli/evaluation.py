"""The commands that fit models and report."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import ehrlake
from ehrlake.cli import options as shared
from ehrlake.cli.options import option
from ehrlake.cli.rendering import say
from ehrlake.errors import EhrlakeError

if TYPE_CHECKING:
    from ehrlake.api.results import Results

TABLE, FITTING, REMOVAL = "A plain table", "Fitting", "Removing data"
REPORTING, RUNNING = "Reporting", "Running"
Text = str | None
Texts = list[str] | None
Count = int | None


def demo(
    folder: Annotated[Path, typer.Argument(help="The folder to write.")] = Path("ehrlake-demo"),
) -> None:
    """Run both studies on synthetic records, to see what ehrlake does."""
    _conclude(ehrlake.demo(folder))


# fmt: off
def evaluate(
    context: typer.Context,
    data: Annotated[list[Path], typer.Argument(
        metavar="COHORT...|TABLE", help="Folders from `extract`, or one table with --label.")],
    out: shared.OutFolder,
    label: Annotated[Text, option(help="The outcome's column.", panel=TABLE)] = None,
    positive: Annotated[Text, option(help="The label's value for a case.", panel=TABLE)] = None,
    id: Annotated[Text, option(help="The column of person ids.", panel=TABLE)] = None,
    drop: Annotated[Texts, option(help="A column to leave out. Repeatable.", panel=TABLE)] = None,
    predictions: Annotated[Text, option(
        help="A column of your own probabilities, to audit without fitting.", panel=TABLE)] = None,
    study: Annotated[Path | None, option(help="A study file of settings.", panel=TABLE)] = None,
    imputers: Annotated[Texts, option(
        "--imputer", panel=FITTING,
        help="none, auto, constant, mean, median, ridge or package.module:name. Repeatable.",
    )] = None,
    models: Annotated[Texts, option(
        "--model", panel=FITTING,
        help="boosting, logistic, forest, auto-sklearn, network, lasso, pdps or "
        "package.module:name. Repeatable.",
    )] = None,
    refit: Annotated[bool, option(
        "--refit", help="Fit your model anew, though it is fitted.", panel=FITTING)] = False,
    oversample: Annotated[Literal["no", "yes", "both"] | None, option(
        help="Even out the training classes.", panel=FITTING)] = None,
    representation: Annotated[Literal["features", "word2vec", "counts"] | None, option(
        help="What stands for a person.", panel=FITTING)] = None,
    imputations: Annotated[Count, option(help="Posterior draws of ridge.", panel=FITTING)] = None,
    folds: Annotated[Count, option(help="Cross-validate in so many folds.", panel=FITTING)] = None,
    auto_sklearn_seconds: Annotated[Count, option(help="For each fit.", panel=FITTING)] = None,
    auto_sklearn_jobs: Annotated[Count, option(help="For each fit.", panel=FITTING)] = None,
    auto_sklearn_memory_mb: Annotated[Count, option(help="For each job.", panel=FITTING)] = None,
    mechanisms: Annotated[Texts, option(
        "--mechanism", panel=REMOVAL,
        help="mcar, mar, mnar, random, graph, gap:insurance, gap:age, gap:race or gap:sex; for a "
        "table mcar, mar, mnar or patterns; none for no removal. Repeatable.",
    )] = None,
    rates: Annotated[list[float] | None, option(
        "--rate", help="The share to remove, from 0 to 1. Repeatable.", panel=REMOVAL)] = None,
    scenarios: Annotated[Texts, option(
        "--scenario", panel=REMOVAL,
        help="Whom to degrade: train, both, test, or shift for every pair of rates. Repeatable.",
    )] = None,
    repairs: Annotated[Texts, option(
        "--repair", help="augment or recalibrate. Repeatable.", panel=REMOVAL)] = None,
    replicates: Annotated[Count, option(help="Repeats of each removal.", panel=REMOVAL)] = None,
    emptied: Annotated[Literal["keep", "drop"] | None, option(
        help="What becomes of persons left with no history.", panel=REMOVAL)] = None,
    withhold: Annotated[bool | None, option(
        "--withhold", help="Rank tests by the loss from withholding each.", panel=REMOVAL)] = None,
    graph: shared.Graph = None,
    groups: Annotated[Texts, option(
        "--group", help="A group column, or an intersection like race*insurance. Repeatable.",
        panel=REPORTING)] = None,
    reference: Annotated[Texts, option(
        help="The group to compare the others with. Repeatable.", metavar="COL=VALUE",
        panel=REPORTING)] = None,
    threshold: Annotated[Text, option(
        help="A probability, or `prevalence`.", panel=REPORTING)] = None,
    bootstrap: Annotated[Count, option(help="Resamples for intervals.", panel=REPORTING)] = None,
    min_cell: Annotated[Count, option(
        help="Hide counts below this; 0 hides nothing.", panel=REPORTING)] = None,
    seed: Annotated[Count, option(help="The same seed, the same results.", panel=RUNNING)] = None,
    jobs: Annotated[Count, option(help="Processes; all cores by default.", panel=RUNNING)] = None,
    scheduler: Annotated[Text, option(
        help="A Dask scheduler to run on.", metavar="ADDRESS", panel=RUNNING)] = None,
    encoding: shared.Encoding = None,
    decimal: shared.Decimal = None,
    sheet: shared.Sheet = None,
) -> None:
    # fmt: on
    """Fit, measure and report on cohorts or a table. Options override the cohort's study."""
    given: dict[str, Any] = {
        name: value for name, value in context.params.items() if value not in (None, (), [])
    }
    if reference:
        given["reference"] = dict(_reference(pair) for pair in reference)
    if mechanisms == ["none"]:
        given["mechanisms"] = []
    _conclude(ehrlake.evaluate(**given))


def setup(
    tool: Annotated[Literal["auto-sklearn"], typer.Argument(help="What to set up.")],
    python: Annotated[Path | None, option(help="A Python 3.9 interpreter.")] = None,
    wheels: Annotated[Path | None, option(help="A folder of wheels, for no network.")] = None,
) -> None:
    """Install auto-sklearn in an environment of its own. Only this command uses the network."""
    from ehrlake.models.auto_sklearn import set_up

    say(f"{tool} is ready in {set_up(python, wheels)}")


def _reference(pair: str) -> tuple[str, str]:
    column, equals, group = pair.partition("=")
    if not equals:
        raise EhrlakeError(f"Write --reference as COL=VALUE, such as sex=female, not {pair!r}.")
    return column.strip(), group.strip()


def _conclude(results: "Results") -> None:
    for finding in results.findings:
        print(textwrap.fill(finding, 100, initial_indent="- ", subsequent_indent="  "))
    say(f"\nOpen {results.report}")
