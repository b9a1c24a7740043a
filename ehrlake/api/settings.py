"""A caller's keywords as changes to a study."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

from ehrlake.errors import EhrlakeError, unknown
from ehrlake.study import Study, validated

_SECTIONS = ("evaluate", "simulate", "sequences")
_LISTS = ("imputers", "models", "mechanisms", "rates", "scenarios", "repairs", "groups")
_NEED_A_MECHANISM = {"rates", "scenarios", "replicates", "emptied"}


def listed(value: Any) -> list[Any]:
    """One value or several, as a list. A dict gives its pairs."""
    if value is None:
        return []
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, Set):
        return sorted(value, key=str)
    is_array = getattr(value, "ndim", None) == 1
    return list(value) if isinstance(value, list | tuple) or is_array else [value]


def check_names(settings: Iterable[str], others: Iterable[str] = ()) -> None:
    """Refuse a keyword that is neither a study's key nor one of the caller's `others`."""
    known = [*_section_of(Study()), *others]
    if strange := set(settings).difference(known):
        raise unknown("setting", min(strange), known)


def normalised(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that were given, in the forms that a study file has for them."""
    given = {
        key: listed(value) if key in _LISTS else value
        for key, value in settings.items()
        if value is not None
    }
    if isinstance(given.get("oversample"), bool):
        given["oversample"] = "yes" if given["oversample"] else "no"
    if given.get("mechanisms") == ["none"]:
        given["mechanisms"] = []
    if not isinstance(given.get("reference", {}), Mapping):
        raise EhrlakeError('Give each reference with its column: reference={"sex": "female"}.')
    return given


def overridden(study: Study, settings: Mapping[str, Any]) -> Study:
    """The study with each setting in place of its own, in whichever section has that key."""
    sections = {name: getattr(study, name) for name in _SECTIONS}
    check_names(settings)
    section_of = _section_of(study)
    for name, section in sections.items():
        given = {key: value for key, value in settings.items() if section_of[key] == name}
        if "reference" in given:
            given["reference"] = {**section.reference, **given["reference"]}
        sections[name] = validated(type(section), section.model_dump() | given, "the options")
    if not sections["simulate"].mechanisms and (idle := settings.keys() & _NEED_A_MECHANISM):
        option = {"rates": "rate", "scenarios": "scenario"}.get(min(idle), min(idle))
        raise EhrlakeError(f"--{option} needs a mechanism. Add --mechanism.")
    return study.model_copy(update=sections)


def _section_of(study: Study) -> dict[str, str]:
    return {key: name for name in _SECTIONS for key in type(getattr(study, name)).model_fields}
