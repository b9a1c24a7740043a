"""A text file as chunks of whole lines in UTF-8."""

import codecs
from collections.abc import Callable, Iterator
from math import inf

from ehrlake.errors import EhrlakeError
from ehrlake.sources.files.source import Source
from ehrlake.sources.options import MOST_LINE_BYTES

_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_NARROW = ["utf_8", "cp1252"]


def chunks(
    source: Source, encoding: str | None, size: int, seen: Callable[[bytes], None]
) -> Iterator[bytes]:
    """About `size` bytes at a time, each ending in a line feed. `seen` gets the file's own."""
    rest = b""
    for number, chunk in enumerate(_recoded(source, encoding, size, seen)):
        chunk = rest + (chunk if number else chunk.removeprefix(codecs.BOM_UTF8))
        if b"\n" not in chunk:
            chunk = chunk.replace(b"\r", b"\n")
        end = chunk.rfind(b"\n") + 1
        rest = chunk[end:]
        if len(rest) >= MOST_LINE_BYTES:
            raise too_long(source)
        if end:
            yield chunk[:end]
    if rest := rest.rstrip(b"\x1a"):  # DOS's mark for the end of a file.
        yield rest + b"\n"


def too_long(source: Source, line: int | None = None) -> EhrlakeError:
    """The error for a record past the limit."""
    where = f"{source.label}, line {line}: a record" if line else f"{source.label} has a line that"
    return EhrlakeError(
        f"{where} is longer than the limit of {MOST_LINE_BYTES // 2**20} MiB. Check that the file "
        "is a table with one row a line, and that every quotation mark is closed."
    )


def _recoded(
    source: Source, encoding: str | None, size: int, seen: Callable[[bytes], None]
) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
    expanded = 0
    try:
        with source.open() as file:
            while chunk := file.read(size) + file.readline(MOST_LINE_BYTES):
                seen(chunk)
                expanded += len(chunk)
                source.check_expansion(expanded)
                # ASCII reads alike in all the usual encodings, so it is no evidence for one.
                if decoder is None and (not chunk.isascii() or b"\0" in chunk[:4]):
                    encoding = _encoding(source, chunk)
                    decoder = codecs.getincrementaldecoder(encoding)()
                yield decoder.decode(chunk).encode() if decoder else chunk
        if decoder:
            yield decoder.decode(b"", final=True).encode()
    except UnicodeError:
        raise EhrlakeError(
            f"{source.label} is not {encoding} text throughout. Name its encoding with "
            "--encoding, such as --encoding cp1252."
        ) from None


def _encoding(source: Source, chunk: bytes) -> str:
    from charset_normalizer import from_bytes

    end = chunk.rfind(b"\n") if b"\n" in chunk else len(chunk)
    sample = chunk[: end + end % 2] if chunk[end:].isascii() else chunk
    usual = _WIDE if b"\0" in chunk[:4] or chunk.startswith(_WIDE_MARKS) else _NARROW
    # Units and codes look like noise to the library, so none is ruled out as such, and valid
    # UTF-8 is taken before whatever looks more like prose.
    matches = from_bytes(sample, cp_isolation=usual, threshold=inf, preemptive_behaviour=False)
    match = next((one for one in matches if one.encoding == "utf_8"), matches.best())
    if match is None:
        raise EhrlakeError(
            f"{source.label} is not text in UTF-8, UTF-16 or cp1252. If it is text, name its "
            "encoding with --encoding; if not, give it the suffix of what it is."
        )
    return match.encoding
