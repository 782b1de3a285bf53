"""Character classes for the tokenizer, one for each byte of UTF-8; and case and accent folding."""

import re
import sys
import unicodedata

import numpy as np

# The order matters: a word starts at a class up to DIGIT, and goes on over any up to ACCENT.
LOWER, UPPER, DIGIT, CONTINUATION, ACCENT = range(5)
IDEOGRAPH, UNDERSCORE, DOT, DASH, COLON, COMMA, PLUS, HASH, BREAK, OTHER = range(5, 15)

_PUNCTUATION = dict(zip("_.-:,+#\0", range(UNDERSCORE, OTHER), strict=True))
_FOOTNOTE_MARKS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
# Soft hyphens, zero-width spaces and joiners, marks of direction, and Arabic's stretching line.
_UNSEEN = "\u00ad\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\u0640"
# Scripts that are cut into bigrams: Thai, Lao, Myanmar, Khmer, Hangul, kana and Han.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u1100-\u115f\u3005-\u3007\u3040-\u9fff"
    "\uac00-\ud7a3\uf900-\ufaff\uff66-\uffdc\U00020000-\U0003ffff]"
)
# Not marks by category, but they belong to the character before: invisible joiners, the vowels
# and finals of decomposed Hangul, and half-width voicing marks.
_ATTACHED = re.compile(f"[{_UNSEEN}\u1160-\u11ff\uff9e\uff9f]")
# Kana, Han, Hangul and most of Cyrillic: lower case is all that folding does to them.
_PLAIN = re.compile("[\u0410-\u044f\u3041-\u3096\u30a1-\u30fc\u4e00-\u9fff\uac00-\ud7a3]+")
_ACCENTS = re.compile("(?<![\u0400-\u04ff])[\u0300-\u036f]+|[\u0591-\u05c7\u064b-\u065f]")
_INVISIBLE = re.compile(f"[{_UNSEEN}\ufe00-\ufe0f]|(?<=i)\u0307")
_OTHER_DIGIT = re.compile(r"[^\D0-9]")


def fold(text: str) -> str:
    """Text without its differences of case, Unicode form and digits."""
    if text.isascii() or _PLAIN.fullmatch(text):
        return text.lower()
    folded = unicodedata.normalize("NFKC", text).casefold()
    folded = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), _INVISIBLE.sub("", folded))
    return unicodedata.normalize("NFC", folded)


class _Unaccented(dict[int, str]):
    def __missing__(self, point: int) -> str:
        apart = unicodedata.normalize("NFD", chr(point))
        self[point] = unicodedata.normalize("NFC", _ACCENTS.sub("", apart))
        return self[point]


_UNACCENTED = _Unaccented(
    str.maketrans(
        {"ø": "o", "đ": "d", "ð": "d", "ł": "l", "ı": "i", "æ": "ae", "œ": "oe", "ё": "е"}
        | {"ى": "ي", "ی": "ي", "ک": "ك", "ة": "ه"}  # Arabic and Persian keyboards differ in these
    )
)


def unaccent(folded: str) -> str:
    return folded if folded.isascii() else folded.translate(_UNACCENTED)


def _classes_of(character: str) -> tuple[int, int]:
    """The class of a character's first byte, and of its others."""
    category = unicodedata.category(character)
    folded = fold(character)
    rest = CONTINUATION if unaccent(folded) == folded else ACCENT
    if category[0] == "M" or _ATTACHED.match(character):
        return rest, rest
    if category[0] not in "LN" or character in _FOOTNOTE_MARKS:
        return _PUNCTUATION.get(character, OTHER), OTHER
    if _UNSPACED.match(character):
        return IDEOGRAPH, CONTINUATION
    return DIGIT if category[0] == "N" else UPPER if category == "Lu" else LOWER, rest


_ASCII = bytes(_classes_of(chr(byte))[0] for byte in range(128)).ljust(256, bytes([OTHER]))
_WIDE = np.zeros(sys.maxunicode + 1, np.uint8)  # both classes of each other character met so far
# For text that another tokenizer has already cut, with spaces.
SPACED = bytes(BREAK if byte == 0 else OTHER if byte <= 32 else LOWER for byte in range(256))


def classify(text: bytes) -> bytes:
    """One class for each byte of valid UTF-8."""
    classes = text.translate(_ASCII)
    if text.isascii():
        return classes
    data = np.frombuffer(text, np.uint8)
    wide = np.flatnonzero(data >= 0x80)
    points = np.frombuffer(data[wide].tobytes().decode().encode("utf-32-le"), np.uint32)
    for point in set(points[_WIDE[points] == 0].tolist()):
        first, rest = _classes_of(chr(point))
        _WIDE[point] = first | rest << 4
    is_first = data[wide] >= 0xC0
    both = np.repeat(_WIDE[points], np.diff(np.flatnonzero(is_first), append=len(wide)))
    result = np.frombuffer(classes, np.uint8).copy()
    result[wide] = np.where(is_first, both & 15, both >> 4)
    return result.tobytes()
