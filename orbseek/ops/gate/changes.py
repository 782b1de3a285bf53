"""Which pages two generations have in common, by their hashes."""

import numpy as np

from orbcore.store.generations import Generation
from orbcore.store.layout import Array


class Changes:
    """Each array has a flag for each page of one generation."""

    def __init__(self, old: Generation, new: Generation) -> None:
        self.old, self.new = old, new
        self.removed, self.added = _unshared(_id_hashes(old), _id_hashes(new))
        outdated, fresh = _unshared(old["page_hashes"], new["page_hashes"])
        self.outdated, self.changed = outdated & ~self.removed, fresh & ~self.added

    def counts(self) -> tuple[int, int, int]:
        return int(self.added.sum()), int(self.changed.sum()), int(self.removed.sum())

    def is_empty(self) -> bool:
        """Redirects are no part of a page, but they show in the link graph."""
        return (
            self.old.manifest.get("recipe") == self.new.manifest.get("recipe")
            and np.array_equal(self.old["link_targets"], self.new["link_targets"])
            and not any(self.counts())
        )


def _id_hashes(generation: Generation) -> Array:
    from indexer.strings.spans import Spans  # these load Numba, as only a build's gate needs to
    from indexer.strings.table import hashes

    return hashes(Spans.cut(generation["ids"].copy(), generation["id_offsets"].astype(np.int64)))


def _unshared(left: Array, right: Array) -> tuple[Array, Array]:
    """Which items of each are not in the other. There are usually few, and they search quickly."""
    odd = np.setxor1d(left, right, assume_unique=True)
    if not len(odd):
        return np.zeros(len(left), bool), np.zeros(len(right), bool)

    def is_odd(items: Array) -> Array:
        return np.asarray(odd.take(odd.searchsorted(items), mode="clip") == items)

    return is_odd(left), is_odd(right)
