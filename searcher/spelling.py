"""Did you mean, and completion, from the index's own words."""

import re
from itertools import islice

import numpy as np

from indexer.analysis.characters import fold
from indexer.analysis.terms import IDENTIFIER
from indexer.analysis.tokens import WHOLE, WORD
from orbcore.store.generations import Generation
from orbcore.store.layout import LAST_FORM, Array, Field
from searcher import deadline
from searcher.query.analysis import Analyser, Token
from searcher.readers.postings import decode, fields_of, postings_of
from searcher.readers.wordlist import Word, WordList, commonness, plain

MIN_LENGTH, TWO_EDITS_FROM = 4, 6  # letters
SLIP_OF_TWO_FROM = 9
MAX_CORRECTED = 8  # words of one query; more than that are not slips
# A word that pages do have is taken for a slip when it is on this few, and a neighbour is on this
# many times more.
RARE, FAR_COMMONER = 2, 50
FINALISTS = 5
WITNESSES = 100  # pages that are asked whether they say a word themselves


class Speller:
    def __init__(
        self, generation: Generation, words: WordList, analyser: Analyser, removed: Array
    ) -> None:
        self._generation, self._words, self._analyser = generation, words, analyser
        self._terms, self._removed = analyser.terms, removed if removed.any() else None

    def correct(self, query: str, texts: list[str]) -> str | None:
        """The query with the slips in these parts of it put right, if it seems to have any."""
        chunks = [self._analyser.tokens(chunk) for text in texts for chunk in text.split()]
        context = [
            token for tokens in chunks for token in tokens if token.kind == WORD and token.matches
        ]
        doubtful = [tokens for tokens in chunks if any(map(_is_doubtful, tokens))]
        corrected = query
        for tokens in doubtful[:MAX_CORRECTED]:
            # An identifier is best put right whole: its other parts say which word was meant.
            for kind in WHOLE, WORD:
                found = {
                    token.text: better
                    for token in tokens[: 4 * MAX_CORRECTED]
                    if token.kind == kind and _is_doubtful(token)
                    if (better := self._best(token, context))
                }
                for typed, better in found.items():
                    alone = rf"(?<![^\W_]){re.escape(typed)}(?![^\W_])"
                    corrected = re.sub(alone, better.replace("\\", r"\\"), corrected)
                if found:
                    break
        return corrected if corrected != query else None

    def complete(self, prefix: str, most: int) -> list[str]:
        words: dict[str, Word] = {}
        for word in filter(self._is_shown, self._words.starting(prefix, 8 * most)):
            words.setdefault(plain(word.plain), word)
            if len(words) == most:
                break
        return list(map(self._written, words.values()))

    def _best(self, token: Token, context: list[Token]) -> str | None:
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
                found = [word for word in found if self._terms[word.term].spelling[0] == IDENTIFIER]
                found = [word for word in found if _letters(word.plain) != _letters(typed)]
            found.sort(key=commonness, reverse=True)
            if finalists := list(islice(filter(self._is_shown, found), FINALISTS)):
                others = [other for other in context if other is not token]
                return self._written(max(finalists, key=lambda word: self._support(word, others)))
        return None

    def _is_shown(self, word: Word) -> bool:
        """A word must not come out if only removed pages have it, or their links' text."""
        if self._removed is None:
            return True
        deadline.check()
        generation = self._generation
        pages, postings = postings_of(generation, word.term)
        with_form = postings["forms"] >> min(word.form, LAST_FORM) & 1 > 0
        removed = self._removed[pages]
        if word.form >= LAST_FORM and (removed & with_form).any():
            return False  # the later forms share a bit, which does not tell whose they are
        sample = np.flatnonzero(with_form & ~removed)[:WITNESSES]
        first = int(generation["term_postings"][word.term])
        fields = fields_of(generation, decode(generation, first + sample, pages[sample]))
        return bool((fields != Field.ANCHORS).any())

    def _support(self, word: Word, context: list[Token]) -> float:
        """How likely a word is, given the pages that it shares with the query's rarest other."""
        prior = commonness(word)
        if not context:
            return prior
        deadline.check()
        rarest = max(context, key=lambda token: token.idf).commonest
        pages, theirs = (postings_of(self._generation, n)[0] for n in (word.term, rarest))
        shared = np.count_nonzero(np.isin(pages, theirs, kind="table"))
        return float(shared + prior / self._generation.documents) / (1 + word.form)

    def _written(self, word: Word) -> str:
        """A word as pages write it: in lower case, if any does."""
        forms = self._terms[word.term].words
        written = forms[word.form]
        return fold(written) if fold(written) in forms else written


def is_slip(typed: str, corrected: str) -> bool:
    """Whether a correction is near enough to run unasked. `laravel` is no slip for `travel`."""
    from rapidfuzz.distance import OSA

    for word, better in zip(plain(typed).split(), plain(corrected).split(), strict=False):
        is_long = len(word) >= SLIP_OF_TWO_FROM and word[0] == better[0]
        if OSA.distance(word, better) > 1 + is_long:
            return False
    return True


def _is_doubtful(token: Token) -> bool:
    letters = _letters(token.text)
    return token.kind in (WORD, WHOLE) and len(letters) >= MIN_LENGTH and token.pages <= RARE


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text))
