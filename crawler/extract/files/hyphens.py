"""Words that a hyphen breaks at the end of a line. The hyphen may be the word's own, as in
"flood-resistant", or the typesetter's, as in "extra-ordinary". The document's other words tell."""

import re
from collections.abc import Iterable

BREAK = "\ufffe"  # how PDFium writes such a hyphen
MIN_WORD_LENGTH = 3

_WORD = re.compile(rf"[\w{BREAK}-]+")
_BROKEN = re.compile(rf"\b(\w*+){BREAK}(\w*)")
_SUFFIX = re.compile(r"(?:[a-z]?(?:[st]?ion|ing|ment|ity|ities|ous|ive|ance|ence|ly|ed|er))s?")


class Hyphens:
    def __init__(self, texts: Iterable[str]) -> None:
        self._words = {word for text in texts for word in _WORD.findall(text.lower())}

    def mend(self, text: str) -> tuple[str, list[str]]:
        """The text, and the other spelling of each word that is in doubt."""
        others = []

        def spell(broken: re.Match[str]) -> str:
            likely, *rest = self._spellings(*broken.groups())
            others.extend(rest)
            return likely

        mended = _BROKEN.sub(spell, text).replace(BREAK, "") if BREAK in text else text
        return mended, others

    def _spellings(self, head: str, tail: str) -> list[str]:
        closed, hyphenated = head + tail, f"{head}-{tail}"
        if closed.lower() in self._words:
            return [closed]
        changes_case = head[-1:].islower() != tail[:1].islower()
        if hyphenated.lower() in self._words or changes_case or not closed.isalpha():
            return [hyphenated]
        if min(len(head), len(tail)) < MIN_WORD_LENGTH or _SUFFIX.fullmatch(tail):
            return [closed]
        if head.lower() in self._words and tail.lower() in self._words:
            return [hyphenated, closed]
        return [closed, hyphenated]
