"""Corrects typing mistakes ("slips") with the index's own words: "Did you mean"."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from indexer.analysis.characters import fold
from indexer.analysis.tokens import WHOLE, WORD
from orbcore.store.generations import Generation
from orbcore.store.layout import LAST_FORM, Array, Field
from searcher import deadline
from searcher.query.analysis import Analyser, Token
from searcher.readers.postings import decode, fields_of, postings_of
from searcher.readers.wordlist import Word, WordList, commonness, plain

MIN_LENGTH = 4  # letters; a shorter word is never corrected
# A correction may be two edits away in a word this long, and run unasked in one this long.
TWO_EDITS_FROM, TWO_EDITS_UNASKED_FROM = 6, 9
MAX_CORRECTED = 8  # words of one query; more than that are not slips
# A word that pages do have is taken for a slip when it is on this few, and a neighbour is on this
# many times more.
RARE, FAR_COMMONER = 2, 50
FINALISTS = 5
SAMPLED_PAGES = 100  # that are checked for a word in their own text


class _Correction(NamedTuple):
    """The greater of two is the likelier."""

    nearness: int  # minus the number of edits
    support: float
    word: str


class Speller:
    def __init__(
        self, generation: Generation, words: WordList, analyser: Analyser, removed: Array
    ) -> None:
        self._generation, self._words, self._analyser = generation, words, analyser
        self._terms, self._removed = analyser.terms, removed if removed.any() else None

    def correct(self, query: str, texts: list[str], others: Sequence[Speller] = ()) -> str | None:
        """The query with the slips in these parts of it put right, if it seems to have any.
        `others` are those of the other indexes that are searched."""
        chunks = [self._analyser.tokens(chunk) for text in texts for chunk in text.split()]
        context = [token.text for tokens in chunks for token in tokens if token.kind == WORD]
        spellers = [self, *others]
        doubtful = [tokens for tokens in chunks if any(map(_is_doubtful, tokens))]
        corrected = query
        for tokens in doubtful[:MAX_CORRECTED]:
            # An identifier is best put right whole: its other parts say which word was meant.
            for kind in WHOLE, WORD:
                found = {}
                for token in tokens[: 4 * MAX_CORRECTED]:
                    if token.kind == kind and _is_doubtful(token):
                        offers = (speller._correction(token, context) for speller in spellers)
                        if best := max(filter(None, offers), default=None):
                            found[token.text] = best.word
                for typed, better in found.items():
                    alone = rf"(?<![^\W_]){re.escape(typed)}(?![^\W_])"
                    corrected = re.sub(alone, better.replace("\\", r"\\"), corrected)
                if found:
                    break
        return corrected if corrected != query else None

    def distinct(self, words: Iterable[Word], among: Array | None = None) -> Iterator[Word]:
        """Those that may be shown and that some page of a mask has, in one spelling each."""
        seen = set()
        for word in words:
            if (key := plain(word.plain)) not in seen and self._is_shown(word, among):
                seen.add(key)
                yield word

    def _correction(self, token: Token, context: list[str]) -> _Correction | None:
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        typed, known = plain(token.text), token.pages
        most = 2 if len(typed) >= TWO_EDITS_FROM and token.kind == WORD and not known else 1
        for edits in range(1, most + 1):
            words = self._words.resembling(typed, edits)
            spellings = [word.plain for word in words]
            near = process.extract(
                typed, spellings, scorer=OSA.distance, score_cutoff=edits, limit=None
            )
            found = [
                words[place]
                for _, distance, place in near
                if distance and words[place].pages > FAR_COMMONER * known
            ]
            if token.kind == WHOLE:
                found = [word for word in found if self._terms[word.term].is_identifier]
                found = [word for word in found if _letters(word.plain) != _letters(typed)]
            found.sort(key=commonness, reverse=True)
            if finalists := list(islice(filter(self._is_shown, found), FINALISTS)):
                texts = (text for text in context if text != token.text)
                others = [word for text in texts for word in self._analyser.words(text)]
                others = [other for other in others if other.matches]
                support, word = max(
                    ((self._support(one, others), one) for one in finalists), key=itemgetter(0)
                )
                return _Correction(-edits, support, self.written(word))
        return None

    def _is_shown(self, word: Word, among: Array | None = None) -> bool:
        """A word is hidden if only removed pages have it, or only the text of their links."""
        if self._removed is None and among is None:
            return True
        deadline.check()
        generation = self._generation
        pages, postings = postings_of(generation, word.term)
        with_form = postings["forms"] >> min(word.form, LAST_FORM) & 1 > 0
        if among is not None and not (with_form & among[pages]).any():
            return False
        if self._removed is None:
            return True
        removed = self._removed[pages]
        if word.form >= LAST_FORM and (removed & with_form).any():
            return False  # the later forms share a bit, which does not tell whose they are
        sample = np.flatnonzero(with_form & ~removed)[:SAMPLED_PAGES]
        first = int(generation["term_postings"][word.term])
        fields = fields_of(generation, decode(generation, first + sample, pages[sample]))
        return bool((fields != Field.ANCHORS).any())

    def _support(self, word: Word, context: list[Token]) -> float:
        """How likely a word is, given the pages that it shares with the query's rarest other."""
        prior = commonness(word)
        if not context:
            return prior / self._analyser.documents
        deadline.check()
        rarest = max(context, key=lambda token: token.idf).commonest
        pages, theirs = (postings_of(self._generation, n)[0] for n in (word.term, rarest))
        shared = np.count_nonzero(np.isin(pages, theirs, kind="table"))
        return float(shared + prior / self._analyser.documents) / (1 + word.form)

    def written(self, word: Word) -> str:
        """A word as pages write it: in lower case, if any does."""
        forms = self._terms[word.term].words
        written = forms[word.form]
        return fold(written) if fold(written) in forms else written


def is_slip(typed: str, corrected: str) -> bool:
    """Whether a correction is near enough to run unasked. `laravel` is no slip for `travel`."""
    from rapidfuzz.distance import OSA

    for word, better in zip(plain(typed).split(), plain(corrected).split(), strict=False):
        is_long = len(word) >= TWO_EDITS_UNASKED_FROM and word[0] == better[0]
        if OSA.distance(word, better) > (2 if is_long else 1):
            return False
    return True


def _is_doubtful(token: Token) -> bool:
    letters = _letters(token.text)
    return token.kind in (WORD, WHOLE) and len(letters) >= MIN_LENGTH and token.pages <= RARE


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text))
