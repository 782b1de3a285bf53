"""The second stage runs both compiled and interpreted. NumPy's own numbers are slow to interpret,
so its loops use these two functions, which `compiled` replaces."""

from typing import Any


def as_int(number: Any) -> int:
    """Compiled, this is a signed 64-bit integer: sums of unsigned ones would become floats."""
    return int(number)


def items_of(array: Any) -> Any:
    """A view of an array that reads and writes Python's own numbers. Compiled, it is the array."""
    return array.data
