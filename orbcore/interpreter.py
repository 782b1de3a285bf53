"""Runs compiled loops as plain Python, for a small input that cannot wait for the compiler.

Numba widens an array's small integers before any arithmetic, and its casts and stores wrap around.
NumPy's scalars do neither, so a loop is given arrays and casts that do.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np

_INTEGERS = np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32
# Not uint64, whose arithmetic wraps around in NumPy too.
_WIDER: dict[type, type] = dict.fromkeys(_INTEGERS, int) | {np.float32: np.float64}
_get, _set = np.ndarray.__getitem__, np.ndarray.__setitem__


class Interpreted:
    """Takes the place of a compiled function."""

    def __init__(self, function: Any) -> None:
        self.py_func = function  # as Numba names it

    def __call__(self, *arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            result = _rebound(self.py_func)(*map(_as_in_loop, arguments))
        return _as_outside(result)


class _Array(np.ndarray):
    def __getitem__(self, index: Any) -> Any:
        item = _get(self, index)
        return wider(item) if (wider := _WIDER.get(type(item))) else item

    def __setitem__(self, index: Any, value: Any) -> None:
        try:
            _set(self, index, value)
        except OverflowError:
            _set(self, index, _CASTS[self.dtype.type](value))


def _cast(kind: Any) -> Any:
    """Takes the place of an integer type, as a cast and as a dtype."""
    least, mask = np.iinfo(kind).min, (1 << np.iinfo(kind).bits) - 1
    result = _WIDER.get(kind, kind)
    # Most casts are of a few small numbers, and looking one up is several times faster.
    cast: Any = lru_cache(1 << 16)(lambda value: result((int(value) - least & mask) + least))
    cast.dtype = np.dtype(kind)
    return cast


@cache
def _rebound(function: Any) -> Callable[..., Any]:
    """A copy of the function, with what its global names stand for in a loop."""
    names = _Globals(function.__globals__)
    return FunctionType(
        function.__code__, names, argdefs=function.__defaults__, closure=function.__closure__
    )


class _Globals(dict[str, Any]):
    """Filled as names are used, so that only what a loop needs is converted."""

    def __init__(self, outer: dict[str, Any]) -> None:
        self._outer = outer

    def __missing__(self, name: str) -> Any:
        value = self[name] = _as_in_loop(self._outer[name])
        return value


def _as_in_loop(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.view((np.record, value.dtype) if value.dtype.names else value.dtype, _Array)
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(_as_in_loop, value))
    if hasattr(value, "py_func"):
        return _rebound(value.py_func)
    if isinstance(value, type):
        return _CASTS.get(value, value)
    if value is np:
        return _NUMPY
    return wider(value) if (wider := _WIDER.get(type(value))) else value


def _as_outside(value: Any) -> Any:
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(_as_outside, value))
    if isinstance(value, np.ndarray):
        return np.asarray(value)
    return value.item() if isinstance(value, np.generic) else value


_CASTS: dict[type, Any] = {kind: _cast(kind) for kind in (*_INTEGERS, np.uint64)}
_NUMPY = SimpleNamespace(vars(np) | {kind.__name__: cast for kind, cast in _CASTS.items()})
