"""Each paper's whole study on synthetic records. ehrlake's time includes its report."""

import sys
from dataclasses import replace

import ehrlake
from tests.benchmarks.comparison import agree, compared
from tests.benchmarks.measuring import EHRLAKE, command, function
from tests.benchmarks.theirs import studies as theirs

_REPLICATES = 4
_CELLS = 3 * 5 * 2  # Mechanisms, rates and scenarios.
_RATES = (0, 0.2, 0.4, 0.6, 0.75)


def imputation_study(folder, scale):
    persons = round(162_453 * scale)
    cohort = _cohort(folder, persons, "diabetes-detection")
    ours, aurocs = _evaluate(folder, cohort)
    other = function(theirs.imputation_study, cohort, folder=folder)
    found = {f"{run.imputer} {run.oversampled}": run.value for run in aurocs.itertuples()}
    agree("AUROC", [found[run] for run in other.answer], list(other.answer.values()), within=0.01)
    work = f"The twelve-run study with intervals, {persons:,} persons"
    intervals = function(theirs.imputation_intervals, folder=folder)
    whole = replace(other, seconds=other.seconds + intervals.seconds)
    return [
        compared(work, ours, "pandas, scikit-learn and Fairlearn", whole, 20),
        compared(work, ours, "The same, with no intervals", other),
    ]


def simulation_grid(folder, scale):
    persons = round(20_000 * scale)
    cohort = _cohort(folder, persons, "next-heart-failure")
    cells = []
    for rate in _RATES:
        ehrlake.inject(folder / cohort, folder / f"mar-{rate}", mechanism="mar", rate=rate)
        cells.append((f"mar-{rate}", cohort))
    times = _REPLICATES * _CELLS / len(cells)
    other = function(theirs.simulation_grid, cohort, cells, times, folder=folder)
    means = {}
    for representation, target in (("word2vec", 2), ("counts", 20)):
        options = ("--representation", representation, "--replicates", _REPLICATES)
        ours, aurocs = _evaluate(folder, cohort, "--model", "network", *options)
        means[representation] = aurocs.value.mean()
        alike = aurocs.query("mechanism in ('none', 'mar') and test_rate == 0").value.mean()
        # The loop's network overfits a little, so ours may be higher by more than it may be lower.
        agree("AUROC", alike, other.answer + 0.01, within=0.02)
        work = f"One disease's grid by `{representation}`, {persons:,} persons"
        yield compared(work, ours, "word2vec and the network for each cell", other, target)
        print(f"AUROC under mar: {alike:.3f}, beside {other.answer:.3f}", file=sys.stderr)
    print("Mean AUROC:", *(f"{name} {mean:.3f}" for name, mean in means.items()), file=sys.stderr)
    agree("AUROC by each representation", *means.values(), within=0.01)


def _cohort(folder, persons, study):
    ehrlake.ingest(ehrlake.synth(folder / "records", persons), folder / "synthetic", replace=True)
    ehrlake.extract(folder / "synthetic", study, folder / study)
    return study


def _evaluate(folder, cohort, *options):
    words = (EHRLAKE, "evaluate", cohort, *options, "-o", "results")
    measured = command(*words, folder=folder, fresh=["results"])
    metrics = ehrlake.Results(folder / "results").metrics.to_pandas()
    return measured, metrics.query("metric == 'auroc' and group_by == 'all'")
