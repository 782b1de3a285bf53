"""Pushes to a real OpenSearch. They are in one file so that they share one node."""

import json
import shutil
from itertools import count
from pathlib import Path

import pytest
import trustme
import urllib3

import orbseek
from indexer.analysis.terms import SNOWBALL
from orbcore.errors import PushError
from orbcore.store.display import DisplayRules
from orbcore.store.folder import DataFolder
from orbcore.store.generations import Generation
from orbseek.opensearch import mapping, template
from tests import corpus, opensearch
from tests.corpus import SITE, html, text
from tests.web import Reply

pytestmark = pytest.mark.skipif(
    not opensearch.HOME.exists(), reason="needs OpenSearch: see tests/opensearch.py"
)
NUMBERS = count()


class Alias:
    def __init__(self, node):
        self.node, self.client, self.name = node, node.client, f"docs{next(NUMBERS)}"

    def push(self, data, **options):
        return orbseek.push(f"{self.node.url}/{self.name}", data, **options)

    def hits(self, query, **parameters):
        body = {"id": self.name, "params": {"query": query, **parameters}}
        answer = self.client.search_template(
            index=self.name, body=body, search_type="dfs_query_then_fetch"
        )
        assert not answer["_shards"]["failed"]
        return answer["hits"]["hits"]

    def found(self, query, **parameters):
        return [hit["_source"]["id"].removeprefix(SITE) for hit in self.hits(query, **parameters)]

    @property
    def sources(self):
        hits = self.client.search(index=self.name, size=1000)["hits"]["hits"]
        return sorted((hit["_source"] for hit in hits), key=lambda source: source["id"])

    @property
    def ids(self):
        return [source["id"] for source in self.sources]

    @property
    def indexes(self):
        return sorted(self.client.indices.get(index=f"{self.name}-*"))

    def proxy(self, serve, intercept, path="_bulk", **options):
        """The alias's URL through a server that may answer some requests itself."""

        def forward(hit):
            url, headers = self.node.url + hit.path.removeprefix("/es"), hit.headers
            answer = urllib3.request(hit.method, url, body=hit.body or None, headers=headers)
            return Reply(answer.data, answer.status, type="application/json")

        site = serve(
            {"*": lambda hit: intercept(hit, forward) if path in hit.path else forward(hit)},
            **options,
        )
        return site.url(f"/es/{self.name}")


@pytest.fixture(scope="module")
def node():
    with opensearch.Node() as running:
        running.wait()
        yield running


@pytest.fixture
def alias(node, monkeypatch):
    monkeypatch.setattr("orbseek.opensearch.client.PAUSES", (0, 0, 0))
    return Alias(node)


def built(documents, data=None):
    data = corpus.store(documents, data)
    orbseek.build(data, force=True)
    return data


def notes(*ids):
    return built(text(id, f"A note about {id}") for id in ids)


LONG_ID = "long/" + "x" * 40_000
ODD_METADATA = [
    {"price": 5, "a.b": 1, "tags": ["Red", "blue"], "published": "2025-03-01"},
    {"price": "ask", "a": True, "": "no name", "vast": "v" * 40_000, "number": 10**30},
    {f"field{number}": number for number in range(3000)},
]


