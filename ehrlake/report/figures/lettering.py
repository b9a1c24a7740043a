"""Fitting text into a given width, so that no label is clipped or runs into another."""

from functools import cache, lru_cache

from matplotlib import get_data_path
from matplotlib.ft2font import FT2Font, LoadFlags

SIZE = 8.0
"""Points."""
LINE = SIZE * 1.25 / 72
"""The height of a line, in inches like every other length here."""

_LONGEST = 400
_REMEMBERED = 4096


@cache
def _font(bold: bool) -> FT2Font:
    font = FT2Font(f"{get_data_path()}/fonts/ttf/DejaVuSans{'-Bold' if bold else ''}.ttf")
    font.set_size(SIZE, 72)
    return font


@cache
def _advance(character: str, bold: bool) -> float:
    font = _font(bold)
    if not font.get_char_index(ord(character)):
        return 1.2 * SIZE / 72  # The reader's own font supplies it, about a square wide.
    return font.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 72


@lru_cache(_REMEMBERED)
def width(text: str, bold: bool = False) -> float:
    """The width of the longest line."""
    return max(sum(_advance(character, bold) for character in line) for line in text.split("\n"))


def unbroken(text: str, bold: bool = False) -> float:
    """The least room in which the text wraps between words only."""
    return max((width(word, bold) for word in text.split()), default=0.0)


def height(text: str) -> float:
    return (text.count("\n") + 1) * LINE if text else 0.0


@lru_cache(_REMEMBERED)
def fitted(text: str, room: float, lines: int = 3, bold: bool = False) -> str:
    """The text wrapped to the room. If that takes too many lines, its middle gives way."""
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    keep = min(len(text), _LONGEST)
    while True:
        wrapped = _wrapped(_shortened(text, keep), room, bold)
        if len(wrapped) <= lines or keep <= 4:
            return "\n".join(wrapped)
        keep = max(keep * 19 // 20, 4)


def _shortened(text: str, keep: int) -> str:
    """At most so many characters from the two ends, in whole words where there are several."""
    if keep >= len(text):
        return text
    head, tail = text[: keep * 2 // 3], text[-(keep // 3) :]
    return f"{head.rsplit(' ', 1)[0]}…{tail.split(' ', 1)[-1]}"


def _wrapped(text: str, room: float, bold: bool) -> list[str]:
    """Lines end at a space if there is one, else between the parts of a name, else anywhere."""
    lines, start, used, space, joint = [], 0, 0.0, 0, 0
    for position, character in enumerate(text):
        used += _advance(character, bold)
        if used > room + 1e-9 and position > start and character != " ":
            end = next((at for at in (space, joint) if at > start), position)
            lines.append(text[start:end].rstrip())
            start, used = end, width(text[end : position + 1], bold)
        if character == " ":
            space = position + 1
        elif character in "_/-" or (character.islower() and text[position + 1 :][:1].isupper()):
            joint = position + 1
    return [*lines, text[start:]]
