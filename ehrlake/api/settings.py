"""A caller's keywords as changes to a study."""

from collections.abc import Mapping
from typing import Any

from ehrlake.errors import EhrlakeError, unknown
from ehrlake.study import Study, validated

_SECTIONS = ("evaluate", "simulate", "sequences")
_LISTS = ("imputers", "models", "mechanisms", "rates", "scenarios", "repairs", "groups")
_NEED_A_MECHANISM = {"rates", "scenarios", "replicates", "emptied"}


def listed(value: Any) -> list[Any]:
    """One value or several, as a list. A dict gives its pairs."""
    if isinstance(value, Mapping):
        return list(value.items())
    is_array = getattr(value, "ndim", None) == 1
    return list(value) if isinstance(value, list | tuple) or is_array else [value]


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
    section_of = {key: name for name, each in sections.items() for key in type(each).model_fields}
    if strange := settings.keys() - section_of.keys():
        raise unknown("setting", min(strange), section_of)
    for name, section in sections.items():
        given = {key: value for key, value in settings.items() if section_of[key] == name}
        if "reference" in given:
            given["reference"] = {**section.reference, **given["reference"]}
        sections[name] = validated(type(section), section.model_dump() | given, "the options")
    if not sections["simulate"].mechanisms and (idle := settings.keys() & _NEED_A_MECHANISM):
        option = {"rates": "rate", "scenarios": "scenario"}.get(min(idle), min(idle))
        raise EhrlakeError(f"--{option} needs a mechanism. Add --mechanism.")
    return study.model_copy(update=sections)
