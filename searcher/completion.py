"""Completes a query's last word from the pages that the rest of it finds."""

from collections.abc import Callable, Sequence
from itertools import islice
from math import ceil, sqrt
from typing import TYPE_CHECKING

import numpy as np

from orbcore.store.layout import Array, offsets
from searcher.query.plan import Plan
from searcher.query.tree import Phrase, Text
from searcher.readers.postings import pages_with
from searcher.readers.wordlist import Word, commonness, plain

if TYPE_CHECKING:
    from searcher.snapshot import Snapshot

# Of the words that start so, the commonest are tried, up to these limits.
MAX_CANDIDATES, MAX_POSTINGS = 1000, 2_000_000
MAX_EARLIER_WORDS = 8
SPARE_FINALISTS, SAMPLED_PAGES = 6, 1000  # for asking which words follow the one before

# How often a word follows the one before, and then how many of the pages have it.
type Merit = tuple[float, float]
type Completions = list[tuple[Merit, str]]


def complete(snapshots: Sequence[Snapshot], plans: list[Plan], prefix: str, k: int) -> list[str]:
    """`plans` are those of the earlier words and the filters. If no page has all those words and
    a completion, only the filters count."""
    merits: dict[str, Merit] = {}
    spellings: dict[str, str] = {}
    for with_words in (True, False) if plans[0].text else (False,):
        for snapshot, plan in zip(snapshots, plans, strict=True):
            earlier = plan.text.split()[-MAX_EARLIER_WORDS:] if with_words else []
            for merit, word in _completions(snapshot, plan, earlier, prefix, k):
                spellings.setdefault(key := plain(word), word)
                before = merits.get(key, (0, 0))
                merits[key] = before[0] + merit[0], before[1] + merit[1]
        if merits:
            break
    return [spellings[key] for key in sorted(merits, key=merits.__getitem__, reverse=True)[:k]]


def _completions(
    snapshot: Snapshot, plan: Plan, earlier: list[str], prefix: str, k: int
) -> Completions:
    matcher, speller, analyser = snapshot.matcher, snapshot.speller, snapshot.analyser
    if not (earlier or plan.conditions):
        words = speller.distinct(_starting(snapshot, prefix, 8 * (k + SPARE_FINALISTS)))
        return [((0, commonness(word)), speller.written(word)) for word in islice(words, k)]

    typed = analyser.words(" ".join(earlier))
    required = [Text(word.text) for word in typed if not word.stop]
    among = matcher.meeting([*plan.conditions, *required], matcher.present)
    if not among.any():
        return []
    repeats = {word.commonest for word in typed}
    counted = _counted(snapshot, _starting(snapshot, prefix, MAX_CANDIDATES), among)
    counts = {word: n / (1 + word.form) for word, n in counted if n and word.term not in repeats}

    def best(merit: Callable[[Word], float]) -> dict[Word, str]:
        words = speller.distinct(sorted(counts, key=merit, reverse=True), among)
        return {word: speller.written(word) for word in islice(words, k + SPARE_FINALISTS)}

    finalists = best(counts.__getitem__)
    if not earlier:
        return [((0, counts[word]), text) for word, text in finalists.items()]
    # Long pages have every common word, whatever else they have.
    finalists |= best(lambda word: counts[word] * analyser.idf(word.pages))

    pages, sample = np.flatnonzero(among), np.zeros_like(among)
    step = ceil(len(pages) / SAMPLED_PAGES)
    sample[pages[::step]] = True
    found: Completions = []
    for word, text in finalists.items():
        following = matcher.meeting([Phrase(f"{earlier[-1]} {text}")], sample)
        # A long identifier is rare, but a plain word is likelier to be meant.
        rarity = sqrt(analyser.idf(word.pages) + 0.5) / (len(analyser.words(text)) or 1)
        followers = int(following.sum()) * step / (1 + word.form)
        found.append(((followers * rarity, counts[word] * rarity), text))
    return found


def _starting(snapshot: Snapshot, prefix: str, most: int) -> list[Word]:
    """The words that start so, except those found mostly outside pages' text, as in fragments."""
    in_text = snapshot.generation["term_counts"].data
    words = snapshot.words.starting(prefix, most)
    return [word for word in words if 2 * in_text[word.term] >= word.pages]


def _counted(snapshot: Snapshot, words: list[Word], among: Array) -> list[tuple[Word, int]]:
    """For each word, how many of these pages have its term."""
    if not (sizes := {word.term: word.pages for word in words}):
        return []
    edges = offsets(np.array(list(sizes.values())))
    terms = np.array(list(sizes))[edges[:-1] < MAX_POSTINGS]
    passing = np.flatnonzero(among[pages_with(snapshot.generation, terms)])
    counts = dict(zip(sizes, np.diff(passing.searchsorted(edges)).tolist(), strict=True))
    return [(word, counts[word.term]) for word in words]