@pytest.fixture(scope="module")
def manual(node, tmp_path_factory):
    def page(path, body, title="Page", rules=""):
        markup = f"<main>{body}</main><footer>Footerword</footer>"
        return html(path, markup, title).with_display_rules(DisplayRules.parse(rules))

    guide = (
        "<h1 id=top>Guide</h1><p>Start here.<h2 id=pools>Pools ¶</h2><p>Limit &lt;b&gt; sockets."
        "<h3>Sizing things</h3><p>Count the herons.<h2 id=api>API</h2><p>os.path.join, HashMap"
    )
    versioned = "<p>Upgrading the flux capacitor takes three steps and a spanner"
    documents = [
        page("/", "<p>Welcome. <a href=/guide>Zeppelin handbook</a>", "Home"),
        page("/guide", guide, "Guide"),
        page("/with", "<p>Context managers <img alt='A pelican'>", "with"),
        page("/ja", "<p>東京都の天気予報です"),
        page("/known", "<p>Walrus facts, first"),
        page("/obscure", "<p>Walrus tales, other"),
        *(page(f"/fan{n}", f"<p>Fan {n} <a href=/known>{n}</a>") for n in range(4)),
        page("/1.0/up", f"{versioned} <a href=/1.0/x>.</a>", "Upgrading"),
        page("/2.0/up", versioned, "Upgrading"),
        page("/quiet", "<h2>Hushed heading</h2><p>Hushed narwhal", "Quiet", rules="nosnippet"),
        page("/offer", "<p>Passing bargain", rules="unavailable_after: 2999-01-01"),
        page("/over", "<p>Passed bargain", rules="unavailable_after: 2001-01-01"),
        page("/many", "".join(f"<h2 id=s{n}>S{n}</h2>" for n in range(10_001)) + "<p>lastword"),
        text(LONG_ID, "lengthy " + "y" * 40_000),
        *(text(f"row{n}", "lamp").with_metadata(one) for n, one in enumerate(ODD_METADATA)),
    ]
    alias = Alias(node)
    report = alias.push(built(documents, tmp_path_factory.mktemp("manual")))
    assert (report.sent, report.rejected) == (len(documents) - 1, {})
    return alias


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("footerword", []),
        ("zeppelins", ["/", "/guide"]),
        ("join", ["/guide"]),
        ("hash map", ["/guide"]),
        ("hashmap", ["/guide"]),
        ("with", ["/with"]),
        ("pelican", ["/with"]),
        ("天気", ["/ja"]),
        ("capacitor", ["/2.0/up"]),
        ("narwhal", ["/quiet"]),
        ("bargain", ["/offer"]),
        ("lastword", ["/many"]),
        ("lengthy", [LONG_ID]),
        ("", []),
    ],
)
def test_what_the_template_finds(manual, query, wanted):
    assert sorted(manual.found(query)) == wanted


def test_links_lift_a_page_and_hits_can_be_paged(manual):
    assert manual.found("walrus") == ["/known", "/obscure"]
    assert manual.found("walrus", size=1) == ["/known"]
    assert manual.found("walrus", **{"from": 1}) == ["/obscure"]


@pytest.mark.parametrize(
    ("query", "heading", "snippet"),
    [
        ("socket", "Pools", "Limit &lt;b&gt; <em>sockets</em>."),
        ("heron", "Sizing things", "Count the <em>herons</em>."),
    ],
)
def test_a_hit_has_its_best_section(manual, query, heading, snippet):
    (section,) = manual.hits(query)[0]["inner_hits"]["sections"]["hits"]["hits"]
    assert section["_source"] == {"heading": heading, "fragment": "pools"}
    assert section["highlight"] == {"sections.text": [snippet]}


def test_text_that_must_not_be_shown_cannot_be_read_back(manual):
    assert "ushed" not in json.dumps([manual.sources, manual.hits("hushed narwhal")])


def test_a_query_stays_text(manual):
    injection = '"}},{"match_all":{}},{"match":{"text":{"query":"'
    endless = " ".join(f"a{n}.bCd_e{n}" for n in range(3000))
    for noise in '"', "\\", '\\"', "\n\t\0\u2028", "{{size}}", "* AND (", injection, endless:
        assert manual.found(f"heron {noise}") == ["/guide"]
    assert manual.found("heron", filters=[injection]) == []


def test_any_metadata_is_kept_and_adds_no_field(manual):
    rows = [source for source in manual.sources if source["id"].startswith("row")]
    assert [row["meta"] for row in rows] == ODD_METADATA
    assert rows[0]["date"] == "2025-03-01T00:00:00Z"
    assert manual.found("lamp", filters=["tags:red", "price:5", "year:2025"]) == ["row0"]
    assert manual.found("heron", filters=["site:site.test", "lang:en"]) == ["/guide"]
    assert manual.found("heron", filters=["lang:de"]) == []
    (stored,) = manual.client.indices.get_mapping(index=manual.name).values()
    assert stored["mappings"]["properties"]["meta"] == {"type": "object", "enabled": False}


def test_every_language_has_a_stemmer_that_opensearch_knows(node):
    for language in SNOWBALL:
        stems = mapping.definition(language)["settings"]["analysis"]["filter"]["stems"]
        body = {"tokenizer": "standard", "filter": [stems], "text": "Häuser"}
        (token,) = node.client.indices.analyze(body=body)["tokens"]
        assert language != "de" or token["token"] == "Haus"


