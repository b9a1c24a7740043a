"""Evaluations with a planted truth: predictions are the true risk, blurred by a chosen amount."""

from dataclasses import replace
from itertools import product

import numpy as np
import pyarrow as pa

from ehrlake.cohort import table_cohort
from ehrlake.experiment.analysis import SCHEMAS, Analysis, analyse
from ehrlake.experiment.runs import Evaluated, Key, Run, Tally
from ehrlake.report.disclosure import Rule
from ehrlake.report.disclosure.release import release
from ehrlake.study import Study

RARE = "Sogdian"
LONG = [f"Native Hawaiian or Other Pacific Islander, born abroad, district {i}" for i in range(10)]
BASE = {"model": "boosting", "imputer": "median", "oversampled": False}
RATES = (0.2, 0.6)
HARM = {"mcar": 0.0, "mar": 3.0}


def cohort(size=3000, *, name="made-up", races=("White", "Black", "Asian"), features=6, **settings):
    """A table whose first 13 persons are of the race `RARE`, and 13 more rows have no label."""
    random = np.random.default_rng(0)
    risk = random.normal(-0.6, 1.8, size + 13)
    race = random.choice(races, size + 13).astype(object)
    race[:13] = RARE
    labels = (random.random(size + 13) < 1 / (1 + np.exp(-risk))).astype(float)
    labels[size:] = np.nan
    columns = {"id": np.arange(size + 13), "label": labels, "risk": risk, "race": race}
    columns["sex"] = random.choice(["male", "female"], size + 13)
    names = features if isinstance(features, list) else [f"test {i}" for i in range(features)]
    for feature in names:
        lacks = random.random(size + 13) < np.where(race == races[1], 0.5, 0.3)
        columns[feature] = np.where(lacks, np.nan, random.normal(size=size + 13))
    columns["nearly whole"] = np.where(np.arange(size + 13) % 97 == 50, np.nan, 1.0)
    columns["nearly whole"][13 * 97 :] = 1.0
    columns["nearly empty"] = np.where(np.isnan(columns["nearly whole"]), 1.0, np.nan)
    table = pa.table({key: pa.array(values, from_pandas=True) for key, values in columns.items()})
    simulate = settings.pop("simulate", {})
    study = Study(
        name=name,
        cohort={"test_share": 0.5},
        evaluate={"bootstrap": 100, **settings},
        simulate=simulate,
    )
    return table_cohort(
        table, name=name, label="label", id="id", groups=["sex", "race"], study=study
    )


def evaluated(made, blur, extra=()):
    """`blur` maps each key's fields to the noise on its log odds: a number, or one per test row."""
    scored = np.flatnonzero(made.persons["split"].to_numpy() == "test")
    risk = made.features["risk"].to_numpy()[scored]
    runs = []
    for fields, noise in blur:
        key = Key(made.name, "features", **{**BASE, **fields})
        draws = np.random.default_rng(key.replicate).normal(size=len(scored))
        odds = risk + noise * draws + key.oversampled
        error = 1 + (key.imputer == "none") if key.test_rate else None
        runs.append(Run(key, probability=1 / (1 + np.exp(-odds)), imputation_error=error))
    return Evaluated(made, scored, 0.5, [*runs, *extra])


def imputation_study(made=None, worse=1.5):
    """Median and mean tie, and constant is worse. One run is skipped and one fails."""
    made = made or cohort()
    blur = [
        ({"imputer": imputer, "oversampled": oversampled}, noise)
        for imputer, noise in {"median": 0.0, "mean": 0.0, "constant": worse}.items()
        for oversampled in (False, True)
    ]
    key = Key(made.name, "features", "logistic", "none", False)
    lost = [
        Run(key, "skipped", "logistic cannot take missing values."),
        Run(key._replace(imputer="mean"), "failed", "Only 13 members, such as Ada Example."),
    ]
    return analyse(evaluated(made, blur, lost))


def crowded_study():
    """Ten groups and two hundred features, all with long names."""
    features = [f"WhatWasYourLastLaboratoryValueForTheAnalyteNumber{i}" for i in range(200)]
    made = cohort(races=["White", *LONG[1:]], features=features, groups=("race*sex",))
    return analyse(evaluated(made, [({}, 0), ({"imputer": "mean"}, 1)]))


def stress_study(name="stress"):
    """MAR hurts and MCAR does not; augmenting repairs and recalibrating harms; one test matters."""
    made = cohort(
        name=name, simulate={"mechanisms": (*HARM, "gap:race"), "rates": RATES, "replicates": 3}
    )
    blur = [({"mechanism": "withheld", "scenario": "test", "withheld": "risk"}, 3.0)]
    blur += [({"mechanism": "withheld", "scenario": "test", "withheld": "test 0"}, 0.0)]
    tallies = []
    black = made.persons["race"].to_numpy() == "Black"
    lacking = black[made.persons["split"].to_numpy() == "test"]
    for replicate in range(3):
        blur += [({"replicate": replicate}, 0.0)]
        for mechanism, rate, test_rate in product(HARM, (0.0, *RATES), (0.0, *RATES)):
            key = {"mechanism": mechanism, "replicate": replicate, "test_rate": test_rate}
            noise = HARM[mechanism] * test_rate * (test_rate > 0.2)
            if rate or test_rate:
                same = "both" if rate == test_rate else "shift"
                scenario = "test" if not rate else "train" if not test_rate else same
                blur += [({**key, "rate": rate, "scenario": scenario}, noise)]
            if not rate:
                blur += [({**key, "scenario": "test", "repair": "augment"}, noise / 2)]
                blur += [({**key, "scenario": "test", "repair": "recalibrate"}, noise * 2)]
        for rate in (0.15, 0.6):
            key = {"mechanism": "gap:race", "replicate": replicate, "scenario": "both"}
            blur += [({**key, "rate": rate, "test_rate": rate}, lacking * 5 * (rate - 0.15))]
        for mechanism, rate, split in product((*HARM, "gap:race"), RATES, ("train", "test")):
            sizes = 1500, 1200, int(rate * 65), 10_000, 8000, int(8000 * rate)
            tallies.append(Tally(mechanism, rate, replicate, split, *sizes))
    graph = pa.table(
        {
            "parent": ["d_250", "d_250", "d_428", "d_rare"],
            "child": ["p_insulin", "l_glucose", "l_glucose", "p_orphan"],
            "importance": [0.8, 0.6, 0.3, 0.99],
            "support": [400, 300, 200, 50],
            "persons": [300, 200, 100, 13],
        }
    )
    whole = replace(
        evaluated(made, blur),
        tallies=tallies,
        graph=graph,
        gaps={"gap:race": (black, made.persons["race"].to_numpy() == "White")},
        withheld={"risk": ("risk",), "test 0": ("test 0",)},
    )
    return analyse(whole)


def released(**rows):
    """Tables of these rows alone, under the default rule."""
    key = BASE | {"mechanism": "none", "replicate": 0}
    tables = {
        name: pa.Table.from_pylist([key | row for row in own], SCHEMAS[name])
        for name, own in rows.items()
    }
    return release(Analysis("c", Study(), (), False, 0.5, **tables), Rule(21))
