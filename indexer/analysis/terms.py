"""Words to terms.

A term's prefix gives its kind: `en:connect` is an English stem, `en!the` an English stop word,
and `=os.path.join` an identifier, which has no language.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import Stemmer

from indexer.analysis.characters import fold, unaccent
from indexer.analysis.stopwords import stop_words
from indexer.analysis.tokens import UNACCENTED, WHOLE

STEM, STOP, IDENTIFIER = ":", "!", "="
STOP_BYTE, IDENTIFIER_BYTE = ord(STOP), ord(IDENTIFIER)

SEPARATORS = b"=._-:,"  # within identifiers, and the mark that starts one
IS_SEPARATOR = bytes(byte in SEPARATORS for byte in range(256))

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


def is_stem(term: str) -> bool:
    return term[2:3] == STEM and term[0] != IDENTIFIER


def analysed_as(language: str) -> str:
    """Where no stemmer exists, as for Japanese, the words with endings are mostly English ones."""
    return language if language in SNOWBALL else "en"


class Language(NamedTuple):
    mark: str
    stop_terms: dict[str, str]
    stem: Callable[[str], str]

    @classmethod
    def of(cls, code: str, stemmer: str) -> Self:
        stop_terms = {word: code + STOP + unaccent(word) for word in stop_words(code)}
        return cls(code + STEM, stop_terms, _stemmer(stemmer, SNOWBALL[code]))


def terms_of(words: Sequence[str], kind: int, languages: list[Language]) -> list[str]:
    """Each token's term in each language, or nothing. Accents are removed after stemming, as
    stemmers need them."""
    if not words:
        return []
    # Folded as one text, which spares a build millions of calls.
    folded = fold("\0".join(words))
    if kind >= WHOLE:
        return (IDENTIFIER + unaccent(folded).replace("\0", "\0" + IDENTIFIER)).split("\0")
    own = _stems(folded, languages)
    if kind == UNACCENTED:
        bare = _stems(unaccent(folded), languages)
        return ["" if term == known else term for term, known in zip(bare, own, strict=True)]
    return own


def _stems(folded: str, languages: list[Language]) -> list[str]:
    words = folded.split("\0")
    return [
        stop_terms[word]
        if word in stop_terms
        else mark + (stem(word) if word.isascii() else unaccent(stem(word)))
        for mark, stop_terms, stem in languages
        for word in words
    ]


def hash_terms(terms: Any, skipped: Any, bucket_count: int, buckets: Any) -> None:
    """Each NUL-ended term's bucket, by FNV-1a. The language and the `skipped` bytes are left out,
    so that a word's terms and spellings lie together. It runs both compiled and interpreted."""
    at = 0
    for term in range(len(buckets)):
        value = 0x811C9DC5
        at += 0 if terms[at] in (0, IDENTIFIER_BYTE) else 3
        while terms[at]:
            if not skipped[terms[at]]:
                value = (value ^ terms[at]) * 0x01000193 & 0xFFFFFFFF
            at += 1
        buckets[term], at = value % bucket_count, at + 1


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
