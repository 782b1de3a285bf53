"""Loads the compiled scorer, which takes a second, and far longer the first time."""

import os
from functools import partial

from orbcore.child import in_child
from orbseek.api.index import Index
from orbseek.config import Config
from searcher.request import SearchRequest


def warmed(index: Index) -> Index:
    """The same index, compiled and ready. Another process does any compiling, as here it would
    hold up the keys, and a crawl."""
    from orbcore.jit import is_cached

    loaded: list[Index] = []
    if is_cached(lambda: loaded.append(_exercised(index))):
        return loaded[0]
    first = index.searcher().snapshots[0]
    with in_child(partial(_compile, Config(first.generation.folder))) as compiler:
        compiler.wait()
    return _exercised(index)


def _compile(config: Config) -> None:
    os.nice(10)  # searches work meanwhile, but a first run's build is waited for
    _exercised(Index(config))


def _exercised(index: Index) -> Index:
    compiled = index.reopened(compiled=True)
    for snapshot in compiled.searcher().snapshots:
        snapshot.warm_up()
    for word in compiled.complete("", 1):
        compiled.answer(SearchRequest(f"{word} {word[:1]}", partial=True)).as_json()
    return compiled
