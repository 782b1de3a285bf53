"""Words to terms.

A term is spelt with what it is: `en:connect` is an English stem, `en!the` an English stop word,
and `=os.path.join` an identifier, which has no language.
"""

from collections.abc import Callable
from typing import Any

import Stemmer

from indexer.analysis.characters import fold, unaccent
from indexer.analysis.stopwords import stop_words
from indexer.analysis.tokens import UNACCENTED, WHOLE, WORD

STEM, STOP, IDENTIFIER = ":", "!", "="

SNOWBALL = {
    "ar": "arabic", "ca": "catalan", "cs": "czech", "da": "danish", "de": "german", "el": "greek",
    "en": "english", "eo": "esperanto", "es": "spanish", "et": "estonian", "eu": "basque",
    "fa": "persian", "fi": "finnish", "fr": "french", "ga": "irish", "hi": "hindi",
    "hu": "hungarian", "hy": "armenian", "id": "indonesian", "it": "italian", "lt": "lithuanian",
    "ne": "nepali", "nl": "dutch", "no": "norwegian", "pl": "polish", "pt": "portuguese",
    "ro": "romanian", "ru": "russian", "sr": "serbian", "sv": "swedish", "ta": "tamil",
    "tr": "turkish", "yi": "yiddish",
}  # fmt: skip


def is_stop(term: str) -> bool:
    return term[2:3] == STOP and term[0] != IDENTIFIER


def analysed_as(language: str) -> str:
    """Where no stemmer exists, as for Japanese, the words with endings are mostly English ones."""
    return language if language in SNOWBALL else "en"


class Language:
    def __init__(self, code: str, stemmer: str) -> None:
        self._stem: Callable[[str], str] = _stemmer(stemmer, SNOWBALL[code])
        self._stop_words = stop_words(code)
        self._stem_mark, self._stop_mark = code + STEM, code + STOP

    def term(self, word: str, kind: int) -> str:
        """A token's term, or nothing. Accents go last, as they tell many languages' endings."""
        simple = word.isascii()
        word = word.lower() if simple else fold(word)
        if kind >= WHOLE:
            term = IDENTIFIER + word
        elif kind == UNACCENTED:
            plain = self.term(unaccent(word), WORD)
            return "" if plain == self.term(word, WORD) else plain
        elif word in self._stop_words:
            term = self._stop_mark + word
        else:
            term = self._stem_mark + self._stem(word)
        return term if simple else unaccent(term)


def stemmer_version(stemmer: str) -> str:
    if stemmer.startswith("nltk"):
        import nltk

        return f"NLTK {nltk.__version__}"
    return f"PyStemmer {Stemmer.version()}"


def _stemmer(name: str, algorithm: str) -> Any:
    if name == "none":
        return str
    if name == "snowball":
        return Stemmer.Stemmer(algorithm, maxCacheSize=0).stemWord

    from nltk.stem import LancasterStemmer, PorterStemmer, SnowballStemmer

    if name == "nltk-snowball":
        known = algorithm in SnowballStemmer.languages
        return SnowballStemmer(algorithm if known else "english").stem
    return (PorterStemmer() if name == "nltk-porter" else LancasterStemmer()).stem
