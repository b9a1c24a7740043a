"""Small made-up records with a known truth."""

import numpy as np
import pyarrow as pa

START = np.datetime64("2020-01-01", "us")
DAY = np.timedelta64(1, "D")


def persons_of(count, seed=0, **columns):
    random = np.random.default_rng(seed)
    return pa.table(
        {
            "person_id": np.arange(count) * 3 + 1,
            "label": random.integers(2, size=count).astype(np.int8),
            "split": random.choice(["train", "test"], count, p=[0.7, 0.3]),
            "age": random.uniform(18, 90, count),
            "sex": random.choice(["male", "female"], count),
            "race": random.choice(["White", "Black", "Asian", "unknown"], count),
            "insurance": random.choice(["government", "private", "unknown"], count),
            **columns,
        }
    )


def events_of(persons, visits=3, sizes=(5, 30), tokens=40, untokened=0.0, seed=0):
    """Visits a month apart, of random tokens, of which d_0 is the underlying condition."""
    random = np.random.default_rng(seed)
    size = random.integers(sizes[0], sizes[1] + 1, len(persons) * visits)
    visit = np.repeat(np.arange(len(size)), size)
    code = random.integers(tokens, size=len(visit))
    names = np.array([f"{'dlps'[number % 4]}_{number}" for number in range(tokens)])
    bare = random.random(len(visit)) < untokened
    return pa.table(
        {
            "person_id": persons["person_id"].to_numpy()[visit // visits],
            "visit_id": visit,
            "time": START + visit % visits * 30 * DAY + np.arange(len(visit)),
            "token": pa.array(names[code], mask=bare),
            "code": np.where(bare, code + tokens, code).astype(np.int32),
            "underlying": (code == 0) & ~bare,
        }
    )


def from_matrix(present, tokens, visits_each=2):
    """Persons and events from one binary row for each visit."""
    visit, column = np.nonzero(present)
    events = pa.table(
        {
            "person_id": visit // visits_each,
            "visit_id": visit,
            "time": START + visit % visits_each * 30 * DAY,
            "token": pa.array(tokens).take(column),
        }
    )
    return pa.table({"person_id": np.arange(-(-present.shape[0] // visits_each))}), events


def planted(visits, importance, leak=0.03, prevalence=0.15, seed=0):
    """Diagnoses that cause labs, drugs and symptoms; `importance` has a row for each diagnosis."""
    random = np.random.default_rng(seed)
    parents = random.random((visits, len(importance))) < prevalence
    absent = (1 - leak) * np.exp(parents @ np.log1p(-importance))
    present = np.hstack([parents, random.random(absent.shape) > absent])
    tokens = [f"d_{number}" for number in range(len(importance))]
    tokens += [f"{'lps'[number % 3]}_{number}" for number in range(importance.shape[1])]
    return present, tokens


def graph_of(*edges):
    return pa.table(list(zip(*edges, strict=True)), names=["parent", "child", "importance"])
