"""Which pages two generations have in common, by their hashes."""

import numpy as np

from orbcore.store.generations import Generation
from orbcore.store.layout import Array


class Changes:
    """Each array has a flag for each page of one generation."""

    def __init__(self, old: Generation, new: Generation) -> None:
        self.old, self.new = old, new
        self.old_ids = _id_hashes(old)
        self.removed, self.added = _unshared(self.old_ids, _id_hashes(new))
        outdated, fresh = _unshared(old["page_hashes"], new["page_hashes"])
        self.outdated, self.changed = outdated & ~self.removed, fresh & ~self.added

    def counts(self) -> tuple[int, int, int]:
        return int(self.added.sum()), int(self.changed.sum()), int(self.removed.sum())

    def marks(self) -> Array:
        """A hash for each addition, change and removal."""
        fresh = self.new["page_hashes"][self.added | self.changed]
        return np.concatenate([fresh, self.old_ids[self.removed]])

    def is_empty(self) -> bool:
        """Redirects are no part of a page, but they show in the link graph."""
        return (
            self.old.manifest.get("recipe") == self.new.manifest.get("recipe")
            and np.array_equal(self.old["link_targets"], self.new["link_targets"])
            and not len(self.marks())
        )


def repeats(new: Generation, live: Generation, rejected: Generation, banned: Array) -> bool:
    """Whether a build has a rejected one's new settings, or most of its changes to pages.
    Some page changes every night, so only refusing an exact copy would be no use.
    That the `banned` pages of the live one were left out is not what was rejected."""
    recipe = new.manifest.get("recipe")
    if recipe == rejected.manifest.get("recipe") != live.manifest.get("recipe"):
        return True
    refused = Changes(live, rejected)
    unwanted = np.setdiff1d(refused.marks(), refused.old_ids[banned])
    return bool(2 * np.isin(unwanted, Changes(live, new).marks()).sum() > len(unwanted))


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
