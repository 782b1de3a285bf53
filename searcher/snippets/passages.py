"""The passage of a page that best answers a query, with the query's words marked."""

from os.path import commonprefix
from typing import NamedTuple

from stringzilla import contains, count, find  # on a whole page, many times faster than bytes'

from orbcore.store.documents import ROLE_BITS, TEMPLATE, Document, Role
from orbcore.text import printable
from searcher.query.plan import Plan
from searcher.query.tree import Phrase
from searcher.readers.terms import MATCH, Terms

LENGTH, LEAD = 240, 60  # bytes in a passage, and how many may come before its first match
# Passages are tried around the weightiest words on the page: at their first few places, and then
# only in headings, for a while.
TRIED_WORDS, TRIED_PLACES, TRIED_FOR_HEADINGS = 2, 8, 100
_IS_TEMPLATE = bytes(byte & TEMPLATE > 0 for byte in range(256))
_IS_HEADING = bytes(Role.H1 <= byte & ROLE_BITS <= Role.TERM for byte in range(256))
_STOPS = bytes(byte & TEMPLATE > 0 or Role.H1 <= byte & ROLE_BITS <= Role.H6 for byte in range(256))


class HighlightTerm(NamedTuple):
    weight: float
    start: bytes  # what all the spellings begin with
    spellings: tuple[bytes, ...]  # longest first, with ASCII in lower case
    marked: bool = True


class Passage(NamedTuple):
    start: int
    block: int
    text: str
    highlights: list[tuple[int, int]]  # character offsets of the query's words


def highlights_of(plan: Plan, terms: Terms, language: str) -> list[HighlightTerm]:
    """What to look for in a page of this language, weightiest first."""
    highlights = set()
    for clause in plan.clauses:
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
    runs = {text.strip().encode(errors="ignore").lower() for text in typed if " " in text.strip()}
    return [
        HighlightTerm(words[0].weight, run, (run,), False) for run in sorted(runs) if words
    ] + words


class PassageFinder:
    def __init__(self, document: Document, highlights: list[HighlightTerm]) -> None:
        self._text, self._roles, self._lower = document.text, document.roles, document.text.lower()
        self._highlights = [
            highlight for highlight in highlights if contains(self._lower, highlight.start)
        ]
        self.document = document
        self.weight = (
            self._highlights[0].weight if self._highlights else 0
        )  # of its weightiest word

    def best(self) -> Passage:
        start, block = self._best_place() or self._opening()
        return Passage(start, block, *self._highlighted(start, self._end(start, block)))

    def _best_place(self) -> tuple[int, int] | None:
        """Where the best passage starts, and in which block."""
        roles, lower, tried = self._roles, self._lower, 0
        weights = [(highlight.start, highlight.weight) for highlight in self._highlights]
        best, best_score = None, 0.0
        # All the words together; in a web page, in a heading that says little else.
        enough = sum(weight for _, weight in weights) * (1.5 if roles else 1)
        for highlight in self._highlights:
            block = counted = found = role = first = 0
            at = -1
            for _ in range(TRIED_FOR_HEADINGS):
                at = find(lower, highlight.start, at + 1)
                if at < 0 or (found >= TRIED_PLACES and not roles):
                    break
                if roles:
                    block, counted = block + count(lower, b"\n", counted, at), at
                    role = roles[block]
                    if role & TEMPLATE or (found >= TRIED_PLACES and not _IS_HEADING[role]):
                        continue
                    first = lower.rfind(b"\n", 0, at) + 1
                found += best is not None
                start = first if at - first <= LEAD else self._lead(at)
                window = lower[start : start + LENGTH]
                window, score = window.partition(b"\n")[0] if roles else window, 0.0
                for other, weight in weights:
                    score += weight * contains(window, other)
                # A heading that says little else names its subject; so does a defined term.
                size = len(window)
                score *= (
                    1.3 + len(highlight.start) / (size + 20)
                    if _IS_HEADING[role]
                    else 1 + size / 2000
                )
                if score > best_score and self._word_end(highlight, at):
                    best, best_score = (start, block), score
                    if score >= enough:
                        return best
            tried += best is not None
            if tried == TRIED_WORDS:
                break
        return best

    def _lead(self, at: int) -> int:
        """The start of a word a little before, or of a character where words have no spaces."""
        lead = self._text[at - LEAD : at]
        return at - len(
            lead.partition(b" ")[2] if b" " in lead else lead.decode(errors="ignore").encode()
        )

    def _word_end(self, highlight: HighlightTerm, at: int) -> int:
        """Where one of the spellings ends, if it stands here as a word or a hump of one; else 0."""
        if self._breaks(at):
            for spelling in highlight.spellings:
                if self._lower.startswith(spelling, at) and self._breaks(at + len(spelling)):
                    return at + len(spelling)
        return 0

    def _breaks(self, at: int) -> bool:
        pair = self._text[at - 1 : at + 1]
        if pair.isalnum():
            return len(pair) < 2 or pair[1:].isupper()
        if pair.isascii():
            return True
        before = self._text[max(at - 4, 0) : at].decode(errors="ignore")[-1:]
        after = self._text[at : at + 4].decode(errors="ignore")[:1]
        return not (before.lower() != before.upper() and after.islower())

    def _opening(self) -> tuple[int, int]:
        """Where the page's own text begins."""
        block = max(self._roles.translate(_IS_TEMPLATE).find(0), 0)
        return len(self._text) - len(self._text.split(b"\n", block)[-1]), block

    def _end(self, start: int, block: int) -> int:
        """A passage runs on into the next blocks, but not into the template or a new section."""
        end, at = min(start + LENGTH, len(self._text)), start
        for role in self._roles[block + 1 : block + 20]:
            at = self._text.find(b"\n", at, end) + 1
            if not at:
                break
            if _STOPS[role]:
                return at
        space = self._text.rfind(b" ", start + LENGTH // 2, end + 1)
        return space if end < len(self._text) and space > 0 else end

    def _highlighted(self, start: int, end: int) -> tuple[str, list[tuple[int, int]]]:
        found = []
        for highlight in self._highlights:
            at = start - 1
            while highlight.marked and (at := self._lower.find(highlight.start, at + 1, end)) >= 0:
                found.append((at, self._word_end(highlight, at)))
        text, at = "" if not start or self._text[start - 1] == 10 else "… ", start
        highlights: list[tuple[int, int]] = []
        for first, last in sorted(found):
            if last > at:
                text += self._shown(at, first)
                opened = highlights.pop()[0] if highlights and first <= at else len(text)
                text += self._text[max(first, at) : last].decode(errors="ignore")
                highlights.append((opened, len(text)))
                at = last
        text = (text + self._shown(at, end)).rstrip()
        more = end < len(self._text) and b"\n" not in self._text[end - 1 : end + 1]
        return text + " …" * more, highlights

    def _shown(self, start: int, end: int) -> str:
        """A pilcrow that ends a block is a heading's link to itself."""
        return printable(self._text[start:end].decode(errors="ignore").replace("¶\n", "\n"))
