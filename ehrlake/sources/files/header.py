"""The names of columns, and finding them and the delimiter in a text file's first lines."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

_DELIMITERS = "\t;|,"  # In a tie the first wins: commas are the likeliest to be inside values.
_RECORDS_SAMPLED = 60
_NUMBER_OR_DATE = re.compile(r"[\d\s.,:/+\-eETZ]*\d[\d\s.,:/+\-eETZ]*")


@dataclass(frozen=True)
class Header:
    """A header's names, the lines above it, and the line on which it ends."""

    names: list[str]
    delimiter: str
    lines_above: int
    last_line: int


def plain_name(name: str) -> str:
    """A name in lower case with `_` between its words: `Person ID` is `person_id`."""
    return re.sub(r"[\W_]+", "_", name).strip("_").lower()


@lru_cache(maxsize=2**12)
def squeezed(name: str) -> str:
    """A name without case, spacing or punctuation: `Person ID` and `personId` are alike."""
    return plain_name(name).replace("_", "")


def find_header(text: str, known: Collection[str]) -> Header | None:
    """The first line with most of the `known` (squeezed) names, or else the likeliest header.

    None if there are only blank lines.
    """
    first_line = text[: text.find("\n") + 1]
    for delimiter in (delimiter for delimiter in _DELIMITERS if delimiter in first_line):
        for record in _records(first_line, delimiter):
            if _known_names(record, known) > max(len(record.names) / 2, 2):
                return record
    samples = [_records(text, delimiter) for delimiter in _DELIMITERS if delimiter in text]
    samples = [sample for sample in samples or [_records(text, ",")] if sample]
    if not samples:
        return None
    if known:
        records = (record for sample in samples for record in sample)
        best = max(records, key=lambda record: _known_names(record, known))
        if _known_names(best, known):
            return best
    return _likeliest(max(samples, key=_regularity))


def _records(text: str, delimiter: str) -> list[Header]:
    reader = csv.reader(io.StringIO(text, newline="\n"), delimiter=delimiter)
    records, above = [], 0
    with suppress(csv.Error):  # The lines before a malformed one are sample enough.
        for cells in islice(reader, _RECORDS_SAMPLED):
            if any(cell.strip() for cell in cells):
                records.append(Header(cells, delimiter, above, reader.line_num))
            above = reader.line_num
    return records


def _known_names(record: Header, known: Collection[str]) -> int:
    if record.lines_above and _NUMBER_OR_DATE.fullmatch(record.names[0]):
        return 0  # Surely data, and a file has many such lines.
    return sum(squeezed(name) in known for name in record.names)


def _usual_width(sample: list[Header]) -> tuple[int, int]:
    """The commonest number of cells above one, and how many records have it."""
    widths = Counter(len(record.names) for record in sample if len(record.names) > 1)
    return max(widths.items(), key=lambda item: item[::-1], default=(1, 0))


def _regularity(sample: list[Header]) -> float:
    return _usual_width(sample)[1] / len(sample)


def _likeliest(sample: list[Header]) -> Header:
    """The first record that is about as wide as the table and about as wordy as any."""
    width = _usual_width(sample)[0]
    wide = [record for record in sample if len(record.names) >= min(width, max(width - 1, 2))]
    words = [
        sum(bool(name.strip()) and not _NUMBER_OR_DATE.fullmatch(name) for name in record.names)
        for record in wide
    ]
    names = {name.strip() for name in wide[0].names} - {""}
    if words[0] and len(names) == width > 2:  # No title fills a line. Items may be named 1, 2, 3.
        return wide[0]
    enough = 0.7 * max(words)
    return next(record for record, count in zip(wide, words, strict=True) if count >= enough)
