"""Made-up evaluations with planted effects, one of each kind. No model is fitted.

A person's evidence is their label times a separation, plus noise. Separation falls with `n_missing`
and is lower for Black persons; removal blends the evidence with fresh noise.
"""

from dataclasses import replace
from itertools import product

import numpy as np
import pyarrow as pa

from ehrlake.cohort import Cohort, FeatureColumn, schemas
from ehrlake.experiment.runs import NONE, WITHHELD, Evaluated, Key, Run, Tally
from ehrlake.seeds import generator
from ehrlake.study import EvaluateSettings, SimulateSettings, Study

IMPUTERS = {"none": 0.0, "auto": 0.0, "constant": 0.02, "mean": 0.25, "median": 0.25, "ridge": 0.02}
SELECTED = {"mcar": 0.78, "mar": 0.6, "mnar": 0.6}
HARM = {"mcar": 0.3, "random": 0.3, "mar": 0.9, "mnar": 0.9, "graph": 0.7}
PREVALENCE = 0.3
RARE = "Pacific Islander"
TOKENS = ["d_250", "d_428", "l_glucose", "p_insulin", "s_7881", "p_furosemide"]
GROUPS = {
    "sex": {"male": 0.45, "female": 0.55},
    "race": {"White": 0.55, "Black": 0.25, "Asian": 0.08, "Hispanic": 0.12},
    "insurance": {"government": 0.5, "private": 0.4, "unknown": 0.1},
}


def cohort(persons=8000, *, seed=0, tests=12, rare=13, simulate=None, **evaluate):
    """A cohort in which `rare` persons have the race `RARE`, and Black persons lack more tests."""
    random = generator(seed, "cohort")
    groups = {
        name: random.choice(list(shares), persons, p=list(shares.values())).astype(object)
        for name, shares in GROUPS.items()
    }
    groups["race"][:rare] = RARE
    age = random.uniform(18, 90, persons)
    bands = np.array(["18-39", "40-54", "55-64", "65-79", "80+"])
    ids = np.arange(1, persons + 1)
    table = {
        "person_id": ids,
        "index_time": pa.nulls(persons, pa.timestamp("us")),
        "label": (random.random(persons) < PREVALENCE).astype(np.int8),
        "split": np.where(np.arange(persons) % 4 == 0, "test", "train"),
        "age": age,
        "age_band": bands[np.searchsorted([40, 55, 65, 80], age, side="right")],
        **groups,
    }
    thinness = random.beta(0.9, 3, persons) + 0.1 * (groups["race"] == "Black")
    features = {
        f"test_{i}_mean": pa.array(
            random.normal(size=persons), mask=random.random(persons) < thinness
        )
        for i in range(tests)
    }
    columns = (
        FeatureColumn(name, name[:-5], "measurement", "mean", "mg/dL", f"panel_{i // 4}")
        for i, name in enumerate(features)
    )
    study = Study(
        name="made-up",
        evaluate=EvaluateSettings(**{"bootstrap": 200, **evaluate}),
        simulate=SimulateSettings(**simulate or {}),
    )
    return Cohort(
        name="made-up",
        study=study,
        persons=pa.table(table),
        held_features=pa.table({"person_id": ids, **features}),
        columns=tuple(columns),
        groups=("sex", "race", "age_band", "insurance"),
        synthetic=True,
        **_history(ids, random),
        **_extraction(pa.table(table)),
    )


def _history(ids, random):
    person = np.repeat(ids, random.poisson(6, len(ids)))
    token = np.array([*TOKENS, None])[random.integers(len(TOKENS) + 1, size=len(person))]
    codes = [{"code": i, "token": t, "token_name": f"Name of {t}"} for i, t in enumerate(TOKENS)]
    return {
        "held_events": pa.table({"person_id": person, "token": pa.array(token, pa.string())}),
        "codes": pa.Table.from_pylist(codes, schemas.CODES),
    }


