"""The loops that quote a passage, and what is kept from one search to the next."""

from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orbcore.store.documents import NAVIGATION, TEMPLATE, Role
from orbcore.store.layout import LANDMARK_EVERY
from searcher.caching import SizedCache
from searcher.reading import sections
from searcher.snippets.compiled import compiled_quote
from searcher.snippets.highlights import Highlights, matches_in
from searcher.snippets.passages import best_passage, quote
from searcher.snippets.places import Excerpt
from tests.corpus import html, index_of

LONG = "l" * 120
SPELLINGS = [["cat", "cats", "cat"], ["été", "été"], ["検索", "検索"], ["a", "a"], [LONG, LONG]]
HIGHLIGHTS = Highlights.of(
    [(1 / n, tuple(map(str.encode, one))) for n, one in enumerate(SPELLINGS, 1)]
)
PIECES = [
    "cat", "Cats", "scatter", "été", "détéction", "検索", "する。", "a", "a-a-" * 40, LONG, " ",
    " ", ", ", "ends. Then", "¶", "\r", "\xa0", "🐈",
    "one two three four five six seven ", "x" * 230,
]  # fmt: skip
block = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
role = st.sampled_from([0, 0, 0, Role.H1, Role.H2, Role.TERM, Role.CODE, NAVIGATION, TEMPLATE])


def test_a_compiled_passage_is_the_interpreted_one():
    """Interpreted, it also raises for any byte that it reads or writes out of bounds."""
    compiled = compiled_quote()

    @settings(max_examples=100)
    @given(st.lists(st.tuples(block, role), min_size=1, max_size=8), st.booleans(), st.floats(0, 1))
    def agree(blocks, is_plain, share):
        text = "".join(f"{block}\n" for block, _ in blocks).encode()
        roles = b"" if is_plain else bytes(role for _, role in blocks)
        excerpt = Excerpt(text, text.lower(), int(share * len(text)), roles, b"cat", roles[::-1])
        passage = best_passage(excerpt, HIGHLIGHTS, quote, 0)
        assert best_passage(excerpt, HIGHLIGHTS, compiled, 0) == passage
        for start, end in passage.highlights:
            marked = passage.text[start:end].lower()
            assert any(marked.startswith(spellings[0]) for spellings in SPELLINGS)

    agree()


def test_only_whole_words_and_humps_are_marked():
    text = "Cats scatter bigCat cat9 cat_x été détéction étés 検索する"
    marked = [text[start:end] for start, end in matches_in(text, HIGHLIGHTS)]
    assert marked == ["Cats", "Cat", "cat", "été", "検索"]


def test_changing_a_hit_does_not_change_a_later_one():
    index = index_of([html("/a", '<meta name="author" content="Ann"><h1>Zoo</h1><p>A zebra')])
    (hit,) = index.search("zebra")
    before = repr(hit.as_json())
    hit.meta["author"].append("Bo")
    hit.trail.append("Cage")
    assert repr(index.search("zebra")[0].as_json()) == before


def test_a_sized_cache_lets_go_of_what_was_used_longest_ago():
    made = []
    cache = SizedCache(lambda size: made.append(size) or SimpleNamespace(size=size), 10)
    for size in 4, 5, 4, 3, 4, 5, 99, 99, 4:
        assert cache.get(size).size == size
    assert made == [4, 5, 3, 5, 99, 4]


def test_a_long_quotation_is_shown_from_its_start():
    words = [f"w{n}x" for n in range(100)]
    body = f"<p>{' '.join(words[::-1] * 12)}<p>{' '.join(words)}"
    (hit,) = index_of([html("/a", body)]).search(" ".join(words))
    assert hit.snippet.startswith("w0x w1x w2x")


@pytest.mark.parametrize("tag", ["p", "dt"])
@pytest.mark.parametrize("place", [0, 1000, 1999])
def test_only_the_best_stretch_of_a_very_long_section_is_read(tag, place, monkeypatch):
    rows = [
        f"<dt>Entry {n} of the zebra list<dd>It is described as number {n}." for n in range(2000)
    ]
    rows[place] += f"<{tag}>The zebra crossing is here.</{tag}>"
    body = f"<h1>List</h1><p>Intro<h2 id=all>All</h2><dl>{''.join(rows)}</dl>"
    index = index_of([html("/a", body), html("/b", "other")])
    sizes, snippets = [], index.snapshot().snippets
    monkeypatch.setattr(
        snippets, "quoter", lambda *given: sizes.append(len(given[0].text)) or quote(*given)
    )
    (hit,) = index.search("zebra crossing")
    assert hit.snippet.startswith("The zebra crossing is here.") and hit.url.endswith("#all")
    assert max(sizes) < 3 * LANDMARK_EVERY


def test_a_heading_goes_by_its_own_fragment_and_not_that_of_its_container():
    body = "<h1>Guide</h1><div id=mw-content-text><h2 id=First_steps>First steps</h2><p>A zebra."
    index = index_of([html("/a", body)])
    (hit,) = index.search("zebra")
    assert hit.url.endswith("#First_steps")
    assert sections(index.document(hit.id))[1].fragment == "First_steps"
