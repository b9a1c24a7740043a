"""Both papers' studies as one would script them, on the cohorts that ehrlake extracted."""

import numpy as np
import pandas as pd

from tests.benchmarks.clock import clock
from tests.benchmarks.theirs.kernels import iterative_imputer, metric_frame

_RIDGE_ROUNDS_TIMED = 3


def imputation_study(cohort):
    """Each run's test AUROC. `auto` is one of the other runs, so it needs no fit."""
    from imblearn.over_sampling import RandomOverSampler
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.impute import SimpleImputer
    from sklearn.metrics import roc_auc_score
    from sklearn.preprocessing import FunctionTransformer

    with clock():
        persons = pd.read_parquet(f"{cohort}/persons.parquet")
        features = pd.read_parquet(f"{cohort}/features.parquet").set_index("person_id")
        x = features.loc[persons.person_id].to_numpy(float, na_value=np.nan)
        y, train = persons.label.to_numpy(), (persons.split == "train").to_numpy()
    imputers = {
        "none": FunctionTransformer(),
        "constant": SimpleImputer(strategy="constant", fill_value=-1),
        "mean": SimpleImputer(),
        "median": SimpleImputer(strategy="median"),
        "ridge": iterative_imputer(_RIDGE_ROUNDS_TIMED),
    }
    aurocs = {}
    for name, imputer in imputers.items():
        with clock(15 / _RIDGE_ROUNDS_TIMED if name == "ridge" else 1):
            trained, tested = imputer.fit_transform(x[train]), imputer.transform(x[~train])
        for oversampled in (False, True):
            with clock():
                rows = np.arange(len(trained))[:, None]
                if oversampled:
                    rows, _ = RandomOverSampler(random_state=0).fit_resample(rows, y[train])
                model = HistGradientBoostingClassifier(early_stopping=True, random_state=0)
                model.fit(trained[rows.ravel()], y[train][rows.ravel()])
                probability = model.predict_proba(tested)[:, 1]
            aurocs[f"{name} {oversampled}"] = roc_auc_score(y[~train], probability)
    persons[~train].assign(
        probability=probability, n_missing=np.isnan(x[~train]).sum(axis=1)
    ).to_parquet("scored.parquet")
    return aurocs


def imputation_intervals():
    """The intervals of one run by each of five groupings, twelve times over."""
    test = pd.read_parquet("scored.parquet")
    bands = np.digitize(test.age, [40, 55, 65, 80])
    quintiles = pd.qcut(test.n_missing, 5, labels=False, duplicates="drop")
    for group in (test.sex, test.race, test.insurance, bands, quintiles):
        metric_frame(test.label, test.probability, np.asarray(group), resamples=10, times=12)


def simulation_grid(cohort, cells, times):
    """The mean AUROC of some cells, for each of which word2vec and the network are fitted anew.

    The events that stay are given, so removal and the graph cost nothing here.
    """
    from gensim.models import Word2Vec
    from joblib import cpu_count
    from sklearn.metrics import roc_auc_score
    from sklearn.neural_network import MLPRegressor

    persons = pd.read_parquet(f"{cohort}/persons.parquet").set_index("person_id")
    train, test = (persons.label[persons.split == split] for split in ("train", "test"))
    aurocs = []
    for training, testing in cells:
        with clock(times):
            histories = _histories(training, train.index)
            model = Word2Vec(histories, sg=1, window=10, min_count=1, workers=cpu_count())
            network = MLPRegressor(
                hidden_layer_sizes=(55, 20), max_iter=70, n_iter_no_change=70, random_state=0
            )
            network.fit(_vectors(model.wv, histories), train)
            scores = network.predict(_vectors(model.wv, _histories(testing, test.index)))
            aurocs.append(roc_auc_score(test, scores))
    return float(np.mean(aurocs))


def _histories(cohort, ids):
    events = pd.read_parquet(f"{cohort}/events.parquet", columns=["person_id", "token"]).dropna()
    tokens = events.token.astype(object).groupby(events.person_id).agg(list)
    return [tokens.get(person, []) for person in ids]


def _vectors(words, histories):
    rows = np.zeros((len(histories), words.vector_size))
    for row, history in zip(rows, histories, strict=True):
        if known := [token for token in history if token in words]:
            weights = np.exp(5 * (np.arange(len(known)) - len(known) + 1) / len(known))
            row[:] = weights @ words[known] / weights.sum()
    return rows
