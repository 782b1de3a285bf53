"""The query's words as they may be spelt in a page's text."""

from os.path import commonprefix
from typing import NamedTuple

from searcher.query.plan import Plan
from searcher.query.tree import Phrase
from searcher.readers.terms import MATCH, Terms


class HighlightTerm(NamedTuple):
    weight: float
    start: bytes  # what all the spellings begin with
    spellings: tuple[bytes, ...]  # longest first, with ASCII in lower case
    marked: bool = True


def highlights_of(plan: Plan, terms: Terms, language: str) -> list[HighlightTerm]:
    """What to look for in a page of this language, weightiest first."""
    highlights = set()
    for clause in (clause for one in (plan, *plan.alternatives) for clause in one.clauses):
        for term, _, _, kind in MATCH.iter_unpack(clause.matches):
            if clause.weight < 0 or not terms.is_of(term, language):
                continue
            by_start: dict[bytes, set[bytes]] = {}
            for spelling in "\0".join(terms[term].words).encode().lower().split(b"\0"):
                by_start.setdefault(spelling[:3], set()).add(spelling)
            weight = clause.weight * (1 if kind & clause.finding else 0.1) + 1e-9
            for spellings in by_start.values():
                ordered = sorted(spellings, key=len, reverse=True)
                highlights.add(HighlightTerm(weight, commonprefix(ordered) or b"", tuple(ordered)))  # noqa: RUF071
    words = sorted(highlights, reverse=True)
    # Words that stand as they were typed are tried first, and count once more.
    typed = [plan.text, *(node.text for node in plan.conditions if isinstance(node, Phrase))]
    typed += [other.text for other in plan.alternatives]
    runs = {text.strip().encode(errors="ignore").lower() for text in typed if " " in text.strip()}
    return [
        HighlightTerm(words[0].weight, run, (run,), False) for run in sorted(runs) if words
    ] + words


def byte_ranges(
    highlights: list[HighlightTerm], text: bytes, lower: bytes, start: int, end: int
) -> list[tuple[int, int]]:
    """Where the query's words lie in a stretch of text, in order. Those that touch are joined."""
    found = []
    for highlight in highlights:
        at = start - 1
        while highlight.marked and (at := lower.find(highlight.start, at + 1, end)) >= 0:
            if last := word_end(highlight, text, lower, at):
                found.append((at, last))
    ranges: list[tuple[int, int]] = []
    for first, last in sorted(found):
        if ranges and first <= ranges[-1][1]:
            ranges[-1] = ranges[-1][0], max(last, ranges[-1][1])
        else:
            ranges.append((first, last))
    return ranges


def matches_in(text: str, highlights: list[HighlightTerm]) -> list[tuple[int, int]]:
    """The same for a whole text, in characters."""
    data, matches, at, length = text.encode(), [], 0, 0
    for first, last in byte_ranges(highlights, data, data.lower(), 0, len(data)):
        start = length + len(data[at:first].decode(errors="ignore"))
        at, length = last, start + len(data[first:last].decode(errors="ignore"))
        matches.append((start, length))
    return matches


def word_end(highlight: HighlightTerm, text: bytes, lower: bytes, at: int) -> int:
    """Where one of the spellings ends, if it stands here as a word or a hump of one; else 0."""
    if _breaks(text, at):
        for spelling in highlight.spellings:
            if lower.startswith(spelling, at) and _breaks(text, at + len(spelling)):
                return at + len(spelling)
    return 0


def _breaks(text: bytes, at: int) -> bool:
    pair = text[at - 1 : at + 1]
    if pair.isalnum():
        return len(pair) < 2 or pair[1:].isupper()
    if pair.isascii():
        return True
    before = text[max(at - 4, 0) : at].decode(errors="ignore")[-1:]
    after = text[at : at + 4].decode(errors="ignore")[:1]
    return not (before.lower() != before.upper() and after.islower())
