import dataclasses
import math
import random
from collections import Counter
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.analysis.characters import fold
from indexer.analysis.terms import Language, is_stop, terms_of
from indexer.analysis.tokens import WHOLE, WORD
from indexer.invert import postings
from indexer.settings import IndexSettings
from searcher.explain import field_weights
from searcher.query.interpret import read_query
from searcher.readers.postings import field_counts, postings_of
from searcher.readers.terms import MATCH, STEM_MATCH, STOP_MATCH, Terms
from searcher.scoring.exhaustive import ExhaustiveScorer
from searcher.snapshot import Snapshot
from tests.corpus import CLASSIC, SITE, found, html, index_of, text

WORDS = ["the", "of", "cat", "cats", "Cat", "dog", "bird", "fish", "pool_size", "size", "rare"]
ODDS = [30, 20, 9, 4, 2, 9, 5, 3, 2, 2, 0.2]


def random_texts(seed, pages):
    chance = random.Random(seed)
    lengths = [chance.choice([0, 1, 2, 2, 8, 30, 300]) for _ in range(pages)]
    return {f"/{n:03}": chance.choices(WORDS, ODDS, k=length) for n, length in enumerate(lengths)}


word = st.sampled_from([*WORDS, "absent"])
phrase = st.lists(word, min_size=1, max_size=4).map(lambda words: f'"{" ".join(words)}"')
item = st.one_of(
    word, word, phrase, word.map("+{}".format), word.map("-{}".format), st.just("ca*"),
    st.tuples(word, word).map(" AND ".join), st.tuples(word, phrase).map(" OR ".join),
    st.sampled_from(["inurl:1", "lang:de", "-inurl:2"]), st.tuples(word, word).map(" OR ".join),
    st.tuples(st.sampled_from("+-"), word, word).map(lambda parts: "{}({} {})".format(*parts)),
    phrase.map("-{}".format), phrase.map("title:{}".format), word.map("title:{}".format),
    st.tuples(phrase, phrase).map(" OR ".join), word.map("{} OR inurl:1".format),
    st.sampled_from(["+ca*", "-fi*", "title:ca*", "title:d*", '"' + "the " * 31 + '"']),
)  # fmt: skip


@pytest.mark.parametrize(("size", "config"), [(1, None), (4, None), (255, None), (4, CLASSIC)])
def test_pruning_never_changes_the_top_k(size, config, monkeypatch):
    monkeypatch.setattr(postings, "BLOCK_SIZE", size)
    pages = [
        html(
            path,
            f"<p>{' '.join(words)} <a href={len(words) % 7:03}>dog</a>",
            " ".join(words[:3]),
            lang=["en", "de"][len(path + "".join(words)) % 2],
        )
        for path, words in random_texts(size, 300).items()
    ]
    snapshot = index_of(pages, config).snapshot()
    # Few are read again, so that the pages which only a name or a phrase brings in matter.
    own = dataclasses.replace(snapshot.settings, rescore=min(snapshot.settings.rescore, 8))
    fast, plain = (Snapshot(snapshot.generation, own, compiled) for compiled in (True, False))
    assert type(fast.scorer) is not type(plain.scorer) is ExhaustiveScorer

    @settings(max_examples=120)
    @given(st.lists(item, min_size=1, max_size=4).map(" ".join), st.sampled_from([1, 3, 10, 1000]))
    def agree(query, k):
        plan = fast.plan(read_query([fast], query))
        got, wanted = fast.scorer.top(plan, k), plain.scorer.top(plan, k)
        assert [*map(list, got)] == [*map(list, wanted)]
        got, wanted = fast.ranking.top(plan, k), plain.ranking.top(plan, 1000)
        assert list(got.scores) == pytest.approx(list(wanted.scores[:k]), rel=1e-6)
        scores = dict(zip(wanted.pages, wanted.scores, strict=True))
        assert [scores[page] for page in got.pages] == pytest.approx(list(got.scores), rel=1e-6)

    agree()


