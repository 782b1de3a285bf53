"""Whether a build brings back what was rolled back.

Pages may differ each night by a time, a counter or a random line, so hashes cannot tell. Each page
that the rejected generation changed is compared in three versions, as sets of word pairs, and
votes on whether the new one keeps that change or undoes it. Noise does neither, and has no vote.
"""

import re
from itertools import pairwise
from zlib import crc32

import numpy as np

from orbcore.store.generations import Generation
from orbcore.store.layout import Array
from orbseek.ops.gate.changes import Changes
from searcher.readers.pages import Pages

SAMPLE, LARGEST = 2000, 500  # pages compared: evenly spread, and those whose size changed most
PAIRS_KEPT = 16
MAX_TEXT = 200_000  # bytes of each

_MONTH = rb"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = re.compile(
    rb"\d{4}-\d\d-\d\d\S*|\b\d\d?[./]\d\d?[./]\d{2,4}|\b\d\d?:\d\d\S*(?: ?[ap]m)?|\b\d{10}\S*"
    rb"|\b(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\b"
    rb"|\b\d\d?(?:st|nd|rd|th)? %b|\b%b +\d\d?(?:st|nd|rd|th)?\b" % (_MONTH, _MONTH)
)


def repeats(new: Generation, live: Generation, rejected: Generation, never_back: Array) -> bool:
    """Whether a build has a rejected one's new settings, or most of its changes to pages.
    That the live one's `never_back` pages were left out is not what was rejected."""
    recipe = new.manifest.get("recipe")
    if recipe == rejected.manifest.get("recipe") != live.manifest.get("recipe"):
        return True
    # An upgrade changes every recipe, so the settings themselves are compared too.
    before, bad, after = map(_settings, (live, rejected, new))
    if (changed := [key for key in before if bad.get(key, before[key]) != before[key]]) and all(
        after.get(key) == bad[key] for key in changed
    ):
        return True
    refused, versions = Changes(live, rejected), [Pages(one) for one in (live, rejected, new)]
    ids = _sample(refused, versions[0], versions[1], never_back)
    if votes := list(filter(None, (_vote(id, *versions) for id in ids))):
        return sum(votes) > 0
    # Then it changed only links or times.
    fresh = rejected["page_hashes"][refused.changed]
    return bool(2 * np.isin(fresh, new["page_hashes"]).sum() > len(fresh))


def _settings(generation: Generation) -> dict[tuple[str, str], object]:
    sections = {name: generation.manifest[name] for name in ("settings", "rank", "search")}
    every = {(name, key): own[key] for name, own in sections.items() for key in own}
    return {key: every[key] for key in every if key[1] not in ("workers", "shard_bytes")}


def text_added(live: Generation, rejected: Generation, ids: set[str]) -> dict[str, list[int]]:
    """Samples of what a rejected generation added to some pages, for when it is gone."""
    versions, samples = (Pages(live), Pages(rejected)), {}
    for id in sorted(ids)[:: len(ids) // SAMPLE + 1]:
        before, bad = (_word_pairs(pages, id) or set() for pages in versions)
        if added := sorted(map(_hash, bad - before))[:PAIRS_KEPT]:
            samples[id] = added
    return samples


def brings_back(new: Generation, samples: dict[str, list[int]]) -> bool:
    """Whether most of the sampled pages that a build has still hold their sample."""
    pages, votes = Pages(new), 0
    for id, sample in samples.items():
        if (pairs := _word_pairs(pages, id)) is not None:
            votes += 1 if 2 * len({*map(_hash, pairs)}.intersection(sample)) >= len(sample) else -1
    return votes > 0


def _hash(pair: tuple[bytes, bytes]) -> int:
    return crc32(b" ".join(pair))


def _sample(refused: Changes, live: Pages, rejected: Pages, never_back: Array) -> list[str]:
    old_sizes, new_sizes = (
        np.diff(one["text_offsets"]).astype(np.int64) for one in (refused.old, refused.new)
    )
    removed = np.flatnonzero(refused.removed & ~never_back)
    changed, added = np.flatnonzero(refused.changed), np.flatnonzero(refused.added)
    # Both generations are in the order of ids, so their changed pages pair off.
    growth = new_sizes[changed] - old_sizes[refused.outdated]
    sizes = np.concatenate([old_sizes[removed], abs(growth), new_sizes[added]])
    pages = np.concatenate([removed, changed, added]).tolist()
    spread = np.arange(0, len(pages), len(pages) // SAMPLE + 1)
    chosen = np.union1d(spread, np.argsort(sizes)[-LARGEST:]).tolist()
    return [(live if n < len(removed) else rejected).id(pages[n]) for n in chosen]


def _vote(id: str, live: Pages, rejected: Pages, new: Pages) -> int:
    """1 if the new version of a page keeps the rejected change, -1 if it undoes it, or 0."""
    before, bad, after = (_word_pairs(pages, id) for pages in (live, rejected, new))
    if bad is None:
        return 1 if after is None else -1
    if after is None:
        return 0 if before is not None else -1
    before = before or set()
    added, dropped, unseen = bad - before, before - bad, after - before - bad
    # Noise drops as much as it adds, each time.
    stays_dropped = max(len(dropped - after) - max(len(added - after), len(unseen)), 0)
    is_taken_out = max(len(added - after) - len(dropped - after), 0)
    kept, undone = len(added & after) + stays_dropped, len(dropped & after) + is_taken_out
    return int(np.sign(kept - undone))


def _word_pairs(pages: Pages, id: str) -> set[tuple[bytes, bytes]] | None:
    if (page := pages.find(id)) is None:
        return None
    document = pages.document(page)
    text = (document.title + b" " + document.text[:MAX_TEXT]).lower()
    return set(pairwise([b"", *_TIME.sub(b" ", text).split(), b""]))
