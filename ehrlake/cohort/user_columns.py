"""A user's own columns as ids, labels, groups and probabilities."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.catalogue import UNKNOWN
from ehrlake.errors import EhrlakeError, suggestion

_MOST_GROUPS = 200
_MOST_NUMERIC_GROUPS = 20
_CODE = r"^(0\d|\w*[A-Za-z]\w*$)"  # Such as 007 or 12E3, which as a number would be another id.
_NO_AND_YES = (("0", "1"), ("no", "yes"), ("n", "y"), ("negative", "positive"))


def plain(values: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """A column as numbers, truth values or text, with null for NaN and blanks; else None."""
    if pa.types.is_dictionary(values.type):
        kind = values.type.value_type
        chunks = [_decoded(chunk) for chunk in values.chunks]
        values = pa.chunked_array(chunks, pa.string() if _is_text(kind) else kind)
    kind = values.type
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return values
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind) or pa.types.is_null(kind):
        values = values.cast(pa.float64())
        return pc.if_else(pc.is_nan(values), None, values)
    if _is_text(kind):
        values = pc.utf8_trim_whitespace(values.cast(pa.string()))
        return pc.if_else(pc.equal(values, ""), None, values)
    return None


def as_ids(values: pa.ChunkedArray, column: str) -> pa.Array:
    """Whole numbers if all ids are such, else text."""
    # Imported here and below, as an extraction need not load the readers.
    from ehrlake.sources.values.cells import only, present
    from ehrlake.sources.values.numbers import LOST_DIGITS, POINT, parse_integers

    ids = numeric = values.combine_chunks()
    if ids.type == pa.string():
        ids = present(ids)
        numeric = only(ids, pc.invert(pc.match_substring_regex(ids, _CODE)))
    if ids.null_count:
        raise EhrlakeError(
            f"The id column {column!r} is empty in some rows. Fill it in, or leave out --id."
        )
    whole = parse_integers(numeric, lambda: POINT)
    if any(fault.reason == LOST_DIGITS for fault in whole.faults):
        raise EhrlakeError(f"The ids in {column!r} have lost digits. Give them in full, as text.")
    return ids.cast(pa.string()) if whole.values.null_count else whole.values


def is_labelled(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Which rows have a label. `NA` and its like are none, but `none` may be a grade."""
    from ehrlake.sources.values.cells import MISSING_MARKS

    text = pc.utf8_lower(values.cast(pa.string()))
    is_mark = pc.and_(pc.is_in(text, MISSING_MARKS), pc.not_equal(text, "none"))
    return pc.invert(is_mark).fill_null(False)


def as_labels(
    values: pa.ChunkedArray, column: str, positive: str | float | bool | None
) -> tuple[pa.Array, list[str]]:
    """1 for the positive value and 0 for the others, with a note where others were merged."""
    text = values.cast(pa.string())
    spellings: list[str] = sorted(text.unique().to_pylist())
    meanings = {_meaning(spelling): spelling for spelling in spellings}
    if positive is None:
        wanted = next((yes for no, yes in _NO_AND_YES if meanings.keys() <= {no, yes}), None)
        if wanted is None:
            raise EhrlakeError(
                f"Say with --positive which value of the label {column!r} is a case. "
                + suggestion("", meanings.values())
            )
    else:
        wanted = _meaning(str(positive))
        if wanted not in meanings:
            raise EhrlakeError(
                f"The label {column!r} is never {str(positive)!r}. "
                + suggestion(str(positive), meanings.values())
            )
    cases = pa.array([each for each in spellings if _meaning(each) == wanted], pa.string())
    notes = [f"A case has {column} = {meanings.get(wanted)}; every other value is a non-case."]
    return pc.is_in(text, cases).cast(pa.int8()), notes if len(meanings) > 2 else []


def as_groups(values: pa.ChunkedArray, column: str) -> pa.Array:
    """Text that is never null. A number with many values is cut at its quartiles."""
    count = pc.count_distinct(values).as_py()
    is_number = pa.types.is_integer(values.type) or pa.types.is_floating(values.type)
    if is_number and count > _MOST_NUMERIC_GROUPS:
        return _quartiles(values)
    if count > _MOST_GROUPS:
        raise EhrlakeError(
            f"The group column {column!r} has {count:,} values, and at most {_MOST_GROUPS} can be "
            "compared. Merge them into fewer groups."
        )
    text = values.cast(pa.string()).fill_null(UNKNOWN)
    return pc.if_else(pc.equal(pc.utf8_lower(text), UNKNOWN), UNKNOWN, text)


def as_probabilities(values: pa.ChunkedArray, column: str) -> pa.ChunkedArray:
    """Numbers from 0 to 1."""
    if values.type != pa.string():
        numbers = values.cast(pa.float64(), safe=False)
        if np.all((numbers.to_numpy() >= 0) & (numbers.to_numpy() <= 1)):
            return numbers
    raise EhrlakeError(
        f"The predictions in {column!r} must be probabilities from 0 to 1. Divide percentages "
        "by 100, and pass log odds through the logistic function."
    )


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _decoded(chunk: pa.DictionaryArray) -> pa.Array:
    values = chunk.dictionary
    return (values.cast(pa.string()) if _is_text(values.type) else values).take(chunk.indices)


def _meaning(spelling: str) -> str:
    """The same for 1, 1.0, 01 and true, and for Yes and yes."""
    word = spelling.strip().casefold()
    try:
        return f"{float(spelling):.17g}"
    except ValueError:
        return {"false": "0", "true": "1"}.get(word, word)


def _quartiles(values: pa.ChunkedArray) -> pa.Array:
    numbers = values.cast(pa.float64(), safe=False).to_numpy()
    # Rounded edges keep the name of a group from showing one person's exact value.
    quartiles = np.nanquantile(numbers, [0.25, 0.5, 0.75])
    edges = sorted({float(f"{edge:.3g}") for edge in quartiles})
    between = [f"{low:g} to under {high:g}" for low, high in pairwise(edges)]
    names = [f"under {edges[0]:g}", *between, f"{edges[-1]:g} or more", UNKNOWN]
    bands = np.where(np.isnan(numbers), len(names) - 1, np.searchsorted(edges, numbers, "right"))
    return pa.array(names).take(bands)
