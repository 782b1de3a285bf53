"""What pages are called: their titles, the ends of their URLs, and their commonest anchor texts."""

from functools import lru_cache
from typing import NamedTuple

from orbcore.store.generations import Generation
from orbcore.store.layout import Field
from searcher.readers.terms import Terms

MAX_ANCHORS = 4  # that a generation keeps for a page
REMEMBERED_TERMS = 100_000


class Name(NamedTuple):
    """A generation keeps only a name's terms, so it has no stop words or punctuation."""

    text: str  # each term as pages write it most often, which may change between builds
    terms: str  # their spellings, which do not
    uses: int  # how many links have it as their text, or 1


class Names:
    def __init__(self, generation: Generation) -> None:
        self._offsets, self._names = generation["name_offsets"], generation["names"]
        self._entries = generation["name_terms"]
        self._term = lru_cache(REMEMBERED_TERMS)(Terms(generation, compiled=False).__getitem__)

    def of(self, page: int, field: Field) -> list[Name]:
        rows, names = self._names[self._offsets[page] : self._offsets[page + 1]], []
        for first, uses, size, own_field in rows.tolist():
            if own_field == field:
                entries = self._entries[first : first + size].tolist()
                terms = [self._term(term) for term, _, is_word in entries if is_word]
                text = " ".join(term.words[0] for term in terms)
                names.append(Name(text, " ".join(term.spelling for term in terms), uses))
        return names
