"""The tokenizer: one function, compiled for pages and interpreted for queries."""

from collections.abc import Callable
from typing import Any

from indexer.analysis.characters import (
    ACCENT,
    BREAK,
    COLON,
    COMMA,
    CONTINUATION,
    DASH,
    DIGIT,
    DOT,
    HASH,
    IDEOGRAPH,
    LOWER,
    PLUS,
    SPACED,
    UNDERSCORE,
    UPPER,
    classify,
)

# Kinds of token. Only a WORD or a GAP takes a position; the rest share that of the word before.
WORD = 0
GAP = 1  # between blocks, so that no phrase spans them
PART = 2  # `Case` in `camelCase`; one character of a bigram
UNACCENTED = 3  # a word with accents again, to be stemmed as it is typed without them
WHOLE = 4  # `os.path.join`, `pool_size`, `--dry-run`
TAIL = 5  # `path.join` and `join` in `os.path.join`

MAX_WORD_BYTES = 128  # a longer word is truncated, and a longer identifier gives only its words
# Ends every text, so that the tokenizer can look ahead, and behind the start, without checks.
PADDING = b"   "
TOKENS_PER_BYTE = 2


def tokenize(classes: Any, starts: Any, ends: Any, kinds: Any) -> int:
    """Fill in the tokens of a padded text, given its bytes' classes, and return how many."""

    def emit(count: int, start: int, end: int, kind: int) -> int:
        starts[count], ends[count], kinds[count] = start, end, kind
        return count + 1

    def skip(at: int, low: int, high: int) -> int:
        while low <= classes[at] <= high:
            at += 1
        return at

    count = at = 0
    while at < len(classes):
        if classes[at] > DIGIT:
            if classes[at] == BREAK:
                count = emit(count, at, at + 1, GAP)
            if classes[at] != IDEOGRAPH:
                at += 1
                continue
            first = at
            while classes[at] == IDEOGRAPH:
                second = skip(at + 1, CONTINUATION, ACCENT)
                paired = classes[second] == IDEOGRAPH
                if paired:
                    count = emit(count, at, skip(second + 1, CONTINUATION, ACCENT), WORD)
                count = emit(count, at, second, PART if paired or at > first else WORD)
                at = second
            continue

        # Words, for as long as `_`, `-`, `.` or `::` join them.
        first = at
        while True:
            start = at
            at = skip(at + 1, LOWER, LOWER)
            word, count = count, emit(count, start, at, WORD)
            part, accented = start, False
            while classes[at] <= ACCENT:
                accented |= classes[at] == ACCENT
                if classes[at] == UPPER:
                    before = at - 1
                    while classes[before] > DIGIT:
                        before -= 1
                    # Case changes: `camel|Case`, `HTTP|Server`, but not `URLs`.
                    lower_follows = classes[at + 1] == LOWER and classes[at + 2] == LOWER
                    if (classes[before] == LOWER or lower_follows) and at - start < MAX_WORD_BYTES:
                        count, part = emit(count, part, at, PART), at
                at += 1
            if part > start and at - start < MAX_WORD_BYTES:
                count = emit(count, part, at, PART)
            if accented and at - start < MAX_WORD_BYTES:
                count = emit(count, start, at, UNACCENTED)
            if classes[at] == PLUS and classes[at + 1] == PLUS:
                if 1 < at - start < MAX_WORD_BYTES:  # `count++` has `count`, but `C++` is not `C`
                    count = emit(count, start, at, PART)
                at += 2
            elif classes[at] == HASH and at - start == 1 and classes[at + 1] > DIGIT:
                at += 1
            end = min(at, start + MAX_WORD_BYTES)
            while end < at and CONTINUATION <= classes[end] <= ACCENT and end > start:
                end -= 1
            ends[word] = end if end > start else at

            if classes[at] == COMMA and classes[start] == DIGIT:  # as in 25,000
                if skip(at + 1, DIGIT, DIGIT) != at + 4 or skip(start, DIGIT, DIGIT) != at:
                    break
                at += 1
                continue
            if not UNDERSCORE <= classes[at] <= COLON:
                break
            at = following = skip(at, UNDERSCORE, UNDERSCORE)
            if DOT <= classes[at] <= DASH:
                following = skip(at + 1, UNDERSCORE, UNDERSCORE)
            elif classes[at] == COLON and classes[at + 1] == COLON:
                following = skip(at + 2, UNDERSCORE, UNDERSCORE)
            if classes[following] > DIGIT:
                break
            at = following

        # The identifier that they make, with its prefix: `__init__`, `--dry-run`, `-O2`.
        lead = first
        while classes[lead - 1] == UNDERSCORE:
            lead -= 1
        flag = lead
        while classes[flag - 1] == DASH and lead - flag < 2:
            flag -= 1
        if flag < lead and classes[flag - 1] > DASH and at - flag <= MAX_WORD_BYTES:
            count = emit(count, flag, at, WHOLE)
        if (start > lead or classes[at - 1] == UNDERSCORE) and at - lead <= MAX_WORD_BYTES:
            count = emit(count, lead, at, WHOLE)
            segment, compound = lead, False
            for inside in range(lead, at):
                if classes[inside] == DOT or classes[inside] == COLON:
                    if compound:
                        count = emit(count, segment, inside, TAIL)
                    segment, compound = inside + 1, False
                    if classes[segment] != COLON:
                        count = emit(count, segment, at, TAIL)
                elif classes[inside] == UNDERSCORE or classes[inside] == DASH:
                    compound = True
    return count


def prepare(text: bytes, tokenizer: str) -> tuple[bytes, bytes]:
    """The text to cut and its classes. Newlines and NULs are all kept."""
    if tokenizer == "nltk":
        cut = _nltk_tokenizer()
        lines = (" ".join(filter(_is_word, cut(line))) for line in text.decode().split("\n"))
        text = "\n".join(lines).encode() + PADDING
        return text, text.translate(SPACED)
    text += PADDING
    return text, classify(text)


def tokens(text: str, tokenizer: str) -> list[tuple[str, int]]:
    """The tokens of a short text, each with its kind."""
    found = []
    for chunk in text.replace("\0", " ").split():
        if (
            chunk.isascii()
            and chunk.isalpha()
            and chunk[1:].islower()
            and len(chunk) <= MAX_WORD_BYTES
        ):
            found.append((chunk, WORD))  # by far the usual case, and slow to interpret
            continue
        data, classes = prepare(chunk.encode(errors="ignore"), tokenizer)
        starts, ends, kinds = ([0] * (TOKENS_PER_BYTE * len(data)) for _ in range(3))
        count = tokenize(classes, starts, ends, kinds)
        found += [
            (data[starts[i] : ends[i]].decode(errors="ignore"), kinds[i]) for i in range(count)
        ]
    return found


def _is_word(token: str) -> bool:
    return token == "\0" or any(map(str.isalnum, token))


def _nltk_tokenizer() -> Callable[[str], list[str]]:
    from nltk.tokenize import wordpunct_tokenize  # the one that needs no downloaded data

    return wordpunct_tokenize  # type: ignore[no-any-return]
