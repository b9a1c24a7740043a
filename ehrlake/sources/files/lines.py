"""A text file as chunks of whole lines in UTF-8."""

import codecs
from collections.abc import Iterator

from xxhash import xxh3_128

from ehrlake.errors import EhrlakeError
from ehrlake.sources.files.source import Source

MOST_LINE_BYTES = 16 * 2**20
_USUAL_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


def chunks(
    source: Source, encoding: str | None, size: int, digest: xxh3_128 | None = None
) -> Iterator[bytes]:
    """About `size` bytes at a time, each ending in a line feed. `digest` gets the file's own."""
    rest = b""
    for number, chunk in enumerate(_recoded(source, encoding, size, digest)):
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
    source: Source, encoding: str | None, size: int, digest: xxh3_128 | None
) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
    expanded = 0
    try:
        with source.open() as file:
            while chunk := file.read(size) + file.readline(MOST_LINE_BYTES):
                if digest:
                    digest.update(chunk)
                expanded += len(chunk)
                source.check_expansion(expanded)
                if decoder is None and not _is_plain_ascii(chunk):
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


def _is_plain_ascii(chunk: bytes) -> bool:
    """Such a chunk is UTF-8 as it stands, and says nothing of how the rest is encoded."""
    return chunk.isascii() and b"\0" not in chunk[:4]


def _encoding(source: Source, chunk: bytes) -> str:
    from charset_normalizer import from_bytes

    whole_characters = chunk + b"\0" * (len(chunk) % 2)  # A line feed in UTF-16 has two bytes.
    # The library takes units and codes for noise, hence the high threshold, and may rank `Âµg`
    # above `µg`, hence UTF-8 first wherever it fits.
    matches = from_bytes(
        whole_characters, steps=1, chunk_size=32, threshold=3, cp_isolation=_USUAL_ENCODINGS
    )
    if not matches:
        raise EhrlakeError(
            f"{source.label} is not text in UTF-8, UTF-16 or cp1252. If it is text, name its "
            "encoding with --encoding; if not, give it the suffix of what it is."
        )
    return min(matches, key=lambda match: match.encoding != "utf_8").encoding
