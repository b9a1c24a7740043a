import math
import os
import pickle
import subprocess
import sys
from datetime import datetime

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from ehrlake.errors import EhrlakeError
from ehrlake.models import (
    EMBEDDINGS,
    Embedding,
    Sequences,
    counts,
    nearest_diagnoses,
    pdps_model,
    person_vectors,
    with_target,
)
from ehrlake.study.settings import SequenceSettings
from tests.models.samples import sequences, themed, training

SMALL = SequenceSettings(dimensions=8)
every_embedding = pytest.mark.parametrize("name", EMBEDDINGS)


def unit_vectors(learnt=(True, True, True)):
    return Embedding(tuple("abc"), np.eye(3), np.array(learnt))


def histories(events):
    return [events.token[events.person == person].tolist() for person in range(events.persons)]


def test_sequences_follow_the_given_persons_and_vocabulary():
    frame = pl.LazyFrame(
        {
            "person_id": [2**60, 2**60, 2**60, 2**60 + 1, 2**60 + 2],
            "time": [datetime(2020, 1, day) for day in (1, 2, 3, 1, 1)],
            "token": ["b", "rare", "a", "a", "b"],
        }
    )
    events = Sequences.from_frame(frame, pa.chunked_array([[5, 2**60, 2**60 + 2]]), ["a", "b"])
    assert histories(events) == [[], [1, -1, 0], [1]]
    assert events.lengths.tolist() == [0, 2, 1]
    assert histories(events.take(np.array([2, 0, 1]))) == [[1], [], [1, -1, 0]]
    assert histories(events.filter(np.array([False, False, True, False]))) == [[], [0], []]


def test_the_target_ends_each_case_and_no_other_sequence():
    events, target = with_target(sequences(["ab", "", "b", "a"], "ab"), np.array([1, 1, 0, 1]))
    assert target == 2
    assert histories(events) == [[0, 1, 2], [2], [1], [0, 2]]


def test_later_events_weigh_more():
    vectors, known = person_vectors(unit_vectors(), sequences(["abc", "", "b"], "abc"), 5)
    weights = np.exp([-10 / 3, -5 / 3, 0])
    np.testing.assert_allclose(vectors, [weights / weights.sum(), [0, 0, 0], [0, 1, 0]])
    assert known.tolist() == [True, False, True]


def test_events_at_one_time_share_their_weight_within_a_person():
    tied = [[(1, "a"), (2, "b"), (2, "c")], [(2, "a"), (3, "c")]]
    vectors, _ = person_vectors(unit_vectors(), sequences(tied, "abc"), 3)
    shared = (math.exp(-1) + 1) / 2
    first, second = np.array([math.exp(-2), shared, shared]), np.array([math.exp(-1.5), 0, 1])
    np.testing.assert_allclose(vectors, [first / first.sum(), second / second.sum()])


def test_tokens_without_a_vector_take_no_position():
    embedding = unit_vectors((True, True, False))
    vectors, known = person_vectors(embedding, sequences(["aczbc", "ab", "cz"], "abc"), 5)
    np.testing.assert_array_equal(vectors[0], vectors[1])
    assert known.tolist() == [True, True, False]


@settings(max_examples=40)
@given(st.lists(st.text("abc", max_size=9), min_size=1, max_size=5), st.integers(1, 5))
def test_co_occurrence_equals_a_plain_count(texts, window):
    expected = np.zeros((3, 3))
    for text in texts:
        for i, first in enumerate(text):
            for j, second in enumerate(text):
                if 0 < abs(i - j) <= window:
                    weight = (window - abs(i - j) + 1) / window
                    expected["abc".index(first), "abc".index(second)] += weight
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counts, "_PAIRS_AT_ONCE", 20)
        found = counts.co_occurrence(sequences(texts, "abc"), window)
    np.testing.assert_allclose(found.toarray(), expected)


@every_embedding
def test_tokens_of_one_theme_lie_together(name):
    embedding = EMBEDDINGS[name](themed()[0], SequenceSettings(dimensions=4, epochs=10), 0)
    nearest = nearest_diagnoses(embedding, "d_20", most=9)["token"].to_pylist()
    assert sorted(nearest) == [f"d_2{member}" for member in range(1, 10)]


@every_embedding
def test_pdps_points_at_the_cases(name):
    events, labels = themed()
    extended, target = with_target(events, labels)
    embedding = EMBEDDINGS[name](extended, SMALL, 0)
    x, _ = person_vectors(embedding, events, 5)
    predictor = pdps_model(embedding.vectors[target]).fit(training(x, labels), 0, None)
    new, new_labels = themed(seed=1)
    probability = predictor.predict(person_vectors(embedding, new, 5)[0])
    assert roc_auc_score(new_labels, probability) > 0.95
    assert probability.mean() == pytest.approx(new_labels.mean(), abs=0.03)


@every_embedding
@pytest.mark.parametrize(("texts", "vocabulary"), [(["", ""], "ab"), (["ab", ""], "")])
def test_nothing_to_learn_from(name, texts, vocabulary):
    events = sequences(texts, vocabulary)
    vectors, known = person_vectors(EMBEDDINGS[name](events, SMALL, 0), events, 5)
    assert vectors.shape == (2, 8)
    assert not known.any()


@every_embedding
def test_a_token_that_training_lacks_has_no_vector(name):
    embedding = EMBEDDINGS[name](sequences(["abab", "ba"], "abc"), SMALL, 0)
    assert embedding.learnt.tolist() == [True, True, False]


def test_word2vec_learns_from_the_end_of_a_very_long_sequence():
    # Tokens that are seen once are never subsampled, so all of them count towards gensim's limit.
    tokens = [str(number) for number in range(10_500)]
    events = sequences([tokens], tokens)
    once, twice = (
        EMBEDDINGS["word2vec"](events, SequenceSettings(dimensions=4, window=2, epochs=n), 0)
        for n in (1, 2)
    )
    assert (once.vectors[-400:] != twice.vectors[-400:]).any(axis=1).mean() > 0.9


def test_another_process_gives_the_same_vectors():
    events = themed(30)[0]
    script = (
        "import pickle, sys; from ehrlake.models import EMBEDDINGS as fits;"
        "given = pickle.load(sys.stdin.buffer);"
        "pickle.dump([fit(*given, 7).vectors for fit in fits.values()], sys.stdout.buffer)"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", script],
        input=pickle.dumps((events, SMALL)),
        env={**os.environ, "PYTHONHASHSEED": "123"},
    )
    for fit, theirs in zip(EMBEDDINGS.values(), pickle.loads(output), strict=True):
        np.testing.assert_array_equal(fit(events, SMALL, 7).vectors, theirs)


def test_nearest_diagnoses_are_diagnoses_above_the_threshold():
    names = ("d_1", "d_2", "l_3", "d_4", "d_5", "d_6")
    vectors = np.array([[1, 0], [4, 3], [1, 0], [3, 4], [2, 0], [1, 0.0]])
    embedding = Embedding(names, vectors, np.array([True] * 5 + [False]))
    found = nearest_diagnoses(embedding, "d_1").to_pydict()
    assert found == {"token": ["d_5", "d_2"], "similarity": [1.0, 0.8]}
    with pytest.raises(EhrlakeError, match="Unknown token 'd_11'"):
        nearest_diagnoses(embedding, "d_11")
    with pytest.raises(EhrlakeError, match="d_6 has no vector"):
        nearest_diagnoses(embedding, "d_6")
