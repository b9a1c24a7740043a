"""Delimited text, cut into blocks of whole records that Arrow parses as columns of text.

Arrow forgives a quotation mark that is never closed, and loses the rows after it. So the quoting
is checked here, which also gives each record its line.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv
from xxhash import xxh3_128

from ehrlake.errors import EhrlakeError
from ehrlake.sources.files import lines
from ehrlake.sources.files.footer import without_footer
from ehrlake.sources.files.header import Header, find_header
from ehrlake.sources.files.raw_table import BadRow, Block, RawTable, Rows
from ehrlake.sources.files.source import Source

BLOCK_BYTES = 4 * 2**20
_HEAD_BYTES = 2**18
_STRAY_QUOTE = "a quotation mark opens a value and does not close it at its end"


@dataclass(frozen=True)
class _Dialect:
    header: Header
    quoted: bool

    @property
    def field(self) -> str:
        """The pattern of one value. A quotation mark is special only at its start."""
        ends = re.escape(self.header.delimiter) + r"\r\n"
        return rf'(?:"[^"]*(?:""[^"]*)*"|[^"{ends}][^{ends}]*|)' if self.quoted else f"[^{ends}]*"

    @property
    def record(self) -> str:
        return rf"{self.field}(?:{re.escape(self.header.delimiter)}{self.field})*(?:\r\n|\n|\r)"


def open_text(
    source: Source, encoding: str | None, known: Collection[str] = (), *, athena: bool = False
) -> RawTable:
    """A text file as a table. With `athena`, tabs mean that quotation marks may be plain text."""
    head = next(lines.chunks(source, encoding, _HEAD_BYTES), b"")
    header = find_header(head.decode(), known)
    if header is None:
        return RawTable(source, [], lambda _: iter(()))
    if any("\0" in name for name in header.names):
        raise EhrlakeError(f"{source.label} is not text. Give it the suffix of what it is.")
    is_unquoted = athena and header.delimiter == "\t" and not _shows_quoting(head)
    blocks = partial(_blocks, source, encoding, _Dialect(header, quoted=not is_unquoted))
    return RawTable(source, header.names, blocks, header.delimiter, header.lines_above)


def _shows_quoting(head: bytes) -> bool:
    """Whether the header is quoted, or else every quotation mark is as a CSV writer puts it."""
    if head.startswith(b'"'):
        return True
    outside = re.sub(rb'(?<![^\t\n])"[^"\n]*(?:""[^"\n]*)*"(?=[\t\r\n])', b"", head)
    return b'""' in head and b'"' not in outside


def _blocks(
    source: Source, encoding: str | None, dialect: _Dialect, digest: xxh3_128 | None
) -> Iterator[Block]:
    line, rest = dialect.header.last_line + 1, b""
    chunks = chain(lines.chunks(source, encoding, BLOCK_BYTES, digest), [None])
    for number, (chunk, following) in enumerate(pairwise(chunks)):
        assert chunk is not None
        data = rest + chunk if number else _below(chunk, dialect.header)
        footer_rows = None
        if following is None:
            data, footer_rows = without_footer(data, dialect.header.delimiter)
        data, stray, rest = _whole_records(data, line, dialect, at_end=following is None)
        is_all = number == 0 and following is None
        yield Block(
            parse=partial(_parse, data, line, dialect, stray),
            size=len(data),
            lacks_commas=is_all and dialect.header.delimiter == "," and b'"' not in data,
            footer_rows=footer_rows,
        )
        line += _count_lines(data)
        if len(rest) > lines.MOST_LINE_BYTES:
            raise lines.too_long(source, line)


def _below(chunk: bytes, header: Header) -> bytes:
    return b"".join(chunk.split(b"\n", header.last_line)[header.last_line :])


def _count_lines(data: bytes) -> int:
    codes, step = np.frombuffer(data, np.uint8), 2**17  # In pieces that stay in the cache.
    return sum(int(np.count_nonzero(codes[n : n + step] == 10)) for n in range(0, len(data), step))


def _whole_records(
    data: bytes, line: int, dialect: _Dialect, *, at_end: bool
) -> tuple[bytes, list[BadRow], bytes]:
    """The whole records, with badly quoted lines left blank; those lines; an unfinished record."""
    if not dialect.quoted or b'"' not in data:
        return data, [], b""
    if pc.match_substring_regex(pa.array([data]), rf"\A(?:{dialect.record})*\z")[0].as_py():
        return data, [], b""
    records = re.compile(f"(?:{dialect.record})*+".encode())
    delimiter = re.escape(dialect.header.delimiter)
    unfinished = re.compile(rf'(?:{dialect.field}{delimiter})*+"(?:[^"]++|"")*+\Z'.encode())
    kept, stray, start = [], [], 0
    while match := records.match(data, start):
        kept.append(match[0])
        line += match[0].count(b"\n")
        start = match.end()
        if start == len(data) or (not at_end and unfinished.match(data, start)):
            break
        end = data.index(b"\n", start)
        stray.append(BadRow(line, None, _STRAY_QUOTE, data[start:end].decode().rstrip("\r")))
        start = end
    return b"".join(kept), stray, data[start:]


def _parse(data: bytes, first_line: int, dialect: _Dialect, stray: list[BadRow]) -> Rows:
    @cache
    def records() -> list[tuple[int, str]]:
        found, line = [], first_line
        for record in re.findall(dialect.record, data.decode()):
            found.append((line, record.rstrip("\r\n")))
            line += record.count("\n")
        return found

    names = dialect.header.names
    table, ragged = _columns_of_text(data, dialect)
    numbers = np.delete(np.arange(len(table) + len(ragged)), list(ragged))
    malformed = [
        _ragged(*records()[number], cells, names)
        for number, cells in ragged.items()
        if records()[number][1].strip(f' \t"{dialect.header.delimiter}')
    ]
    keep = ~_is_filler(table, names)
    skipped = len(ragged) - len(malformed) + int((~keep).sum()) - len(stray)
    if b'"' in data and len(table) + len(ragged) < _count_lines(data):
        for row, number in enumerate(numbers):
            line, record = records()[number]
            if _swallows_rows(record, dialect.header):
                keep[row] = False
                malformed.append(BadRow(line, None, _STRAY_QUOTE, record))
    if not keep.all():
        table, numbers = table.filter(keep), numbers[keep]
    return Rows(table, lambda row: records()[numbers[row]], stray + malformed, skipped)


def _columns_of_text(data: bytes, dialect: _Dialect) -> tuple[pa.Table, dict[int, int]]:
    """The records as wide as the header, and the number of cells in each of the others."""
    names = [str(position) for position in range(len(dialect.header.names))]
    ragged: dict[int, int] = {}

    def note(row: csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.actual_columns
        return "skip"

    if not data:
        return pa.table({name: pa.array([], pa.string()) for name in names}), ragged
    table = csv.read_csv(
        pa.BufferReader(data),
        csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        csv.ParseOptions(
            delimiter=dialect.header.delimiter,
            quote_char='"' if dialect.quoted else False,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=note,
        ),
        csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(names, pa.string()),
            null_values=["", "\\N"],
            strings_can_be_null=True,
        ),
    )
    if all(name.startswith(" ") for name in dialect.header.names[1:] or ["-"]):
        table = pa.table([_unpadded(column) for column in table.columns], names)
    return table, ragged


def _unpadded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    trimmed = pc.replace_substring_regex(pc.utf8_trim(column, " "), r'^"([^"]*)"$', r"\1")
    return pc.if_else(pc.equal(trimmed, ""), None, trimmed)


def _is_filler(table: pa.Table, names: list[str]) -> np.ndarray:
    """Which rows are blank, a rule of dashes, or the header again (as in joined files)."""
    filler = np.ones(len(table), bool)
    for column, name in zip(table.columns, names, strict=True):
        repeats = [name.strip(" \t-"), f"\ufeff{name}"]
        bare = pc.is_in(pc.ascii_trim(column, " \t-"), pa.array([None, "", *repeats]))
        filler &= bare.to_numpy()
        if not filler.any():
            break
    return filler


def _swallows_rows(record: str, header: Header) -> bool:
    """Whether each line of a record is a row in itself, between two stray quotation marks."""
    if "\n" not in record or len(header.names) < 3:
        return False
    between = len(header.names) - 1
    return all(line.count(header.delimiter) == between for line in record.split("\n"))


def _ragged(line: int, record: str, cells: int, names: list[str]) -> BadRow:
    reason = f"the row has {cells} {'value' if cells == 1 else 'values'}, the header {len(names)}"
    return BadRow(line, names[min(cells, len(names) - 1)].strip(), reason, record)
