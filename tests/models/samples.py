import numpy as np
import polars as pl
from scipy.special import expit

from ehrlake.models import Sequences, TrainingData


def draw(rows, columns=6, seed=0):
    """Rows whose first two columns set the risk, their labels and their true probabilities."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns))
    truth = expit(1.5 * x[:, 0] - x[:, 1] - 1)
    return x, (random.random(rows) < truth).astype(np.int8), truth


def training(x, y, *, person=None, columns=None, imputer="none"):
    person = np.arange(len(y)) if person is None else person
    columns = columns or tuple(f"x{place}" for place in range(x.shape[1]))
    return TrainingData(x, y, person % 5 == 0, person, columns, imputer)


def sequences(histories, vocabulary):
    """Histories as lists of tokens, or of (time, token)."""
    rows = [
        (person, *(event if isinstance(event, tuple) else (place, event)))
        for person, history in enumerate(histories)
        for place, event in enumerate(history)
    ]
    schema = {"person_id": pl.Int64, "time": pl.Int64, "token": pl.String}
    frame = pl.LazyFrame(rows, schema=schema, orient="row")
    return Sequences.from_frame(frame, np.arange(len(histories)), list(vocabulary))


def themed(persons=300, seed=0):
    """Each person draws most tokens from one of four themes of ten; and who has the first."""
    random = np.random.default_rng(seed)
    vocabulary = [f"d_{theme}{member}" for theme in range(4) for member in range(10)]
    theme = random.integers(4, size=(persons, 1))
    drawn = np.where(
        random.random((persons, 40)) < 0.9, theme, random.integers(4, size=(persons, 40))
    )
    tokens = np.array(vocabulary)[10 * drawn + random.integers(10, size=drawn.shape)]
    return sequences(tokens.tolist(), vocabulary), (theme[:, 0] == 0).astype(np.int8)
