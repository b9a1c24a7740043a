"""The error for a user's mistake."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_LISTED = 12


class EhrlakeError(Exception):
    """Something that the user can put right. The message says what, where and how."""

    def _render_traceback_(self) -> list[str]:
        """What IPython shows in place of a traceback."""
        return [f"EhrlakeError: {self}"]


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or lists the first few."""
    by_folded = {option.casefold(): option for option in known}
    if nearest := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    options = list(by_folded.values())
    if not options:
        return "There are none to choose from."
    more = f" and {len(options) - _MOST_LISTED} more" if len(options) > _MOST_LISTED else ""
    return f"Choose from {', '.join(options[:_MOST_LISTED])}{more}."


def unknown(kind: str, name: str, known: Iterable[str]) -> EhrlakeError:
    """The error for a name that is none of the known ones."""
    return EhrlakeError(f"Unknown {kind} {name!r}. {suggestion(name, known)}")
