"""auto-sklearn's side of the bridge. Runs on Python 3.9, in a folder that holds its files.

    python worker.py prime|fit|predict

It cannot import ehrlake. auto-sklearn's own processes import this file again, so whatever they
must see is done on import.
"""

import json
import os
import pickle
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from autosklearn.classification import AutoSklearnClassifier
from autosklearn.experimental.askl2 import AutoSklearn2Classifier
from autosklearn.metrics import log_loss
from autosklearn.pipeline import constants
from autosklearn.pipeline.components.base import AutoSklearnPreprocessingAlgorithm
from autosklearn.pipeline.components.classification.gradient_boosting import (
    GradientBoostingClassifier,
)
from autosklearn.pipeline.components.classification.mlp import MLPClassifier
from autosklearn.pipeline.components.data_preprocessing import add_preprocessor
from ConfigSpace import ConfigurationSpace  # type: ignore[import-not-found]
from distributed import Client

_REQUEST = json.loads(Path("request.json").read_bytes())
_STRATEGY = "data_preprocessor:feature_type:numerical_transformer:imputation:strategy"


class PassThrough(AutoSklearnPreprocessingAlgorithm):  # type: ignore[misc]
    """Stands in for the data preprocessor, which always imputes."""

    def __init__(self, **settings: Any) -> None:
        self.__dict__ = dict(settings)

    def fit(self, x: Any, y: Any = None) -> "PassThrough":
        return self

    def transform(self, x: Any) -> Any:
        return x

    @staticmethod
    def get_properties(dataset_properties: Any = None) -> dict[str, Any]:
        tasks = ("regression", "classification", "multiclass", "multilabel", "multioutput")
        return {
            **{f"handles_{task}": True for task in tasks},
            "shortname": "PassThrough",
            "name": "PassThrough",
            "is_deterministic": True,
            "input": (constants.DENSE, constants.UNSIGNED_DATA),
            "output": (constants.INPUT,),
        }

    @staticmethod
    def get_hyperparameter_search_space(
        feat_type: Any = None, dataset_properties: Any = None
    ) -> Any:
        return ConfigurationSpace()


class OnOurSplit(AutoSklearnClassifier):  # type: ignore[misc]
    """Validates on the rows after `fitted_rows`, in place of a random split of all rows."""

    def fit(self, X: Any, y: Any, **options: Any) -> Any:
        self.resampling_strategy = "holdout-iterative-fit"
        share = (_REQUEST["fitted_rows"] + 0.5) / len(y)  # It rounds the row count down.
        self.resampling_strategy_arguments = {"train_size": share, "shuffle": False}
        return super().fit(X, y, **options)


class SecondOnOurSplit(AutoSklearn2Classifier, OnOurSplit):  # type: ignore[misc]
    """Auto-sklearn 2.0 picks its policy and portfolio, then hands over to `OnOurSplit.fit`."""


def _stop_on_training_loss(component: Any, setting: str) -> None:
    """Keep a component from splitting the rows at random, which would part a person's copies."""
    iterative_fit = component.iterative_fit

    def without_split(self: Any, *arguments: Any, **options: Any) -> Any:
        if getattr(self, setting) == "valid":
            setattr(self, setting, "train")
        return iterative_fit(self, *arguments, **options)

    component.iterative_fit = without_split


if _REQUEST.get("keep_nulls"):
    add_preprocessor(PassThrough)
if _REQUEST.get("has_copies"):
    _stop_on_training_loss(GradientBoostingClassifier, "early_stop")
    _stop_on_training_loss(MLPClassifier, "early_stopping")


def _read(name: str) -> Any:
    table = pa.ipc.open_file(name).read_all()
    return np.column_stack([column.to_numpy() for column in table.columns])


def _client(jobs: int) -> Any:
    if jobs == 1:
        return None  # auto-sklearn then works without a scheduler.
    return Client(
        n_workers=jobs,
        threads_per_worker=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        memory_limit=0,
    )


def _searcher() -> Any:
    seconds, jobs = _REQUEST["seconds"], _REQUEST["jobs"]
    options = {
        "time_left_for_this_task": seconds,
        "per_run_time_limit": max(seconds * min(jobs, 3) // 10, 10),
        "metric": log_loss,
        "seed": _REQUEST["seed"],
        "n_jobs": jobs,
        "dask_client": _client(jobs),
        "memory_limit": _REQUEST["memory_mb"],
        "tmp_folder": str(Path("search").absolute()),
        # Compressing draws a subsample, after which the validation rows would not be the last.
        "dataset_compression": False,
    }
    if _REQUEST["keep_nulls"]:
        only = {
            "data_preprocessor": [PassThrough.__name__],
            "feature_preprocessor": ["no_preprocessing"],
            "classifier": ["gradient_boosting"],
        }
        return OnOurSplit(include=only, initial_configurations_via_metalearning=0, **options)
    searcher = SecondOnOurSplit(**options)
    searcher.strategies = [re.sub(r"\d+CV", "holdout", name) for name in searcher.strategies]
    return searcher


def prime() -> dict[str, Any]:
    """Train and cache the selector of policies."""
    AutoSklearn2Classifier(metric=log_loss)
    return {}


def fit() -> dict[str, Any]:
    """Search, and save the ensemble's weights and pipelines."""
    searcher = _searcher()
    searcher.fit(_read("x.arrow"), _read("y.arrow").ravel().astype(np.int64))
    ensemble = searcher.get_models_with_weights()
    Path("ensemble").write_bytes(pickle.dumps(ensemble))
    members = [(weight, model) for weight, model in ensemble if hasattr(model, "steps")]
    imputers: Any = Counter()
    for weight, model in members:
        imputers[model.config.get_dictionary().get(_STRATEGY)] += weight
    runs = searcher.automl_.runhistory_.data.values()
    return {
        "members": len(members),
        "imputer": max(imputers, key=imputers.get, default=None),
        "outcomes": Counter(run.status.name.lower() for run in runs),
    }


def predict() -> dict[str, Any]:
    """Save the ensemble's probabilities."""
    x = _read("x.arrow")
    weights, models = zip(*pickle.loads(Path("ensemble").read_bytes()))  # noqa: B905
    each = [model.predict_proba(x.copy())[:, 1] for model in models]
    table = pa.table({"probability": np.average(each, axis=0, weights=weights).clip(0, 1)})
    with pa.ipc.new_file("probability.arrow", table.schema) as writer:
        writer.write_table(table)
    return {}


if __name__ == "__main__":
    job = {"prime": prime, "fit": fit, "predict": predict}[sys.argv[1]]
    try:
        Path("answer.json").write_text(json.dumps(job()), encoding="utf-8")
        status = 0
    except Exception:
        sys.excepthook(*sys.exc_info())
        status = 1
    # A normal exit would wait for auto-sklearn's helper processes, which may never end.
    sys.stderr.flush()
    os._exit(status)
