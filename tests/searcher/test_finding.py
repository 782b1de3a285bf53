"""What people mean is what they find."""

import random

import pytest

from tests.corpus import SITE, found, html, index_of, text


def index_with(**bodies):
    return index_of([html(f"/{name}", f"<p>{body}", "") for name, body in bodies.items()])


def prose(seed, words=300):
    chance = random.Random(seed)
    return " ".join(f"word{chance.randrange(2000)}" for _ in range(words))


def test_languages_named_by_punctuation():
    index = index_with(c="The C language", cpp="The C++ language", sharp="The C# language")
    assert [found(index, query)[0] for query in ("C", "c++", "C#")] == ["/c", "/cpp", "/sharp"]


@pytest.mark.parametrize(
    ("identifier", "queries"),
    [
        ("SQLITE_CONFIG_URI", ["uri", "sqlite_config_uri"]),
        ("os.path.join", ["path.join", "join", "OS.PATH.JOIN"]),
        ("camelCase", ["camel", "camelcase", "camel case"]),
        ("std::vector", ["vector", "std::vector"]),
        ("--dry-run", ["--dry-run", "dry-run", "dry run"]),
        ("1.2.3", ["1.2.3"]),
    ],
)
def test_identifiers_are_found_whole_and_by_part(identifier, queries):
    index = index_with(it=f"Use {identifier} here", other="Use nothing here")
    for query in queries:
        assert found(index, query) == ["/it"]
        assert index.search(query)[0].highlights


def test_an_identifier_ranks_above_its_words():
    index = index_with(a="set the pool size now", b="set the pool_size now", c="nothing")
    assert found(index, "pool_size") == ["/b", "/a"]


def test_the_shortest_identifier_wins_its_own_name():
    names = ["ajaxError", "ajaxSend", "ajaxStop", "jQuery.ajax"]
    index = index_of(
        [html(f"/{name}", f"<h1>{name}</h1><p>About {name}() calls", name) for name in names]
    )
    assert found(index, "ajax")[0] == found(index, "jQuery.ajax")[0] == "/jQuery.ajax"


def test_stop_words_are_findable():
    body = "<p>Let us see if this is to be done or not, for a user"
    titles = ["if let", "this", "To be or not to be", "Manage users", "let", "A manager of a team"]
    index = index_of([html(f"/{n}", f"{body} {n}", title) for n, title in enumerate(titles)])
    assert found(index, "if let")[0] == "/0"
    assert found(index, "this")[0] == "/1"
    assert found(index, '"to be or not to be"') == ["/2"]
    assert found(index, "to be or not to be")[0] == "/2"
    assert found(index, "manage a user") == found(index, "manage user")


def test_a_stop_word_beside_others_finds_nothing_alone():
    assert found(index_with(a="with care", b="with statement"), "with statement") == ["/b"]


def test_chinese_japanese_and_korean():
    index = index_with(
        rail="東海道新幹線に乗る",
        air="新千歳空港",
        zh="这是一段简单的测试文本",
        ko="검색엔진을 만든다",
    )
    assert found(index, "新幹線") == ["/rail"]
    assert found(index, "段简") == found(index, '"简单的测试"') == ["/zh"]
    assert found(index, "검색") == ["/ko"]
    assert found(index, "港") == ["/air"]
    hit = index.search("新幹線")[0]
    assert [hit.snippet[start:end] for start, end in hit.highlights] == ["新幹線"]


PAGES = {
    "de": "Die alten Häuser der Stadt wurden im letzten Jahr nicht mehr renoviert",
    "fr": "Les chevaux mangent dans la prairie où des barrières ont été installées hier",
    "ru": "Мы читали интересные книги в большой библиотеке нашего города",
    "pt": "As configurações do sistema não foram alteradas pelos nossos usuários",
    "en": "The children were running through the gardens of the old school",
}


