"""What the second stage puts first, and the section and snippet that a hit gets."""

import contextlib
import random

import pytest

from orbcore.errors import SettingsError
from searcher.query.interpret import Query
from searcher.rescoring.signals import PAIRS, PARAGRAPH, SENTENCE
from tests.corpus import SITE, found, html, index_of, text


def filler(seed, count=60):
    chance = random.Random(seed)
    return " ".join(f"w{chance.randrange(3000)}x" for _ in range(count))


def crowd(words, count=90):
    """More pages than are read again, all of which the first stage prefers."""
    return [
        html(f"/crowd{n}", f"<p>{words} {filler(n, 5)} {words}", f"Crowd {n} {words}")
        for n in range(count)
    ]


def test_a_page_that_holds_the_sentence_comes_first():
    sentence = "could not serialize access due to concurrent update"
    page = html("/long", f"<p>{filler(0, 3000)}<p>It {sentence}.<p>{filler(1, 3000)}")
    index = index_of([page, html("/x", "other"), *crowd("update concurrent access serialize due")])
    hit = index.search(sentence)[0]
    assert hit.id == SITE + "/long" and sentence in hit.snippet


@pytest.mark.parametrize("query", ["hashmap", "hash map in acme", "acme hashmaps", "HashMap"])
def test_a_page_that_the_query_names_comes_first(query):
    pages = [
        html(f"/{name}.html", f"<p>{filler(name, 300)} <a href=HashMap.html>HashMap</a> hash map",
             f"{name} (Acme 3)")
        for name in ["HashMap", "LinkedHashMap", "HashMapEntry", *(f"Other{n}" for n in range(90))]
    ]  # fmt: skip
    assert found(index_of(pages), query)[0] == "/HashMap.html"


def test_closeness_is_what_reading_the_text_gives():
    chance, words = random.Random(1), ["cat", "dog", "owl"]
    texts = [chance.choices([*words, "hay"], [1, 1, 1, 70], k=400) for _ in range(30)]
    pages = [text(f"{n:02}", " ".join(one)) for n, one in enumerate(texts)]
    snapshot = index_of([*pages, text("99", "other")]).snapshot()
    read = snapshot.ranking.top(snapshot.plan(Query("cat dog owl")), 10).rescored
    weights = dict(zip(words, snapshot.rescorer._words_of("cat dog owl").weights, strict=True))
    for page, signals in zip(read.pages, read.signals, strict=True):
        own = texts[page]
        for column, width in (SENTENCE, 16), (PARAGRAPH, 80):
            windows = ({*own[start : start + width]} - {"hay"} for start in range(len(own)))
            assert signals[column] == pytest.approx(max(sum(map(weights.get, w)) for w in windows))
        assert (signals[PAIRS] > 0) == any(pair in " ".join(own) for pair in ("cat dog", "dog owl"))


@pytest.mark.parametrize("filters", ["", "site:site.test ", "lang:en ( "])
@pytest.mark.parametrize(
    "error",
    [
        'FATAL: password authentication failed for user "bob"',
        'password authentication failed for user "nobody"',
    ],
)
def test_quotes_in_a_pasted_error_are_no_requirement(filters, error):
    index = index_of(
        [
            html("/auth", '<p>FATAL: password authentication failed for user "andym"'),
            html("/roles", "<p>Make a user named bob"),
        ]
    )
    assert found(index, filters + error)[0] == "/auth"
    assert found(index, f'{filters}how to make user "bob"') == ["/roles"]


@pytest.mark.parametrize("entry", ["<dt>{}", "<li><a href=#x>{}</a>"])
def test_a_hit_leads_past_the_table_of_contents_and_boxes(entry):
    names = ["1.1. Row Locks", "1.2. Advisory Locks"]
    body = "<h1>Locking</h1><dl>" + "".join(map(entry.format, names)) + "</dl>"
    body += f"<h2 id=rows>{names[0]}</h2><p>{filler(1)}<h3>Note</h3><p>Mind the gap."
    body += f"<h4 id=more>More</h4><p>Wait.<h2 id=advice>{names[1]}</h2><p>Applications use it."
    index = index_of([html("/locks", body, "Locking"), html("/x", "other")])
    (hit,) = index.search("advisory locks")
    assert hit.url == SITE + "/locks#advice" and "Applications use" in hit.snippet
    (hit,) = index.search("gap")
    assert (hit.url, hit.trail) == (SITE + "/locks#rows", ["Locking", names[0]])


def test_a_snippet_says_more_than_the_title():
    body = "<h1>Annual leave</h1><nav><a href=x>Jump</a></nav><h2 id=days>Days</h2><p>You get 25."
    (hit,) = index_of([html("/leave", body, "Annual leave - Wiki")]).search("annual leave")
    assert hit.url == SITE + "/leave" and "You get 25." in hit.snippet


