"""A cache that does not keep its generation mapped."""

import weakref
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any


def cached_method[**P, T](method: Callable[P, T], size: int | None) -> Callable[P, T]:
    """An `lru_cache` for an object to keep of its own method. Wrapping the bound method would
    make a cycle, and a replaced generation would hold its disk space until the next collection."""
    bound: Any = method
    cached: Any = lru_cache(size)(partial(bound.__func__, weakref.proxy(bound.__self__)))
    return cached  # type: ignore[no-any-return]
