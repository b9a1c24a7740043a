"""What a user can say about files that do not say it themselves."""

import codecs
from dataclasses import dataclass

from ehrlake.errors import EhrlakeError, unknown


@dataclass(frozen=True)
class ReadOptions:
    """Each is needed only where a file leaves the matter open; the error then names it.

    encoding: of text files, such as `cp1250`.
    date_order: `dmy` or `mdy`, for dates such as 01/02/2020.
    earliest_year: the first of the hundred years that a two-digit year may mean.
    decimal: `point` or `comma`, for numbers such as 1,234.
    sheet: the sheet to read in a workbook.
    """

    encoding: str | None = None
    date_order: str | None = None
    earliest_year: int | None = None
    decimal: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.date_order not in (None, "dmy", "mdy"):
            raise unknown("--date-order", str(self.date_order), ("dmy", "mdy"))
        if self.decimal not in (None, "point", "comma"):
            raise unknown("--decimal", str(self.decimal), ("point", "comma"))
        if self.earliest_year is not None and not 1000 <= self.earliest_year <= 9900:
            raise EhrlakeError("--earliest-year takes a year of four digits, such as 1930.")
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except LookupError:
                usual = ("utf-8", "utf-16", "cp1252", "cp1250", "latin-1", "shift_jis")
                raise unknown("--encoding", self.encoding, usual) from None
