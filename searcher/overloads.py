"""Lets compiled loops call plain functions, whose own modules then need not import Numba."""

from collections.abc import Callable
from typing import Any

from numba.extending import overload

_overload: Any = overload


def allow_in_loops(*functions: Callable[..., Any], allocates: bool = True) -> None:
    """Functions that allocate nothing run faster, as Numba then counts no references."""
    for function in functions:
        replace_in_loops(function, function, allocates)


def replace_in_loops(
    plain: Callable[..., Any], compiled: Callable[..., Any], allocates: bool = True
) -> None:
    """Where a compiled loop calls `plain`, it runs `compiled` instead."""
    options = {"error_model": "numpy", "_nrt": allocates}
    _overload(plain, options, strict=False)(lambda *arguments: compiled)
