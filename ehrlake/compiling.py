"""How loops that cannot be vectorised are compiled. Importing this module imports numba."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from numba import njit

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compiled(function: _Function) -> _Function:
    """The function as machine code, which is cached on disk and lets other threads run."""
    # Reordering a sum lets it use vector instructions. NaN and infinity keep their meaning.
    machine = njit(function, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
    # Where neither the installation nor the home folder can be written, each process compiles.
    with suppress(RuntimeError):
        machine.enable_caching()
    return cast(_Function, machine)
