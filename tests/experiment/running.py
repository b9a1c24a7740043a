"""Evaluations without their analysis and report, and a table with a known truth."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from ehrlake.api.settings import overridden
from ehrlake.cohort import table_cohort
from ehrlake.experiment.evaluation import checked, run
from ehrlake.experiment.methods import own_methods
from ehrlake.experiment.runner import Runner
from ehrlake.experiment.store import Store


def made_table(rows=600, seed=0):
    """`signal` alone bears on the label; `echo` is a noisy copy of `noise`."""
    random = np.random.default_rng(seed)
    signal, noise = random.normal(size=(2, rows))
    echo = noise + 0.2 * random.normal(size=rows)
    return pa.table(
        {
            "id": np.arange(rows),
            "signal": pa.array(signal, mask=random.random(rows) < 0.1),
            "noise": pa.array(noise, mask=random.random(rows) < 0.2),
            "echo": echo,
            "site": random.choice(["north", "south"], rows),
            "y": (random.random(rows) < 1 / (1 + np.exp(1.5 - 2 * signal))).astype(int),
        }
    )


def table(source=None):
    source = made_table() if source is None else source
    return table_cohort(source, name="made", label="y", id="id", groups=["site"])


def evaluation(cohort, **settings):
    models, imputers, own = own_methods(settings.get("models", ()), settings.get("imputers", ()))
    settings |= {key: names for key, names in (("models", models), ("imputers", imputers)) if names}
    graph = settings.pop("graph", None)
    return checked(replace(cohort, study=overridden(cohort.study, settings)), own, graph)


def evaluated(cohort, *, runner=None, folder=None, **settings):
    with tempfile.TemporaryDirectory() as scratch:
        folder = folder or Path(scratch)
        store = Store(folder / "kept", folder / "earlier", Path(scratch) / "published")
        return run(evaluation(cohort, **settings), runner or Runner(1), store)


def probabilities(result):
    return {run.key: run.probability.tolist() for run in result.runs if run.status == "fitted"}


def only(result, **wanted):
    (found,) = [run for run in result.runs if wanted.items() <= run.key._asdict().items()]
    return found
