"""Lets compiled loops call plain functions, whose own modules then need not import Numba."""

from collections.abc import Callable
from typing import Any

from numba.extending import overload

_overload: Any = overload


def link(*functions: Callable[..., Any], allocates: bool = True) -> None:
    """Those that allocate nothing are spared the counting of references."""
    for function in functions:
        replace(function, function, allocates)


def replace(
    plain: Callable[..., Any], compiled: Callable[..., Any], allocates: bool = True
) -> None:
    """Compiled loops run the second where they call the first."""
    options = {"error_model": "numpy", "_nrt": allocates}
    _overload(plain, options, strict=False)(lambda *arguments: compiled)