@pytest.mark.parametrize("declared", [True, False])
def test_each_page_is_stemmed_in_its_own_language(declared):
    index = index_of([html(f"/{code}", body, "", code * declared) for code, body in PAGES.items()])
    asked = {"de": "Haus", "fr": "cheval", "ru": "книга", "pt": "configuração", "en": "runs"}
    for code, query in asked.items():
        assert found(index, query) == found(index, f"lang:{code}") == [f"/{code}"]
    assert found(index, "installees") == found(index, '"ete installees"') == ["/fr"]
    assert found(index, "configuracoes") == ["/pt"]


@pytest.mark.parametrize(
    "pair", [("résumé", "resume"), ("café", "cafe"), ("pools", "pool"), ("POLISH", "Polish")]
)
def test_forms_fold_and_the_exact_one_is_preferred(pair):
    index = index_with(a=f"one {pair[0]}", b=f"two {pair[1]}", c="other")
    assert found(index, pair[0]) == ["/a", "/b"]
    assert found(index, pair[1]) == ["/b", "/a"]


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("cafe\u0301", "café"),
        ("ﬁnal", "final"),
        ("ＡＢＣ", "abc"),
        ("Straße", "STRASSE"),
        ("ｶﾞｲﾄﾞ", "ガイド"),
    ],
)
def test_unicode_forms_fold(written, typed):
    assert found(index_of([text("it", written), text("other", "other")]), typed) == ["it"]


def test_versions_collapse_into_the_newest():
    pages = [
        html(f"/{v}/x", f"<p>zebra {prose(1)} {own}", f"X {v}")
        for v, own in [("1.9", "legacy"), ("1.10", ""), ("2.0", "")]
    ]
    fans = [html(f"/fan{n}", f"<p>{prose(n + 9, 9)} <a href=/1.9/x>guide</a>") for n in range(5)]
    index = index_of(pages + fans)
    (hit,) = index.search("zebra")
    assert (hit.id, sorted(hit.copies)) == (SITE + "/2.0/x", [SITE + "/1.10/x", SITE + "/1.9/x"])
    assert (
        found(index, "legacy")
        == found(index, "zebra legacy")
        == found(index, "zebra inurl:1.9")
        == ["/1.9/x"]
    )
    assert index.explain(SITE + "/1.9/x", "zebra").shown == hit.id


def test_near_duplicates_collapse_and_k_hits_still_come():
    copies = [html(f"/copy{n}", f"<p>zebra zebra {prose(1)} extra{n}", "Copy") for n in range(30)]
    others = [html(f"/other{n}", f"<p>zebra {prose(n + 2)}") for n in range(5)]
    hits = index_of(copies + others).search("zebra", k=4)
    assert [len(hit.copies) for hit in hits] == [29, 0, 0, 0]


def test_copies_under_other_titles_are_no_template():
    copies = [html(f"/copy{n}", f"<p>zebra {prose(1)}<p>extra{n}", f"Copy {n}") for n in range(6)]
    assert len(index_of(copies).search("zebra")) == 6


def test_a_hit_leads_to_its_best_section():
    body = (
        "<h1 id=top>Guide</h1><p>This mentions a pool once."
        "<h2 id=setup>Setup</h2><p>Install it."
        f"<h2>Tuning</h2><h3 id='pool size'>Limits</h3><p>{prose(1, 99)} "
        f"Raise the Pool timeouts now. {prose(2, 99)}"
    )
    index = index_of([html("/guide", body, "Guide"), html("/other", "other")])
    (hit,) = index.search("pool timeout")
    assert (hit.url, hit.trail) == (SITE + "/guide#pool%20size", ["Guide", "Tuning", "Limits"])
    assert [hit.snippet[start:end] for start, end in hit.highlights] == ["Pool", "timeouts"]
    assert hit.snippet[0] == hit.snippet[-1] == "…"
    assert index.search("mentions")[0].url == SITE + "/guide"


def test_a_word_inside_another_is_not_highlighted():
    hit = index_of([text("a", "concatenate the cat, éécat")]).search("cat")[0]
    assert hit.highlights == [(16, 19)]


