"""Finding the user's own object, and carrying it to worker processes."""

import importlib
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from ehrlake.errors import EhrlakeError, suggestion


def load_object(reference: str) -> Any:
    """The object that `package.module:name` names. The working folder is searched too."""
    module_name, _, path = reference.partition(":")
    if not all(part.isidentifier() for part in (*module_name.split("."), *path.split("."))):
        raise EhrlakeError(
            f"Cannot read {reference!r}. Write package.module:name, such as "
            "lightgbm:LGBMClassifier, or my_model:model for my_model.py in the working folder."
        )
    found: Any = _imported(module_name, reference)
    for name in path.split("."):
        if not hasattr(found, name):
            public = [known for known in dir(found) if not known.startswith("_")]
            raise EhrlakeError(
                f"Cannot load {reference}: there is no {name!r} in {module_name}. "
                f"{suggestion(name, public)}"
            )
        found = getattr(found, name)
    return found


def described(error: BaseException) -> str:
    """An error of the user's code, for a message of ours."""
    return f"{type(error).__name__}: {str(error).strip().rstrip('.')}"


@dataclass(frozen=True)
class Portable:
    """An object that any pickler can send to a worker that lacks the working folder's modules."""

    value: Any

    def __reduce__(self) -> tuple[Callable[[bytes], "Portable"], tuple[bytes]]:
        import cloudpickle

        registered = cloudpickle.list_registry_pickle_by_value()
        local = [module for module in _local_modules() if module.__name__ not in registered]
        for module in local:
            cloudpickle.register_pickle_by_value(module)
        try:
            return _arrived, (cloudpickle.dumps(self.value),)
        finally:
            for module in local:
                cloudpickle.unregister_pickle_by_value(module)


def _arrived(pickled: bytes) -> Portable:
    import cloudpickle

    return Portable(cloudpickle.loads(pickled))


def _imported(module_name: str, reference: str) -> ModuleType:
    # Last, so that a file in the working folder cannot stand in for a library.
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)
    importlib.invalidate_caches()
    try:
        return importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        absent = error.name if isinstance(error, ModuleNotFoundError) else None
        if not f"{module_name}.".startswith(f"{absent}."):
            problem = f"importing {module_name} failed with {described(error)}."
        elif module_name.endswith(".py"):
            problem = f"name the module without .py, as {reference.replace('.py:', ':')}."
        else:
            problem = (
                f"there is no module {absent!r}, installed or in {folder}. "
                "Install it beside ehrlake, or run from the folder that holds it."
            )
        raise EhrlakeError(f"Cannot load {reference}: {problem}") from error


def _local_modules() -> list[ModuleType]:
    folder = Path.cwd()
    local = []
    for name, module in list(sys.modules.items()):
        if "." in name or name == "ehrlake" or getattr(module, "__name__", None) != name:
            continue
        places = [vars(module).get("__file__"), *vars(module).get("__path__", ())]
        if any(isinstance(place, str) and Path(place).parent == folder for place in places):
            local.append(module)
    return local
