"""A workbook's sheets, as the comma-separated text that every other table is read from."""

import csv
import io
import zipfile
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from typing import Any

from ehrlake.errors import EhrlakeError, unknown
from ehrlake.sources.files.source import Source
from ehrlake.sources.options import ReadOptions

# A spreadsheet keeps fifteen digits, so a longer whole number is not shown as if it were exact.
_EXACT_BELOW = 1e15


def sheets(source: Source, options: ReadOptions) -> list[Source]:
    """A source for `options.sheet`, or else for each visible sheet."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    with source.open() as file:
        content = io.BytesIO(file.read())
        if zipfile.is_zipfile(content):
            source.check_expansion(sum(m.file_size for m in zipfile.ZipFile(content).infolist()))
    content.seek(0)

    def failed(error: Exception) -> EhrlakeError:
        return EhrlakeError(f"{source.label} is not a readable workbook ({error}). Save it again.")

    try:
        book = CalamineWorkbook.from_filelike(content)
    except CalamineError as error:
        raise failed(error) from None

    @cache
    def as_text(name: str) -> bytes:
        try:
            rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
        except CalamineError as error:
            raise failed(error) from None
        text = io.StringIO()
        mark = "," if options.decimal == "comma" else "."
        csv.writer(text).writerows([_cell(value, mark) for value in row] for row in rows)
        return text.getvalue().encode()

    if options.sheet is not None and options.sheet not in book.sheet_names:
        raise unknown(f"sheet in {source.label}:", options.sheet, book.sheet_names)
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    return [
        replace(
            source,
            label=f"{source.label}, sheet {name}",
            names=(name, *source.names),
            form="sheet",
            opener=partial(lambda name: io.BytesIO(as_text(name)), name),
            compression=None,
        )
        for name in (visible if options.sheet is None else [options.sheet])
    ]


def _cell(value: Any, decimal_mark: str) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        if abs(value) >= _EXACT_BELOW:
            return f"{value:.14E}".replace(".", decimal_mark)
        return str(int(value)) if value == int(value) else repr(value).replace(".", decimal_mark)
    return value.isoformat(" ") if isinstance(value, datetime) else str(value)
