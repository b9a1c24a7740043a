import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ehrlake.cohort import assign_folds

IDS = st.integers(-(2**63), 2**63 - 1)


@given(
    st.lists(st.tuples(IDS, st.booleans())) | st.lists(st.tuples(st.text("ab"), st.booleans())),
    st.randoms(),
)
def test_rows_of_an_id_stay_together_in_any_order(rows, random):
    def folds(rows):
        ids, labels = [row[0] for row in rows], [row[1] for row in rows]
        return set(zip(ids, assign_folds(ids, labels, [1, 1, 1], seed=1), strict=True))

    assert folds(rows) == folds(random.sample(rows, len(rows)))
    assert len(folds(rows)) == len({id for id, _ in rows})


def test_each_label_is_shared_out_exactly():
    labels = np.arange(1000) < 50
    folds = assign_folds(np.arange(1000), labels, [0.8, 0.2], seed=0)
    assert np.bincount(folds[labels]).tolist() == [40, 10]
    assert np.bincount(folds[~labels]).tolist() == [760, 190]


def test_folds_are_unrelated_to_the_id_and_to_other_seeds():
    ids = np.arange(40_000)
    first, second = (assign_folds(ids, ids * 0, [1, 1], seed) for seed in (0, 1))
    for other in (second, ids, ids % 2, np.roll(first, 1)):
        assert abs(np.corrcoef(first, other)[0, 1]) < 0.02
