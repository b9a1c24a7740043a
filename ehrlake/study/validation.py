"""pydantic's findings as messages that say what to write instead."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ehrlake.errors import EhrlakeError, suggestion

Model = TypeVar("Model", bound=BaseModel)

_MOST_PROBLEMS = 8
_EXPECTED = {
    "tuple_type": "must be a list, in square brackets",
    "string_type": "must be text, in quotes",
    "model_type": "must be a table of keys",
    "dict_type": "must be a table of keys",
    "too_short": "must not be empty",
}


def validated(model: type[Model], values: Mapping[str, Any], where: str) -> Model:
    """`values` as a `model`, or an error that lists what is wrong with them in `where`."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = list(_problems(model, error.errors()))[:_MOST_PROBLEMS]
    separator = "\n  " if len(problems) > 1 else " "
    raise EhrlakeError(f"In {where}:{separator}{separator.join(problems)}")


def _problems(model: type[BaseModel], errors: list[ErrorDetails]) -> Iterator[str]:
    by_path: dict[tuple[str, ...], list[ErrorDetails]] = {}
    for error in errors:
        by_path.setdefault(_path(model, error)[0], []).append(error)
    for path, found in by_path.items():
        # A union reports each of its members, and the deepest finding is the one that was meant.
        if any(len(other) > len(path) and other[: len(path)] == path for other in by_path):
            continue
        error = next((each for each in found if each["type"] == "value_error"), found[0])
        sentence = _sentence(model, error)
        yield sentence if sentence.endswith((".", "?")) else f"{sentence}."


def _sentence(model: type[BaseModel], error: ErrorDetails) -> str:
    path, holder = _path(model, error)
    key, kind = ".".join(path), error["type"]
    if kind == "extra_forbidden":
        return f"unknown key {key!r}. {_nearest_key(model, holder, path[-1])}"
    if kind == "missing":
        return f"{key} is incomplete" if isinstance(error["loc"][-1], int) else f"{key} is required"
    if kind == "value_error":
        reason = error["msg"].removeprefix("Value error, ")
        return f"{key}: {reason}" if key else reason
    if kind == "literal_error":
        options = re.findall(r"'([^']*)'", error["ctx"]["expected"])
        return f"{key} cannot be {error['input']!r}. {suggestion(str(error['input']), options)}"
    expected = _EXPECTED.get(kind) or re.sub(r"^\w+ should", "must", error["msg"])
    return f"{key} {expected}; found {error['input']!r}"


def _path(model: type[BaseModel], error: ErrorDetails) -> tuple[tuple[str, ...], type[BaseModel]]:
    """The keys that lead to an error, less pydantic's own labels, and the table that holds it."""
    path: list[str] = []
    holder = model
    inner: type[BaseModel] | None = model
    named_by_user = False
    for position, part in enumerate(error["loc"], start=1):
        is_unknown = error["type"] == "extra_forbidden" and position == len(error["loc"])
        if named_by_user:
            path.append(str(part))
            named_by_user = False
        elif inner and (part in inner.model_fields or is_unknown):
            path.append(str(part))
            holder = inner
            annotation = None if is_unknown else holder.model_fields[str(part)].annotation
            named_by_user = getattr(annotation, "__origin__", None) is dict
            inner = _table_in(annotation)
    return tuple(path), holder


def _table_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_table_in, get_args(annotation))), None)


def _nearest_key(model: type[BaseModel], holder: type[BaseModel], key: str) -> str:
    for name, field in model.model_fields.items():
        table = _table_in(field.annotation)
        if table is field.annotation and table and key in table.model_fields:
            return f"It belongs in [{name}]."
    return suggestion(key, holder.model_fields)
