"""One name for each unit, however a source spells it."""

import re
import tomllib
import unicodedata
from functools import cache
from importlib.resources import files

_NO_UNIT = {"", "-", "n/a", "na", "none", "null", "nomatchingconcept", "unk", "unknown"}
_POWER_OF_TEN = re.compile(r"^[x*]?10[*^e(](\d+)\)?")


def unit_name(text: str | None) -> str | None:
    """The name of a spelled unit. One that the catalogue lacks is named by its folded text."""
    folded = _folded(text or "")
    return None if folded in _NO_UNIT else _known()[1].get(folded, folded)


def unit_of(concept_id: int | None, text: str | None, concept_code: str | None) -> str | None:
    """The unit of a reading, from its unit concept, that concept's code, or the source's text."""
    by_id, by_spelling = _known()
    if concept_id in by_id:
        return by_id[concept_id]
    for spelling in (concept_code, text):
        if name := by_spelling.get(_folded(spelling or "")):
            return name
    if not concept_id:
        return unit_name(text)
    return unit_name(concept_code) or unit_name(text) or f"unit {concept_id}"


def _folded(text: str) -> str:
    plain = unicodedata.normalize("NFKC", re.sub("(?<=10)(?=[³⁶⁹¹])", "*", text)).casefold()
    plain = "".join(plain.split()).replace("\N{GREEK SMALL LETTER MU}", "u")
    return _POWER_OF_TEN.sub(r"10*\1", plain.replace("\N{MULTIPLICATION SIGN}", "x"))


@cache
def _known() -> tuple[dict[int, str], dict[str, str]]:
    units = tomllib.loads(files(__package__).joinpath("units.toml").read_text(encoding="utf-8"))
    by_id = {concept_id: name for name, unit in units.items() for concept_id in unit["ids"]}
    by_spelling = {
        _folded(spelling): name
        for name, unit in units.items()
        for spelling in (name, *unit["spellings"])
    }
    return by_id, by_spelling
