import random

import numpy as np
import pytest

from indexer import spool
from indexer.corpus import templates
from indexer.invert import merge, words
from orbcore.errors import SettingsError
from orbcore.store.documents import ASIDE
from tests.corpus import SITE, found, html, index_of, text

WORDS = [
    f"{a}{b}" for a in ("pool", "Cache", "os.", "the ", "é") for b in ("x", "Size", "s", "_id")
]


def site(pages=40):
    chance = random.Random(0)
    return [
        html(
            f"/{n}",
            f"<div>Acme menu</div><h2 id=s{n}>{chance.choice(WORDS)}</h2>"
            f"<p>{' '.join(chance.choices(WORDS, k=chance.randrange(200)))} "
            f"<a href={chance.randrange(pages)}>{chance.choice(WORDS)}</a>",
        )
        for n in range(pages)
    ]


def answers(index):
    queries = [*WORDS, '"poolx pools"', "Acme"]
    return [
        [(hit.id, hit.score, hit.snippet) for hit in index.search(query, 50)] for query in queries
    ]


@pytest.mark.parametrize(("shard_bytes", "workers"), [(1, 1), (3000, 4)])
def test_results_do_not_depend_on_shards_workers_or_memory(shard_bytes, workers, monkeypatch):
    expected = answers(index_of(site()))
    assert sum(map(len, expected)) > 300
    monkeypatch.setattr(spool, "MEMORY_BYTES", 1000)
    monkeypatch.setattr(spool, "FILE_SIZE", 50_000)
    monkeypatch.setattr(merge, "BATCH_BYTES", 500)
    monkeypatch.setattr(words, "BATCH_CHUNKS", 7)
    monkeypatch.setattr(templates, "VOTES_PER_SLICE", 10)
    config = f"[index]\nshard_bytes = {shard_bytes}\nworkers = {workers}"
    assert answers(index_of(site(), config)) == expected


def test_links_are_resolved_and_counted_once():
    links = "".join(f"<a href={href}>x</a> " for href in ("b", "b#top", "old", "a", "loop", "gone"))
    index = index_of(
        [
            html("/a", links + "<a rel=nofollow href=d>x</a>"),
            *(html(f"/{name}", name) for name in "bcd"),
        ],
        redirects=[("/old", "/older"), ("/older", "/c"), ("/loop", "/pool"), ("/pool", "/loop")],
    )
    generation = index.snapshot().generation
    assert generation["link_offsets"].tolist() == [0, 2, 2, 2, 2]
    assert generation["link_targets"].tolist() == [1, 2]
    assert generation["pagerank"].sum() == pytest.approx(1)


def test_anchor_text_finds_its_target_and_counts_once_for_each_page():
    index = index_of(
        [
            html("/once", "<p>see <a href=x>zebra</a> here"),
            html("/often", "<p>see " + "<a href=y>zebra</a> there " * 5),
            html("/x", "one"),
            html("/y", "two"),
        ]
    )
    scores = {hit.id.removeprefix(SITE): hit.cosine for hit in index.search("zebra")}
    assert scores["/x"] == pytest.approx(scores["/y"])


def test_titles_and_headings_outweigh_the_body():
    filler = "<p>some other words to go with it"
    index = index_of(
        [
            html("/body", "<h2>alpha</h2><p>zebra" + filler, "beta"),
            html("/heading", "<h2>zebra</h2><p>alpha" + filler, "beta"),
            html("/title", "<h2>alpha</h2><p>beta" + filler, "zebra"),
        ],
        "[index]\ncollapse_copies = false",
    )
    assert found(index, "zebra")[-1] == "/body"


def test_a_shared_menu_is_no_match_and_passes_little_rank():
    menu = "<div>Home Billing <a href=/0>Contact</a></div>"
    pages = [html(f"/{n}", f"{menu}<p>topic{n} is treated <a href=/1>here</a>") for n in range(30)]
    about = html("/b", f"{menu}<article><header>Quarterly</header>Billing is monthly</article>")
    index = index_of([*pages, about])
    assert found(index, "billing") == found(index, "quarterly") == ["/b"]
    assert found(index, "contact") == []
    assert "Home" not in index.search("billing")[0].snippet + index.text(SITE + "/b")
    ranks = index.snapshot().generation["pagerank"]
    assert ranks[1] > ranks[0]


def test_a_template_belongs_to_its_own_site():
    here = [html(f"/{n}", f"<p>Powered by zebras<p>topic{n}") for n in range(9)]
    index = index_of([*here, html("http://other.test/", "<p>Powered by zebras")])
    assert found(index, "zebras") == ["http://other.test/"]


def test_stop_words_add_nothing_to_a_norm():
    index = index_of(
        [text("bare", "zebra stripes"), text("padded", "the zebra and all of its stripes")]
    )
    first, second = index.search("zebra")
    assert first.cosine == second.cosine


@pytest.mark.parametrize("body", ["", "\0", "...", "the", "a" * 1000, "x " * 70_000])
def test_odd_pages_build(body):
    index = index_of([text("odd", body)])
    assert found(index, body[:1000] or "nothing") == ["odd"] * body[:1].isalpha()
    assert np.isfinite(index.snapshot().generation["body_scales"]).all()


def test_ids_longer_than_a_key_stay_apart():
    ids = [SITE + "/" + "x" * 2000 + end for end in "abc"]
    index = index_of([text(id, f"word{id[-1]}") for id in ids])
    assert [index.text(id) for id in ids] == ["worda", "wordb", "wordc"]


@pytest.mark.parametrize(
    ("path", "title", "heading"),
    [("/post/{}/", "Post {}", ""), ("/p{}", "", ""), ("/p{}", "Acme", "<h1>Acme</h1>")],
)
def test_templates_are_learnt_whatever_pages_are_called(path, title, heading):
    frame = heading + "<div>Home Billing</div><p>{}</p><div>We use cookies to serve you well.</div>"
    bodies = [f"zebra story{n} about thing{n}" for n in range(20)] + ["Billing is monthly"]
    index = index_of(
        [html(path.format(n), frame.format(body), title.format(n)) for n, body in enumerate(bodies)]
    )
    assert [len(found(index, query, 99)) for query in ("billing", "cookies", "zebra")] == [1, 0, 20]


def test_a_language_must_be_a_code():
    with pytest.raises(SettingsError, match="such as"):
        index_of([text("a", "b")], "[index]\nlanguage = 'german'")


@pytest.mark.parametrize("run", [1, 2, 13, 450])
def test_languages_are_told_apart_however_they_take_turns(run):
    texts = {
        "de": "Die Straße führt über die Brücke, und wir können dort später das Haus sehen",
        "fr": "La rue mène à l'église, et nous pourrons y voir la maison un peu plus tard",
    }
    wanted = {f"{n:03}": ["de", "fr"][n // run % 2] for n in range(900)}
    index = index_of([text(id, texts[code]) for id, code in wanted.items()])
    pages = index.snapshot().pages
    assert [pages.language(page) for page in range(900)] == list(wanted.values())


def test_an_aside_is_found_like_text_but_ranks_below_it():
    page = html("/aside", "<p>Stripes and hooves<p>grazing zebra")
    page = page._replace(roles=page.roles[:1] + bytes([ASIDE]))
    index = index_of([page, html("/text", "<p>Stripes, and a grazing zebra"), html("/x", "other")])
    for query in "zebra", "+zebra", '"grazing zebra"':
        assert found(index, query) == ["/text", "/aside"]
    explained = index.explain(SITE + "/aside", "zebra")
    assert [share.field for share in explained.shares] == ["aside"]
    assert explained.score == pytest.approx(index.search("zebra")[1].score)