@pytest.mark.parametrize("make", [lambda body: text("a", body), lambda body: html("/a", body)])
def test_a_snippet_holds_a_late_match(make):
    (hit,) = index_of([make("part of a cart " * 3000 + "is art")]).search("art")
    assert [hit.snippet[start:end] for start, end in hit.highlights] == ["art"]


@pytest.mark.parametrize("layout", ["/{}/mod.html", "/mod.html.{}", "http://{}.site.test/mod.html"])
def test_translations_make_one_hit_in_the_querys_language(layout):
    bodies = {
        "en": "The rewrite module changes an address",
        "fr": "Le module rewrite rewrite modifie une adresse",
        "de": "Das Modul rewrite rewrite ändert eine Adresse",
    }
    index = index_of([html(layout.format(code), bodies[code], "", code) for code in bodies])
    for query, code in (
        ("rewrite", "en"),
        ("modifie une adresse rewrite", "fr"),
        ("lang:de rewrite", "de"),
    ):
        assert found(index, query) == [layout.format(code)]


def test_departments_are_no_translations():
    pages = [html(f"/{name}/help", f"Help from the {name} desk", name) for name in ("it", "hr")]
    assert len(found(index_of([*pages, html("/de/x", "Hilfe", lang="de")]), "help")) == 2


def test_a_page_and_its_source_file_make_one_hit():
    source = text(SITE + "/sources/guide/setup.rst.txt", f"Setup ===== zebra {filler(1)}", "Setup")
    index = index_of([html("/guide/setup.html", f"<p>zebra {filler(1)}", "Setup - Docs"), source])
    assert [len(hit.copies) for hit in index.search("zebra")] == [1]


SYNONYMS = '[search]\nsynonyms = [["PTO", "annual leave", "holiday"]]\n'


def test_synonyms_find_each_other():
    bodies = {"/a": "Annual leave is 25 days", "/b": "Ask for PTO", "/c": "Leave the annual party"}
    index = index_of([html(path, body, "") for path, body in bodies.items()], SYNONYMS)
    assert found(index, "pto") == ["/b", "/a"]
    assert set(found(index, "holidays")) == {"/a", "/b"}
    assert "/b" in found(index, "annual leave") and found(index, "pto -days") == ["/b"]
    hit = index.search("pto")[1]
    assert hit.highlights and index.explain(hit.id, "pto").score == pytest.approx(hit.score)


def test_promoted_pages_come_first():
    config = f'[search.promoted]\n"Pay day" = ["{SITE}/hr/", "{SITE}/gone"]'
    index = index_of([html("/hr", "Salaries", ""), html("/a", "pay day", "")], config)
    assert found(index, "pay days?") == ["/hr", "/a"]
    assert found(index, "pay day -salaries") == found(index, "pay") == ["/a"]
    explained = index.explain(SITE + "/hr", "pay day")
    assert (explained.rank, explained.score) == (1, index.search("pay day")[0].score)


@pytest.mark.parametrize("value", ['synonyms = ["a", "b"]', "synonyms = [[1]]", "promoted = 3"])
def test_a_misshapen_list_is_named(value):
    with pytest.raises(SettingsError, match=value.split()[0]):
        index_of([text("a", "a")], f"[search]\n{value}")


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    """Its hubs are linked from every page, and each is what some word of a query might name."""
    hubs = ["postgres", "docs", "Composite", "Context", "queue"]
    links = "".join(f"<p>See {{}} <a href=/{hub}>{hub}</a> {hub}." for hub in [*hubs, "home"])
    pages = {
        "/home": ("PostgreSQL manual", ""),
        "/insert": ("INSERT", "This is also known as an upsert."),
        "/CompositeContext": ("CompositeContext", ""),
        "/queue/swap": ("queue::swap", "Exchanges a queue with another."),
        "/queue/before": ("queue::before", "Whether one queue comes before another."),
        "/Composite": ("Composite", "Makes a composite context, a CompositeContext."),
        "/queue": ("queue", "Members: swap, before."),
    }
    pages = {f"/{hub}": (hub, "") for hub in hubs} | pages
    pages |= {f"/{n}": (f"Page {n}", links.format(*[n] * 6) * (n < 20)) for n in range(40)}
    home = "<p><a href=/home>Home</a> of PostgreSQL"
    with contextlib.chdir(tmp_path_factory.mktemp("manual")):
        return index_of(
            [
                html(
                    path, f"<h1>{title}</h1>{home} {filler(path, 1)}<p>{body} {filler(path)}", title
                )
                for path, (title, body) in pages.items()
            ]
        )


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("how do I upsert in postgres", "/insert"),
        ("upsert docs", "/insert"),
        ("postgres", "/postgres"),
        ("postgresql docs", "/docs"),
        ("compositecontext", "/CompositeContext"),
        ("queue swap", "/queue/swap"),
        ("queue before", "/queue/before"),
        ("queue", "/queue"),
    ],
)
def test_a_well_known_page_does_not_take_a_query_about_another(manual, query, expected):
    assert found(manual, query)[0] == expected
