"""Reading a study from a file, a mapping or the built-in ones, with what it extends."""

import tomllib
from collections.abc import Mapping
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

from ehrlake.errors import EhrlakeError, suggestion, unknown
from ehrlake.study.definition import DEFINING_KEYS, RULES_WITHOUT_HORIZON
from ehrlake.study.study import Study
from ehrlake.study.validation import validated

_LARGEST_FILE = 16 * 2**20


def built_in_studies() -> dict[str, str]:
    """The name and description of each built-in study."""
    return {name: tomllib.loads(study_text(name))["description"] for name in _built_in_names()}


def study_text(name: str) -> str:
    """The file of a built-in study, to start one's own from."""
    if name not in _built_in_names():
        raise unknown("study", name, _built_in_names())
    return files(__package__).joinpath("built_in", f"{name}.toml").read_text(encoding="utf-8")


def load_study(
    source: str | PathLike[str] | Mapping[str, Any] | Study, *, for_table: bool = False
) -> Study:
    """A built-in study by its name, a study file, or the same keys as a mapping.

    A study `for_table` need not define a cohort.
    """
    if isinstance(source, Study):
        study = source
    elif isinstance(source, Mapping):
        study = validated(Study, _extended(dict(source), Path(), ()), "the study")
    else:
        study = validated(Study, _read(source, Path(), ()), str(source))
    if not for_table:
        study.require_cohort()
    return study


def _built_in_names() -> list[str]:
    entries = files(__package__).joinpath("built_in").iterdir()
    return sorted(entry.name.removesuffix(".toml") for entry in entries)


def _read(source: str | PathLike[str], folder: Path, chain: tuple[Path, ...]) -> dict[str, Any]:
    if isinstance(source, str) and source in _built_in_names():
        return {"name": source, **tomllib.loads(study_text(source))}
    path = folder / source
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST_FILE + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise EhrlakeError(
            f"{str(source)!r} is neither a built-in study nor a file that can be read ({reason}). "
            + suggestion(str(source), _built_in_names())
        ) from None
    if path.resolve() in chain:
        raise EhrlakeError(f"{path} extends itself. Remove one of the `extends` keys.")
    keys = {"name": path.stem, **_parsed(content, path)}
    return _extended(keys, path.parent, (*chain, path.resolve()))


def _parsed(content: bytes, path: Path) -> dict[str, Any]:
    if len(content) > _LARGEST_FILE:
        raise EhrlakeError(f"{path} is over 16 MB, so it is not a study file. Check the path.")
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise EhrlakeError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise EhrlakeError(
            f'{path} is not valid TOML: {error}. Text and codes need quotes, as in "365d".'
        ) from None


def _extended(keys: dict[str, Any], folder: Path, chain: tuple[Path, ...]) -> dict[str, Any]:
    if (parent := keys.pop("extends", None)) is None:
        return keys
    if not isinstance(parent, str | PathLike):
        raise EhrlakeError(f"extends must name one built-in study or file; found {parent!r}.")
    merged = _read(parent, folder, chain)
    if keys.keys() & {"cohort", "features", "concepts"}:
        merged.pop("description", None)  # It would describe another study.
    for name, value in keys.items():
        inherited = merged.get(name)
        if isinstance(value, Mapping) and isinstance(inherited, dict):
            void = _overruled(value) if name == "cohort" else ()
            value = {**{key: inherited[key] for key in inherited if key not in void}, **value}
        merged[name] = value
    return merged


def _overruled(cohort: Mapping[str, Any]) -> list[str]:
    """The inherited keys that cannot stand beside these, since TOML has no way to unset a key."""
    index = cohort.get("index")
    rule = index.get("rule") if isinstance(index, Mapping) else index
    return [
        *(DEFINING_KEYS if "sql" in cohort else ()),
        *(["sql"] if "index" in cohort else ()),
        *(["horizon"] if rule in RULES_WITHOUT_HORIZON else ()),
        *(["test_from"] if "test_share" in cohort else ()),
    ]