def _extraction(persons):
    size, gone = len(persons), persons.slice(0, min(300, len(persons)))
    steps = ["In the lake", "Adults", "Alive at the index", "Followed to the horizon"]
    left = size + len(gone) + np.array([507, 7, 0, -len(gone)])
    exclusions = gone.append_column("step", pa.repeat(steps[-1], len(gone)))
    reading = dict.fromkeys(schemas.READINGS.names, 0) | {"feature": "test_0"}
    reading |= {
        "readings": 3 * size,
        "readings_persons": size,
        "censored": 9,
        "censored_persons": 4,
    }
    match = {"concept_set": "diabetes", "role": "outcome", "codes": 12, "events": size}
    return {
        "attrition": pa.table([steps, left], schema=schemas.ATTRITION),
        "exclusions": exclusions.select(schemas.EXCLUSIONS.names),
        "readings": pa.Table.from_pylist([reading], schemas.READINGS),
        "matches": pa.Table.from_pylist([match | {"persons": size // 3}], schemas.MATCHES),
    }


def scored(made):
    return np.flatnonzero(made.persons["split"].to_numpy() == "test")


def probability(made, blur=0.0, *noise, oversampled=False, recalibrated=True):
    """Calibrated probabilities when a share `blur` of the evidence's variance is fresh noise."""
    rows = scored(made)
    persons = made.persons.take(rows)
    lacking = np.mean([c.is_null().to_numpy()[rows] for c in made.features.columns[1:]], axis=0)
    separation = 2 - 1.2 * lacking - 0.6 * (persons["race"].to_numpy() == "Black")
    seed = made.study.evaluate.seed
    evidence = (persons["label"].to_numpy() - 0.5) * separation
    evidence += generator(seed, "evidence").normal(size=len(rows))
    fresh = generator(seed, "fresh", *noise).normal(size=len(rows))
    evidence = np.sqrt(1 - blur) * evidence + np.sqrt(blur) * fresh
    logit = separation * evidence * (np.sqrt(1 - blur) if recalibrated else 1)
    logit += 0 if oversampled else np.log(PREVALENCE / (1 - PREVALENCE))
    return 1 / (1 + np.exp(-logit))


def key(**parts):
    return Key("made-up", "features", "boosting", "none", oversampled=False)._replace(**parts)


def twelve_runs(persons=8000, **settings):
    """The imputation study. `mean` and `median` are worse than the other four."""
    made = cohort(persons, models=("boosting",), imputers=tuple(IMPUTERS), **settings)
    runs = [
        Run(
            key(imputer=imputer, oversampled=oversampled),
            probability=probability(made, blur, imputer, oversampled=oversampled),
            validation_log_loss=0.45 + blur / 10,
            chosen_imputer="none" if imputer == "auto" else None,
        )
        for (imputer, blur), oversampled in product(IMPUTERS.items(), (False, True))
    ]
    return Evaluated(made, scored(made), 0.5, runs)


def simulation(
    persons=6000,
    *,
    mechanisms=("mcar", "mar", "mnar", "random", "graph", "gap:race"),
    rates=(0.2, 0.4, 0.6),
    replicates=3,
    models=("lasso", "network"),
    emptied="keep",
    **settings,
):
    """The simulation study. `HARM` orders the mechanisms; one replicate of `mar` fails."""
    simulate = {"mechanisms": mechanisms, "replicates": replicates, "emptied": emptied}
    made = cohort(persons, representation="word2vec", models=models, simulate=simulate, **settings)
    race = made.persons["race"].to_numpy()
    gaps = {name: (race == "Black", race == "White") for name in mechanisms if "gap:" in name}
    runs, tallies = [], []
    for model, replicate in product(models, range(replicates)):
        fit = key(representation="word2vec", model=model, imputer=NONE, replicate=replicate)
        runs.append(Run(fit, probability=probability(made, 0.02, *fit)))
        for mechanism in mechanisms:
            is_gap = mechanism in gaps
            scenarios = ("both",) if is_gap else ("train", "both")
            for rate, scenario in product((0.15, *rates) if is_gap else rates, scenarios):
                own = fit._replace(mechanism=mechanism, rate=rate, scenario=scenario)
                own = own._replace(test_rate=rate * (scenario == "both"))
                runs.append(_degraded(made, own, gaps.get(mechanism)))
                tallies += _tallies(made, own) * (model == models[0] and scenario == "both")
    edges = [
        {"parent": a, "child": b, "importance": 0.9 - i / 20, "support": 20 * size, "persons": size}
        for i, (a, b) in enumerate(product(TOKENS[:2], TOKENS[2:]))
        for size in [7 if i == 0 else 300]
    ]
    return Evaluated(made, scored(made), 0.5, runs, tallies, pa.Table.from_pylist(edges), gaps)


def _degraded(made, own, gap):
    if (own.mechanism, own.rate, own.replicate) == ("mar", 0.6, 1):
        return Run(own, "failed", "no training person has a vector")
    if gap:
        blur = np.where(gap[0], own.rate, 0.15)[scored(made)]
    else:
        blur = HARM[own.mechanism] * SELECTED.get(own.mechanism, 1) * own.rate
    values = probability(made, 0.02 + blur * (1 if own.test_rate else 0.1), *own)
    if made.study.simulate.emptied == "drop":
        values[generator(0, *own[5:]).random(len(values)) < own.test_rate / 3] = np.nan
    return Run(own, probability=values)


def _tallies(made, own):
    tallies = []
    for split, rate in (("train", own.rate), ("test", own.test_rate)):
        persons = int(np.sum(made.persons["split"].to_numpy() == split))
        selected = round(persons * SELECTED.get(own.mechanism, 1))
        counts = (persons, selected, int(selected * rate**3), 100 * persons, 100 * selected)
        removed = round(100 * selected * rate) + own.replicate
        tallies.append(Tally(own.mechanism, rate, own.replicate, split, *counts, removed))
    return tallies


def stress_test(persons=6000, *, rates=(0.3, 0.6), replicates=3, **settings):
    """Shift, repairs and withheld tests. `augment` helps, `recalibrate` does nothing, and only
    `test_0`, with its panel, matters."""
    simulate = {"mechanisms": ("random",), "replicates": replicates, "rates": rates}
    simulate |= {"scenarios": ("shift",), "repairs": ("augment", "recalibrate")}
    settings |= {"models": ("boosting",), "imputers": ("median",), "withhold": True}
    made = cohort(persons, simulate=simulate, **settings)
    runs, tallies = [], []
    for replicate, rate, test_rate in product(range(replicates), (0.0, *rates), (0.0, *rates)):
        fit = key(imputer="median", replicate=replicate)
        scenario = "test" if not rate else "train" if not test_rate else "both"
        scenario = "shift" if scenario == "both" and rate != test_rate else scenario
        own = fit._replace(mechanism="random", rate=rate, scenario=scenario, test_rate=test_rate)
        blur, noise = 0.02 + test_rate * 0.8 + rate * 0.05, (replicate, test_rate)
        values = probability(made, blur, *noise, recalibrated=rate >= test_rate)
        error = 0.9 + test_rate / 10 + replicate / 100 if test_rate else None
        runs.append(
            Run(own if rate or test_rate else fit, probability=values, imputation_error=error)
        )
        tallies += _tallies(made, own) * (scenario == "both")
        if not rate:
            repaired = probability(made, 0.03 + test_rate * 0.3, *noise)
            runs.append(Run(own._replace(repair="augment"), probability=repaired))
            runs.append(Run(own._replace(repair="recalibrate"), probability=values))
    withheld = {column.feature: (column.feature,) for column in made.columns}
    for panel in ("panel_0", "panel_1"):
        withheld[panel] = tuple(c.feature for c in made.columns if c.panel == panel)
    for i, (name, features) in enumerate(withheld.items()):
        own = key(imputer="median", mechanism=WITHHELD, scenario="test", withheld=name)
        blur = 0.6 if "test_0" in features else 0.02 + i / 5000
        runs.append(Run(own, probability=probability(made, blur, 0, 0.0)))
    return Evaluated(made, scored(made), 0.5, runs, tallies, withheld=withheld)


def with_settings(evaluated, **changes):
    """The same runs under other `[evaluate]` settings."""
    study = evaluated.cohort.study
    study = study.model_copy(update={"evaluate": study.evaluate.model_copy(update=changes)})
    return replace(evaluated, cohort=replace(evaluated.cohort, study=study))