def test_looking_a_word_up_finds_what_reading_every_term_does():
    bodies = {
        "en": "the Connection connected CONNECT die table Tables os.Path ﬁne fine ＦＩＮＥ",
        "de": "die Verbindung connect Häuser häuser HÄUSER Straße strasse Haus the",
        "fr": "la table Table connection Été été",
        "ru": "Сеть сети СЕТЬ table",
    }
    pages = [html(f"/{code}", f"<p>{body}", lang=code) for code, body in bodies.items()]
    generation = index_of(pages).snapshot().generation
    fast, slow = Terms(generation, compiled=True), Terms(generation, compiled=False)
    every = {slow[number].spelling: slow[number] for number in range(len(slow))}
    languages = [Language.of(code, "snowball") for code in bodies]
    for typed in [*" ".join(bodies.values()).split(), "absent", "connecting", "Häusern"]:
        spellings = [*terms_of([typed], WORD, languages), *terms_of([typed], WHOLE, [])]
        terms = [every[spelling] for spelling in spellings if spelling in every]
        expected = [
            (
                term.number,
                sum(1 << n for n, word in enumerate(term.words) if fold(word) == fold(typed)),
                sum(1 << n for n, word in enumerate(term.words) if word == typed),
                STOP_MATCH if is_stop(term.spelling) else STEM_MATCH,
            )
            for term in terms
        ]
        answer = fast.find(spellings, typed)
        assert answer == slow.find(spellings, typed)
        assert list(MATCH.iter_unpack(answer.matches)) == expected
        assert answer.pages == sum(term.pages for term in terms)


def test_phrases_are_found_where_the_text_has_them():
    texts = {
        id: [w for w in words if w.islower() and w not in ("cats", "pool_size")]
        for id, words in random_texts(1, 200).items()
    }
    index = index_of([text(id, " ".join(words)) for id, words in texts.items()])

    @given(st.lists(st.sampled_from(["the", "of", "cat", "dog", "rare"]), min_size=1, max_size=5))
    def agree(words):
        wanted = f" {' '.join(words)} "
        expected = {id for id, own in texts.items() if wanted in f" {' '.join(own)} "}
        assert {
            hit.id for hit in index.snapshot().search(f'"{wanted}"', 999, correct=False)
        } == expected

    agree()


def scores_by_the_manual(texts, words, exact_bonus, burst):
    """The formula of docs/ranking.md, from the texts alone, for the pages that have any word."""
    k, slope = IndexSettings().saturation, IndexSettings().slope
    counts = {
        id: Counter(word.removesuffix("s") for word in own if word not in ("the", "of"))
        for id, own in texts.items()
    }
    weights = {
        id: {t: (k + 1) * tf / (tf + k) for t, tf in own.items()} for id, own in counts.items()
    }
    norms = {id: math.hypot(*own.values()) for id, own in weights.items()}
    mean, query = fmean(norms.values()), {}
    for word in words:
        found = [own[word.removesuffix("s")] for own in counts.values()]
        having = sum(count > 0 for count in found)
        query[word] = math.log2(len(texts) / having) * (sum(found) / having) ** burst
    scores = {}
    for id, own in weights.items():
        exact = {word: 1 + exact_bonus * (word in texts[id]) for word in words}
        if dot := sum(query[w] * exact[w] * own.get(w.removesuffix("s"), 0) for w in words):
            norm = (1 - slope) * mean + slope * norms[id]
            scores[id] = dot / math.hypot(*query.values()) / norm * (1 + 0.3 * 1 / 2)
    return scores


@pytest.mark.parametrize(("short_query", "exact_bonus", "burst"), [(5, 0.5, 0), (0, 0.1, 0.5)])
def test_the_top_k_is_what_the_texts_and_the_manual_give(
    short_query, exact_bonus, burst, monkeypatch
):
    """The oracle reads no index, so it also notices wrong postings, positions and block maxes."""
    monkeypatch.setattr(postings, "BLOCK_SIZE", 4)
    texts = {
        id: ["owl", *(word for word in words if word.islower() and word != "pool_size")]
        for id, words in random_texts(1, 200).items()
    }
    config = f"[index]\nlanguage = 'en'\n[search]\nrescore = 0\nshort_query = {short_query}"
    snapshot = index_of([text(id, " ".join(own)) for id, own in texts.items()], config).snapshot()
    stems = {id: f" {' '.join(own)} ".replace("cats", "cat") for id, own in texts.items()}
    choices = st.sampled_from(["cat", "cats", "dog", "bird", "fish", "size", "rare"])

    @given(
        st.lists(choices, min_size=2, max_size=4, unique_by=lambda word: word[:3]),
        st.sampled_from(["{} {}", "+{} {}", "{} AND {}", '"{} {}"', "{} -{}"]),
        st.sampled_from([1, 3, 10, 1000]),
    )
    def agree(words, form, k):
        first, second = (f" {word.removesuffix('s')} " for word in words[:2])
        passes = {
            "{} {}": lambda own: True,
            "+{} {}": lambda own: first in own,
            "{} AND {}": lambda own: first in own and second in own,
            '"{} {}"': lambda own: first + second[1:] in own,
            "{} -{}": lambda own: second not in own,
        }[form]
        ranking = [words[0], *words[2:]] if "-" in form else words
        scores = scores_by_the_manual(texts, ranking, exact_bonus, burst)
        scores = {id: score for id, score in scores.items() if passes(stems[id])}
        hits = snapshot.search(" ".join([form.format(*words), *words[2:]]), k, correct=False)
        got = pytest.approx([hit.score for hit in hits], rel=2e-3)  # weights are stored in 16 bits
        assert sorted(scores.values(), reverse=True)[:k] == got
        assert [scores[hit.id] for hit in hits] == got

    agree()


