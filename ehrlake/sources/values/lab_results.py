"""OMOP's results: one such as `<0.5` or `NEG` is no fault, and keeps operator, number and text."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.lake.schema import NUMBER
from ehrlake.sources.values import cells, numbers
from ehrlake.sources.values.cells import Parse, Parsed

_OPERATORS = {
    "<": 4171756, "<=": 4171754, "\u2264": 4171754, "=<": 4171754, ">": 4172704, ">=": 4171755,
    "\u2265": 4171755, "=>": 4171755, "=": 4172703,
}  # fmt: skip
_BOUNDED = rf"\A\s*(?P<operator>{'|'.join(_OPERATORS)})\s*(?P<number>{numbers.ANY_NUMBER})\s*\z"
_NO_UNIT = pa.array(["NA", "NULL", "null", "NaN", "nan", "None"])


def complete_results(given: dict[str, pa.Array], typed: dict[str, Parsed], parse: Parse) -> int:
    """Fill in `typed`, which has every declared column, from the cells that were `given`.

    Returns how many cells of `value_as_number` were words.
    """
    if "unit_source_value" in given:
        unit = typed["unit_source_value"].values
        if (absent := pc.is_in(unit, _NO_UNIT)).true_count:
            typed["unit_source_value"] = Parsed(pc.if_else(absent, None, unit))
    if "value_as_number" not in typed or "value_source_value" not in typed:
        return 0
    result = typed["value_source_value"].values
    is_word = numbers.words(typed["value_as_number"])
    if is_word is not None:
        words = cells.only(cells.as_text(given["value_as_number"]), is_word)
        typed["value_as_number"] = numbers.allowing_words(typed["value_as_number"])
        typed["value_source_value"] = Parsed(pc.coalesce(result, words))
        result = pc.coalesce(words, result)
    if "operator_concept_id" in typed and _may_have_operators(result):
        _fill_from_bounds(result, typed, parse)
    return 0 if is_word is None else int(is_word.true_count)


def _may_have_operators(text: pa.Array) -> bool:
    content = text.buffers()[2]
    if content is None or text.null_count == len(text):
        return False
    content = content.to_pybytes()
    return any(sign in content for sign in (b"<", b">", b"=", b"\xe2\x89"))


def _fill_from_bounds(result: pa.Array, typed: dict[str, Parsed], parse: Parse) -> None:
    """Give a row that lacks a number or an operator those of its `<0.5`."""
    encoded = pc.dictionary_encode(result)
    found = pc.extract_regex(encoded.dictionary, _BOUNDED)
    digits, sign = (pc.struct_field(found, name) for name in ("number", "operator"))
    bounds = pc.coalesce(parse(digits, NUMBER).values, numbers.unmistakable(digits))
    concepts = pa.array(_OPERATORS.values()).take(pc.index_in(sign, pa.array(list(_OPERATORS))))

    number, operator = typed["value_as_number"], typed["operator_concept_id"]
    stated = cells.only(operator.values, pc.not_equal(operator.values, 0))
    typed["value_as_number"] = replace(
        number, values=pc.coalesce(number.values, bounds.take(encoded.indices))
    )
    typed["operator_concept_id"] = replace(
        operator, values=pc.coalesce(stated, concepts.take(encoded.indices), operator.values)
    )
