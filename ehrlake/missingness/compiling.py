"""How this package's loops are compiled. Importing this module imports numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compiled(function: _Function) -> _Function:
    """The function as machine code, which is cached on disk and lets other threads run."""
    options = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}}
    return cast(_Function, njit(function, cache=True, nogil=True, **options))
