"""Any source as a header and blocks of rows, before types are applied."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import pyarrow as pa
from xxhash import xxh3_128

from ehrlake.errors import EhrlakeError
from ehrlake.sources.files.source import Source

MOST_COLUMNS = 20_000


@dataclass(frozen=True)
class BadRow:
    """A row that cannot be read. `line` counts rows in a source that has no lines."""

    line: int
    column: str | None
    reason: str
    record: str


@dataclass(frozen=True)
class Rows:
    """A block's rows, with a column for each of the header's.

    `locate` gives the line and the record of a row of `table`. `malformed` rows could not be cut
    into those columns, and `skipped` ones are blank or repeat the header.
    """

    table: pa.Table
    locate: Callable[[int], tuple[int, str]]
    malformed: list[BadRow] = field(default_factory=list)
    skipped: int = 0


@dataclass(frozen=True)
class Block:
    """A run of whole rows, which any thread may parse.

    `size` is its bytes in memory. `lacks_commas` if no cell of the whole file can hold one.
    `footer_rows` is the count in the footer under the last block: 0 if it has none, and None if
    there is no footer.
    """

    parse: Callable[[], Rows]
    size: int
    lacks_commas: bool = False
    footer_rows: int | None = None


@dataclass(frozen=True)
class RawTable:
    """A source's header, and a way to read its blocks from the start.

    `blocks` feeds all the source's content to the digest that it is given, if any.
    """

    source: Source
    header: list[str]
    blocks: Callable[[xxh3_128 | None], Iterator[Block]]
    delimiter: str | None = None
    title_lines: int = 0

    def __post_init__(self) -> None:
        if len(self.header) > MOST_COLUMNS:
            raise EhrlakeError(
                f"{self.source.label} has {len(self.header):,} columns, and the limit is "
                f"{MOST_COLUMNS:,}. Leave out those that you do not need."
            )

    def parsed(self) -> Iterator[Rows]:
        """The rows of each block in turn."""
        return (block.parse() for block in self.blocks(None))

    def digest(self) -> str:
        """The XXH3-128 hash of the decompressed content."""
        digest = xxh3_128()
        for _ in self.blocks(digest):
            pass
        return digest.hexdigest()

    def check_names(self, names: Sequence[str]) -> None:
        """Raise if two columns have one name, as either might be the one that is meant."""
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise EhrlakeError(
                f"{self.source.label} has more than one column called {shown(repeated[0])}. "
                "Rename or remove one."
            )

    def check_footer(self, stated: int, read: int) -> None:
        """Raise if the footer counts more rows than were read."""
        if stated > read:
            raise EhrlakeError(
                f"The footer of {self.source.label} counts {stated:,} rows, but the file has "
                f"{read:,}. Export it again, or remove the footer if rows were left out on purpose."
            )

    def error(self, bad: BadRow, advice: str) -> EhrlakeError:
        """The error for a bad row. It never shows the record, which is about a person."""
        unit = "line" if self.source.form == "text" else "row"
        column = f", column {bad.column}" if bad.column else ""
        return EhrlakeError(
            f"{self.source.label}, {unit} {bad.line}{column}: {bad.reason}. {advice}".strip()
        )


def shown(value: object) -> str:
    """One cell, short enough for a message."""
    text = str(value)
    return repr(text if len(text) <= 40 else text[:37] + "...")