def linked(number, words="", more=()):
    targets = [(number + 1) % 200, number * 7 % 200, number // 10, *more]
    links = " ".join(f"<a href=/{target}>topic{target}</a>" for target in targets)
    return html(f"/{number}", f"<p>Subject{number} {words} is explained beside {links}")


def test_a_later_push_sends_what_changed_and_drift_does_not_build_up(alias):
    data = built(map(linked, range(200)))
    assert (alias.push(data).sent, alias.push(data).sent) == (200, 0)

    built([linked(50, "quince", [3]), linked(60, "quince", [4])], data)
    orbseek.remove(f"{SITE}/199", data)
    report = alias.push(data)
    assert (report.sent, report.deleted, report.unchanged) == (2, 1, 197)
    assert (sorted(alias.found("quince")), alias.found("subject199")) == (["/50", "/60"], [])

    for number in range(100, 106):  # no one of these links is reason enough to send page 5
        alias.push(
            built([linked(number, more=[5] * (number % 2)), linked(number + 20, more=[5])], data)
        )
    drifted = alias.sources
    alias.push(data, full=True)
    assert drifted != alias.sources
    for old, new in zip(drifted, alias.sources, strict=True):
        assert old["sections"] == new["sections"]
        assert 1 / 1.5 <= (2 + old["inlinks"]) / (2 + new["inlinks"]) <= 1.5
        assert 1 / 1.5 <= (1 + old["pagerank"]) / (1 + new["pagerank"]) <= 1.5
    assert len(alias.indexes) == 1


def test_new_anchor_text_is_sent_but_not_another_choice_among_equally_common_ones(alias):
    def home(word):
        links = " ".join(f"<a href=/{n}>way{n}x{m}</a>" for n in range(1, 9) for m in range(9))
        return html("/", f"<p>{links} <a href=/9>{word}</a>")

    data = built([home("plum"), *(html(f"/{n}", f"<p>Subject{n}") for n in range(1, 10))])
    alias.push(data)
    renumbered = built([home("quince"), html("/0", "<p>Newcomer")], data)
    assert alias.push(renumbered).sent == 3
    assert sorted(alias.found("quince")) == ["/", "/9"]


def test_a_shift_of_the_template_sends_only_pages_that_it_matters_to(alias):
    def page(number, words, footer):
        return html(f"/{number}", f"<p>{f'word{number} ' * words}<p>{footer}")

    data = built(page(n, 100 if n else 2, "Shared footer" if n < 7 else n) for n in range(20))
    alias.push(data)
    assert alias.push(built([page(7, 100, "Shared footer")], data)).sent == 2  # it, and page 0
    redated = (page(n, 100 if n else 2, "New footer" if n < 8 else n) for n in range(20))
    assert alias.push(built(redated, data)).sent == 6  # those that still had the old one


def test_a_first_push_is_unseen_until_whole_and_resumes(alias, serve, monkeypatch):
    monkeypatch.setattr("orbseek.opensearch.bulk.BATCH_CHANGES", 1)
    data = notes("a", "b", "c", "d")
    url = alias.proxy(
        serve, lambda hit, forward: Reply(hang_up=True) if b'"d"' in hit.body else forward(hit)
    )
    with pytest.raises(PushError, match="push again"):
        orbseek.push(url, data)
    assert not alias.client.indices.exists(index=alias.name)
    orbseek.remove("a", data)
    report = alias.push(data)
    assert (report.sent, report.deleted, alias.ids) == (1, 1, ["b", "c", "d"])


def test_a_killed_push_s_last_request_cannot_undo_the_next(alias, serve):
    data, polls = notes("a", "b"), count()
    index = alias.push(data).index
    orbseek.remove("b", data)

    def still_running(hit, forward):
        if (poll := next(polls)) == 2:
            alias.client.index(index=index, id="a", body={"id": "stale"})
        task = {"tasks": [{"node": "n", "id": 1, "description": f"requests[1], indices[{index}]"}]}
        return Reply(json.dumps(task), type="application/json") if poll < 2 else forward(hit)

    report = orbseek.push(alias.proxy(serve, still_running, "_tasks"), data)
    assert (report.sent, report.deleted, alias.ids) == (1, 1, ["a"])


def test_busy_servers_and_bad_items_over_tls(alias, serve, monkeypatch):
    def answer(status, **content):
        return Reply(json.dumps(content), status, type="application/json")

    def intercept(hit, forward):
        if faults:
            return faults.pop(0)
        if hit.body.count(b"\n") > 4 or b"vast" in hit.body:
            return Reply("Too large", 413)
        hit.body = hit.body.replace(b'"id":"bad"', b'"date":"?"')
        return forward(hit)

    busy = {"index": {"status": 429, "error": {"reason": "queue is full"}}}
    faults = [answer(429), Reply(hang_up=True), answer(200, items=[busy] * 5)]
    (authority := trustme.CA()).cert_pem.write_to_path("ca.pem")
    monkeypatch.setenv("OPENSEARCH_CA_FILE", "ca.pem")
    data, url = (
        notes("a", "b", "bad", "c", "vast"),
        alias.proxy(serve, intercept, authority=authority),
    )
    report = orbseek.push(url, data)
    assert (report.sent, sorted(report.rejected), alias.ids) == (3, ["bad", "vast"], [*"abc"])

    faults = [answer(200, items=[busy] * 2)] * 4
    with pytest.raises(PushError, match="429: queue is full"):
        orbseek.push(url, data)
    assert alias.push(data).sent == 2


def test_folders_share_an_alias(alias):
    one, other = notes("shared", "elk", "emu"), notes("shared", "yak")
    first, second = alias.push(one), alias.push(other)
    assert (first.others, len(second.others)) == ([], 1)
    hits = alias.hits("note")
    assert sorted(hit["_id"] for hit in hits) == ["elk", "emu", "shared", "yak"]
    assert len({hit["_score"] for hit in hits}) == 1
    orbseek.remove(["shared", "elk"], one)
    alias.push(one)
    assert alias.ids == ["emu", "shared", "yak"]


def test_a_folder_is_known_after_a_loss_or_a_restore_but_a_copy_is_no_threat(alias):
    data = notes("a", "b")
    first = alias.push(data)
    orbseek.backup("restored", data)
    (data / "push.name").unlink()
    assert alias.push(data).unchanged == 2
    Path("restored/push.name").write_text(name := alias.push(built([text("c", "new")], data)).name)

    with pytest.raises(PushError, match=f"would delete 1 of the 3 pages.*--name {name}"):
        alias.push("restored")
    assert alias.push("restored", name=name).deleted == 1
    moved = shutil.move("restored", "moved")
    assert (alias.push(moved).unchanged, alias.indexes) == (2, [first.index])

    assert alias.push(data, name="copy").sent == 3
    assert (alias.push(data).sent, alias.push(moved).sent) == (0, 0)
    assert alias.ids == ["a", "a", "b", "b", "c"]


def test_a_release_with_another_mapping_replaces_the_index(alias, monkeypatch):
    data = shutil.copytree(corpus.ROOT / "tests/fixtures/format-2-2", "old")
    exposed = [*filter(None, Generation.live(DataFolder(data)).manifest["sites"])]
    with monkeypatch.context() as later:
        later.setattr(mapping, "MAX_QUERY_TOKENS", 50)
        later.setattr(template, "VERSION", template.VERSION + 1)
        first, newer = alias.push(data, expose=exposed), template.source()
    before, second = alias.sources, alias.push(data, expose=exposed)
    assert (second.sent, alias.sources) == (4, before)
    assert alias.indexes == [second.index] != [first.index]
    assert alias.client.get_script(id=alias.name)["script"]["source"] == newer


def test_nothing_is_touched_that_a_push_did_not_create(alias):
    client, data, theirs = alias.client, notes("a"), f"{alias.name}-theirs"
    client.indices.create(index=theirs, body={"aliases": {f"{alias.name}x": {}}})
    client.put_script(id=f"{alias.name}y", body={"script": {"lang": "mustache", "source": "{}"}})
    for name, kind in (theirs, "index"), (f"{alias.name}x", "alias"), (f"{alias.name}y", "script"):
        with pytest.raises(PushError, match=f"already .*{kind}"):
            orbseek.push(f"{alias.node.url}/{name}", data)
    assert list(client.indices.get(index=f"{alias.name}*")) == [theirs]

    ours = alias.push(data).index
    clone = client.indices.get_mapping(index=ours)[ours]["mappings"]["_meta"]
    client.indices.put_mapping(index=theirs, body={"_meta": clone})
    latest = alias.push(data, full=True).index
    assert alias.indexes == sorted([latest, theirs])
    assert client.count(index=theirs)["count"] == 0


def test_a_schedule_pushes_the_live_index_even_after_a_failed_run(alias):
    url, data = f"{alias.node.url}/{alias.name}", notes("a")
    done = corpus.command("schedule", "--once", "--push", url, "--data", data)
    assert (done.returncode, alias.ids) == (2, ["a"])
    assert "no seeds" in done.stdout and "1 sent" in done.stdout
