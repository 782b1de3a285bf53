import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from indexer.analysis import tokens as t
from indexer.analysis.stopwords import stop_words
from indexer.analysis.terms import Language, terms_of
from indexer.invert.words import _tokenize


def of_kind(text, *kinds):
    return [word for word, kind in t.tokens(text, "orbseek") if kind in kinds]


@pytest.mark.parametrize(
    ("text", "words", "parts", "identifiers"),
    [
        ("Hello, wörld! It's 42.", "Hello wörld It s 42", "", ""),
        ("os.path.join()", "os path join", "", "os.path.join path.join join"),
        ("pool_size", "pool size", "", "pool_size"),
        (
            "db.pool_size.max",
            "db pool size max",
            "",
            "db.pool_size.max pool_size.max pool_size max",
        ),
        ("camelCase HTTPServer URLs", "camelCase HTTPServer URLs", "camel Case HTTP Server", ""),
        ("std::vector<int>", "std vector int", "", "std::vector vector"),
        ("C C++ C# count++", "C C++ C# count++", "count", ""),
        ("--dry-run", "dry run", "", "--dry-run dry-run"),
        ("gcc -O2", "gcc O2", "", "-O2"),
        ("wait--what", "wait what", "", ""),
        ("1.2.3", "1 2 3", "", "1.2.3 2.3 3"),
        ("obj.__init__", "obj init", "", "obj.__init__ __init__"),
        ("end. Next", "end Next", "", ""),
        ("新幹線", "新幹 幹線", "新 幹 線", ""),
        ("a猫b", "a 猫 b", "", ""),
        ("नमस्ते दुनिया", "नमस्ते दुनिया", "", ""),
    ],
)
def test_tokens(text, words, parts, identifiers):
    assert of_kind(text, t.WORD) == words.split()
    assert of_kind(text, t.PART) == parts.split()
    assert of_kind(text, t.WHOLE, t.TAIL) == identifiers.split()


@given(
    st.text(
        st.one_of(st.sampled_from("aaBB1_.-:+# é猫\u0301"), st.characters(codec="utf-8")),
        max_size=60,
    )
)
@example("aB_." * 40)
@example("é" * 200)
@example("a" * 1000)
def test_a_query_is_cut_as_the_compiled_tokenizer_cuts_a_page(text):
    text = text.replace("\0", "")
    data, classes = t.prepare(text.encode(), "orbseek")
    starts, ends = np.zeros((2, t.TOKENS_PER_BYTE * len(data)), np.int64)
    kinds = np.zeros(len(starts), np.uint8)
    count = _tokenize(np.frombuffer(classes, np.uint8), starts, ends, kinds)
    assert count <= len(starts)
    cut = [(data[starts[i] : ends[i]].decode(errors="ignore"), kinds[i]) for i in range(count)]
    assert cut == t.tokens(text, "orbseek")


@pytest.mark.parametrize(
    ("stemmer", "stem"),
    [("snowball", "general"), ("nltk-snowball", "general"), ("nltk-porter", "gener"),
     ("nltk-lancaster", "gen"), ("none", "generally")],
)  # fmt: skip
def test_stemmers(stemmer, stem):
    assert terms_of(["Generally", "The"], t.WORD, [Language.of("en", stemmer)]) == [
        f"en:{stem}",
        "en!the",
    ]


def test_stop_words_leave_words_that_mean_something():
    assert {"the", "of"} <= stop_words("en")
    assert not {"computer", "system", "help"} & stop_words("en")