def test_classic_is_the_textbook_cosine():
    index = index_of(
        [text("d1", "The cats sat on the cat mat"), text("d2", "A dog sat"),
         text("d3", "Dogs and cats running"), text("d4", "birds")],
        CLASSIC,
    )  # fmt: skip
    # IDF is 1 for cat, sat and dog, and 2 for mat and run. Over (cat, sat, dog, mat, run):
    # d1 = (2, 1, 0, 2, 0), d2 = (0, 1, 1, 0, 0), d3 = (1, 0, 1, 0, 2), query = (1, 1, 0, 0, 2).
    hits = index.search("the cat sat, running")
    assert [hit.id for hit in hits] == ["d3", "d1", "d2"]
    expected = [5 / 6, 3 / (3 * 6**0.5), 1 / 12**0.5]
    assert [hit.score for hit in hits] == pytest.approx(expected, rel=1e-6)
    assert [hit.cosine for hit in hits] == [hit.score for hit in hits]
    assert found(index, "the") == []


@pytest.mark.parametrize("config", [None, CLASSIC])
@pytest.mark.parametrize("pages", [1, 2, 3])
def test_a_word_on_every_page_still_finds_them(pages, config):
    index = index_of([text(str(n), "zebra " * (n + 1)) for n in range(pages)], config)
    hits = index.search("zebra", k=10**12)
    assert sorted(hit.id for hit in hits) == [str(n) for n in range(pages)]
    assert all(0 <= hit.score < math.inf for hit in hits)


@pytest.mark.parametrize("query", ["car car dog", "car cars dog", "car ca* dog"])
def test_a_word_that_a_query_repeats_counts_for_less(query):
    bodies = {"a": "cat", "b": "car", "c": "cat mouse", "d": "other", "e": "dog"}
    index = index_of([text(*page) for page in bodies.items()], "[index]\nlanguage = 'en'")
    scores = {hit.id: hit.score for hit in index.search(query)}
    assert scores["b"] < 1.31 * scores["e"]


def test_pagerank_orders_pages_that_match_equally():
    fans = [
        html(f"/fan{n}", f"<p>note{n} on <a href=b>this one</a> and some more") for n in range(3)
    ]
    index = index_of(
        [html("/a", "zebra one"), html("/b", "zebra two"), *fans],
        "[index]\nanchor_weight = 0\ntitle_repeats = 0",
    )
    first, second = index.search("zebra")
    assert (first.id, first.cosine) == (SITE + "/b", pytest.approx(second.cosine))
    assert first.pagerank > second.pagerank


@pytest.mark.parametrize("config", [None, CLASSIC])
def test_an_explanation_adds_up_to_the_score(config):
    index = index_of(
        [
            html("/a", "<h2 id=pool>Pool size</h2><p>The pool_size of pools", "Pools"),
            html("/b", "<p>Read about the <a href=a>pool</a> first"),
            html("/c", "<p>Nothing of size"),
            html("/d", "<p>Unrelated"),
        ],
        config,
    )
    for query in "pool_size", "pool size":
        for rank, hit in enumerate(index.search(query), 1):
            explained = index.explain(hit.id, query)
            parts = [one.share for one in explained.shares] + [s.adds for s in explained.signals]
            assert sum(parts) + explained.boost == pytest.approx(hit.score)
            assert bool(explained.signals) == (config != CLASSIC)
            assert (explained.cosine, explained.rank) == (pytest.approx(hit.cosine), rank)
    fields = {share.field for share in index.explain(SITE + "/a", "pool").shares}
    assert fields == {"text"} if config else fields >= {"text", "headings", "fragments", "anchors"}
    assert index.explain(SITE + "/d", "pool").rank is None

    # A term's stored weight is shared among its fields. That must only take up rounding.
    snapshot = index.snapshot()
    generation = snapshot.generation
    for term in range(len(snapshot.terms)):
        pages, own = postings_of(generation, term)
        for page, posting in zip(pages.tolist(), own, strict=True):
            weight = sum(field_weights(generation, field_counts(generation, term, page), page))
            stored = posting["weight"] * generation.manifest["weight_unit"]
            assert weight == pytest.approx(stored, rel=5e-3, abs=1e-4)
