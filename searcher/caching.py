"""Caches for what a generation is asked again and again."""

import weakref
from collections import OrderedDict
from collections.abc import Callable
from functools import lru_cache, partial
from threading import Lock
from typing import Any, Protocol


def cached_method[**P, T](method: Callable[P, T], size: int | None) -> Callable[P, T]:
    """An `lru_cache` of one object's method, for that object to hold. Caching the bound method
    would make a cycle, and a replaced generation would keep its disk space until a collection."""
    bound: Any = method
    cached: Any = lru_cache(size)(partial(bound.__func__, weakref.proxy(bound.__self__)))
    return cached  # type: ignore[no-any-return]


class Sized(Protocol):
    size: int


class SizedCache[K, V: Sized]:
    """An LRU cache whose values differ so much in size that their total is what it limits."""

    def __init__(self, make: Callable[[K], V], limit: int) -> None:
        self._make, self._room = make, limit
        self._values, self._lock = OrderedDict[K, V](), Lock()

    def get(self, key: K) -> V:
        try:
            self._values.move_to_end(key)
            return self._values[key]
        except KeyError:  # it is new, or another thread has just dropped it
            pass
        value = self._make(key)
        with self._lock:
            if self._values.setdefault(key, value) is value:  # another thread may have been first
                self._room -= value.size
            while self._room < 0 and len(self._values) > 1:
                self._room += self._values.popitem(last=False)[1].size
        return value
