"""Caches that neither keep a generation mapped nor make threads wait for each other."""

import weakref
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, Generic, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def cached_method(method: Callable[P, T], size: int | None) -> Callable[P, T]:
    """An `lru_cache` for an object to keep of its own method. Wrapping the bound method would
    make a cycle, and a replaced generation would hold its disk space until the next collection."""
    bound: Any = method
    cached: Any = lru_cache(size)(partial(bound.__func__, weakref.proxy(bound.__self__)))
    return cached  # type: ignore[no-any-return]


class lazy_property(Generic[T]):
    """A `cached_property` without Python 3.11's lock, which all instances share."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value