def test_slips_are_corrected():
    index = index_with(
        a="connection pool os.path.join", b="collection of stamps", c="collection of coins"
    )
    results = index.search("conection")
    assert (results.query, results.corrected, results[0].id) == (
        "conection",
        "connection",
        SITE + "/a",
    )
    results = index.search("pool colnection")
    assert (results.corrected, results.suggestion) == (None, "pool connection")
    assert index.search("os.path.jion").suggestion == "os.path.join"
    assert index.search("connection pool").suggestion is None
    assert index.search("qqqqqqq") == []


def test_completion_gives_the_commonest_words_first():
    index = index_with(a="Connect connection", b="connection Ångström", c="cone")
    assert index.complete("conn") == ["connection", "Connect"]
    assert index.complete("ang") == ["Ångström"]


def test_feedback_moves_the_query():
    index = index_with(
        car="jaguar engine wheels",
        cat="jaguar jungle prey",
        lion="lion jungle prey",
        van="van engine wheels",
    )
    assert found(index, "jaguar", good=SITE + "/cat") == ["/cat", "/car", "/lion"]
    assert found(index, "jaguar", bad=[SITE + "/car"]) == ["/cat"]
    assert found(index, "lion", feedback=True) == ["/lion", "/cat"]
    assert [hit.id for hit in index.like(SITE + "/van")] == [SITE + "/car"]


@pytest.mark.parametrize("place", [0, 30_000, 99_000])
def test_a_passage_is_found_anywhere_in_a_vast_page(place):
    words = ["común"] * 100_000
    words[place] = "zebra"
    body = " ".join(words)
    index = index_of(
        [text("plain", body, "Plain"), html("/web", f"<h2 id=far>Far</h2>{body}", "Web")]
    )
    hits = {hit.title: hit for hit in index.search("zebra")}
    assert all("zebra común" in hits[title].snippet for title in ("Plain", "Web"))
    assert hits["Web"].url == SITE + "/web#far"


def test_the_stop_words_of_the_main_language_do_not_rank_other_languages_pages():
    english = [
        html(f"/{n}", f"This is how the {name} does it")
        for n, name in enumerate(["zebra", "okapi"])
    ]
    index = index_of([*english, html("/de", "Wie geht das: how how this is", lang="de")])
    assert found(index, "this is how the zebra eats it") == ["/0"]


def test_another_languages_stop_words_do_not_hide_a_word():
    german = [html(f"/{n}", f"Er war da und hat Zeit{n}", lang="de") for n in range(3)]
    index = index_of([*german, html("/en", "A man wore a hat in the war")])
    assert found(index, "red hat") == found(index, "war history") == ["/en"]


@pytest.mark.parametrize("path", ["/item/{}/", "/item/{}/specs"])
def test_numbered_things_are_not_versions(path):
    names = enumerate(["kettle", "toaster"], 7)
    index = index_of([html(path.format(n), f"{name} {prose(1, 30)}", name) for n, name in names])
    assert len(index.search("kettle toaster")) == 2


def test_whole_numbers_can_be_versions():
    index = index_of(
        [html(f"/docs/{n}/x", f"zebra{n} {prose(1, 30)} okapi", f"X in {n}") for n in (9, 15)]
    )
    assert found(index, "okapi") == ["/docs/15/x"]


@pytest.mark.parametrize(
    "query", ['"socket timeout"', "socket timeout", '"socket timeout" settings']
)
def test_the_section_with_the_words_as_typed_is_shown(query):
    apart = "".join(
        f"<h2 id=s{n}>Part</h2><p>A timeout on any socket {n} is rare." for n in range(40)
    )
    (hit,) = index_of([html("/a", apart + "<h2 id=it>Using C#</h2><p>The socket timeout.")]).search(
        query
    )
    assert (hit.url, hit.trail) == (SITE + "/a#it", ["Using C#"])


def test_a_snippet_without_spaces_keeps_what_leads_up_to_the_word():
    (hit,) = index_of([text("a", "帰りは函館から東京まで" * 9 + "新幹線。")]).search("新幹線")
    assert hit.snippet.endswith("東京まで新幹線。")
