import numpy as np
import pyarrow as pa
import pytest

from ehrlake.errors import EhrlakeError
from ehrlake.models import Encoder

NAN = np.nan


def test_numbers_stay_and_text_follows_the_training_categories():
    encoder = Encoder.fit(
        pa.table({"person_id": ["a", "b", "c"], "age": [1, 2, 3], "smokes": ["yes", "no", None]})
    )
    assert encoder.columns == ("age", "smokes=no", "smokes=yes")
    new = pa.table({"smokes": ["yes", None, "once"], "age": [None, 5, 6]})
    np.testing.assert_array_equal(encoder.transform(new), [[NAN, 0, 1], [5, NAN, NAN], [6, 0, 0]])
    assert encoder.transform(new.slice(0, 0)).shape == (0, 3)


def test_keeps_the_commonest_categories_in_any_row_order():
    values = [f"{number:02}" for number in range(50)] + ["49"]
    for order in (values, values[::-1]):
        kept = Encoder.fit(pa.table({"code": order})).categories["code"]
        assert kept == (*values[:29], "49")


def test_flags_and_empty_columns():
    table = pa.table(
        {"flag": [True, None], "nothing": pa.nulls(2), "no_text": pa.nulls(2, pa.string())}
    )
    np.testing.assert_array_equal(Encoder.fit(table).transform(table), [[1, NAN], [NAN, NAN]])


def test_names_an_infinite_value_and_a_clash():
    table = pa.table({"ratio": [1.0, np.inf]})
    with pytest.raises(EhrlakeError, match="'ratio' holds an infinite value"):
        Encoder.fit(table).transform(table)
    with pytest.raises(EhrlakeError, match="'a=b' names both"):
        Encoder.fit(pa.table({"a": ["b"], "a=b": [1]}))
