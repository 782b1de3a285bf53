"""Words to terms.

A term is spelt with what it is: `en:connect` is an English stem, `en!the` an English stop word,
and `=os.path.join` an identifier, which has no language.
"""

from collections.abc import Callable
from functools import cache

import Stemmer

from indexer.analysis.characters import fold, unaccent
from indexer.analysis.stopwords import stop_words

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


def identifier_terms(words: list[str]) -> list[str]:
    return [IDENTIFIER + unaccent(fold(word)) for word in words]


def word_terms(words: list[str], language: str, stemmer: str) -> list[str]:
    """Each word's term. Accents go last, as many languages' endings are told by them."""
    folded = list(map(fold, words))
    stop, stem_mark, stop_mark = stop_words(language), language + STEM, language + STOP
    return [
        stop_mark + unaccent(word) if word in stop else stem_mark + unaccent(stem)
        for word, stem in zip(folded, _stemmer(stemmer, language)(folded), strict=True)
    ]


def unaccented_terms(words: list[str], language: str, stemmer: str) -> list[str]:
    """Each word's term when it is typed without accents; empty where that changes nothing."""
    plain = word_terms([unaccent(fold(word)) for word in words], language, stemmer)
    usual = word_terms(words, language, stemmer)
    return ["" if term == other else term for term, other in zip(plain, usual, strict=True)]


def stemmer_version(stemmer: str) -> str:
    if stemmer.startswith("nltk"):
        import nltk

        return f"NLTK {nltk.__version__}"
    return f"PyStemmer {Stemmer.version()}"


@cache
def _stemmer(name: str, language: str) -> Callable[[list[str]], list[str]]:
    algorithm = SNOWBALL[language]
    if name == "none":
        return list
    if name == "snowball":
        return Stemmer.Stemmer(algorithm, maxCacheSize=0).stemWords  # type: ignore[no-any-return]

    from nltk.stem import LancasterStemmer, PorterStemmer, SnowballStemmer

    if name == "nltk-snowball":
        stem = SnowballStemmer(
            algorithm if algorithm in SnowballStemmer.languages else "english"
        ).stem
    else:
        stem = (PorterStemmer() if name == "nltk-porter" else LancasterStemmer()).stem
    return lambda words: list(map(stem, words))
