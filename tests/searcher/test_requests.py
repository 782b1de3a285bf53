"""Filters, sorting, offsets, totals and facets, against an oracle that reads the documents."""

from collections import Counter
from contextlib import chdir
from datetime import UTC, datetime
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import orbseek
from indexer.invert import columns
from orbseek.api.index import Index
from orbseek.config import load_all
from tests.corpus import found, html, index_of, store, text

WORDS = ["zebra", "otter", "heron", "lemur", "bison"]
DATES = [
    "2023-12-31", "2024-02-29", "2025-03-01", "2025-03-01T23:30:00-08:00",
    "2025-03-02T01:00:00+00:00", "2026-01-01", "",
]  # fmt: skip
VALUES = {
    "site": ["a.test", "b.test"],
    "lang": ["en", "de"],
    "filetype": ["html", "pdf"],
    "year": ["2023", "2024", "2025", "2026"],
    "author": ["Ann Lee", "Bob", "Çelik"],
    "tags": ["red", "green", "blue"],
    "size": ["1", "2.5", "true"],
}
PERIODS = {"2024": "2024-01-01", "2025-03": "2025-03-01", "2025-03-02": "2025-03-02"}
PAIRS = [(name, value) for name in VALUES for value in VALUES[name]]
PAIRS += [(name, period) for name in ("after", "before") for period in PERIODS]


def made_pages():
    """Pages 0 to 9 have a copy each, with other metadata."""
    chance, pages = Random(1), []
    for number in [*range(120), *range(10)]:
        own = Random(number)
        words = own.choices(WORDS, [9, 5, 3, 2, 1], k=3)
        words += [f"w{own.randrange(10**6)}x" for _ in range(own.randint(60, 90))]
        url = f"http://{chance.choice(VALUES['site'])}/{'ab'[len(pages) // 120]}/p{number}x"
        page = html(url, f"<p>{' '.join(words)}", f"t{number}x", own.choice(VALUES["lang"]))
        metadata = {
            "published": chance.choice(DATES),
            "author": chance.choice(["", "BOB", *VALUES["author"]]),
            "tags": chance.choices(VALUES["tags"], k=chance.randrange(3)),
            "size": chance.choice([1, 2.5, True]),
            "filetype": "pdf" if number > 100 else "",
        }
        pages.append((number, page.with_metadata(metadata)))
    return pages


PAGES = made_pages()


@pytest.fixture(scope="module")
def indexes(tmp_path_factory):
    """One index of all the pages, and two that have some of them in common."""
    with chdir(tmp_path_factory.mktemp("requests")):
        parts = range(120), range(70), range(50, 120)
        folders = [store(page for number, page in PAGES if number in part) for part in parts]
        for folder in folders:
            orbseek.build(folder)
        return [
            Index(load_all(data), compiled)
            for data in (folders[0], folders[1:])
            for compiled in (True, False)
        ]


def values_of(page, name):
    own = {
        "site": page.id.decode().split("/")[2],
        "lang": page.language.decode(),
        "filetype": page.metadata.get("filetype", "html"),
        "year": page.metadata.get("published", "")[:4],
    }.get(name, page.metadata.get(name, ""))
    return {str(one).lower() for one in (own if isinstance(own, list) else [own])} - {""}


def passes(page, name, value):
    if name.startswith("-"):
        return not passes(page, name[1:], value)
    if name in ("after", "before"):
        day = page.metadata.get("published", "")[:10]
        return bool(day) and (day >= PERIODS[value]) == (name == "after")
    return value.lower() in values_of(page, name)


def time_of(page):
    when = datetime.fromisoformat(page.metadata.get("published", "1000-01-01"))
    return when.replace(tzinfo=when.tzinfo or UTC)


@settings(max_examples=80)
@given(
    which=st.sampled_from([0, 2, 0, 2, 1, 3]),
    words=st.lists(st.sampled_from(WORDS), max_size=2, unique=True),
    filters=st.lists(
        st.tuples(st.sampled_from(["", "", "-"]), st.sampled_from(PAIRS)), max_size=2
    ).map(lambda signed: [(sign + name, value) for sign, (name, value) in signed]),
    typed=st.booleans(),
    sort=st.sampled_from(["score", "date"]),
    size=st.integers(1, 50),
)
def test_a_request_gives_what_the_documents_say(indexes, which, words, filters, typed, sort, size):
    groups = {}
    for number, page in PAGES:
        has_word = set(words) & set(page.text.decode().split()) if words else filters
        if has_word and all(passes(page, *one) for one in filters):
            groups.setdefault(number, []).append(page)
    query = words + [f'{name}:"{value}"' for name, value in filters if typed]
    request = {"query": " ".join(query), "filters": [] if typed else filters, "sort": sort}

    hits = indexes[which].search(k=200, facets=list(VALUES), **request)
    numbers = {page.id.decode(): number for number in groups for page in groups[number]}
    assert sorted(numbers[hit.id] for hit in hits) == sorted(groups)
    assert hits.total == len(groups)
    for name, facet in hits.facets.items():
        held = (set().union(*(values_of(page, name) for page in own)) for own in groups.values())
        counts = Counter(value for values in held for value in values)
        wanted = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
        assert [(one["value"].lower(), one["count"]) for one in facet] == wanted

    keys = [hit.score for hit in hits]
    if sort == "date":
        newest = [max(groups[numbers[hit.id]], key=time_of) for hit in hits]
        assert [hit.date for hit in hits] == [page.metadata.get("published") for page in newest]
        keys = list(zip(map(time_of, newest), keys, strict=True))
    assert keys == sorted(keys, reverse=True)
    if sort == "score":
        has_all = [
            set(words) <= set(groups[numbers[hit.id]][0].text.decode().split()) for hit in hits
        ]
        assert has_all == sorted(has_all, reverse=True)
    offsets = 0, size, 2 * size
    paged = [indexes[which].search(k=size, offset=offset, **request) for offset in offsets]
    assert [(hit.id, hit.score) for page in paged for hit in page] == [
        (hit.id, pytest.approx(hit.score)) for hit in hits[: 3 * size]
    ]
    assert paged[-1].total == hits.total


@pytest.mark.parametrize("query", ["zebra", "lemur bison", "otter tags:red", "tags:red"])
def test_explanations_agree_with_hits_of_several_indexes(indexes, query):
    hits = indexes[2].search(query, 60)
    for rank, hit in list(enumerate(hits, 1))[::7]:
        explained = indexes[2].explain(hit.scored_id, query)
        assert (explained.rank, explained.hits) == (rank, hits.total)
        assert explained.score == pytest.approx(hit.score)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"facets": "colour"}, "no facet 'colour'.*author"),
        ({"filters": {"colour": "red"}}, "no filter 'colour'.*author.*after"),
        ({"filters": {"after": "soon"}}, "not a date"),
        ({"filters": {"site": ""}}, "needs a value"),
        ({"filters": {"tags": ["red", "blue"]}}, "takes one value"),
        ({"sort": "size"}, "score or date"),
        ({"offset": -1}, "at least 0"),
    ],
)
def test_a_bad_request_names_the_choices(indexes, options, said):
    with pytest.raises(orbseek.OrbseekError, match=said):
        indexes[0].search("zebra", **options)


def test_several_indexes_score_as_one_does_and_name_their_hits():
    bodies = [f"the otter and the {other}" for other in ("heron", "bison", "lemur", "giraffe")]
    bodies += [f"the zebra and the {other}" for other in ("heron", "bison")]
    documents = [text(str(number % 4), body) for number, body in enumerate(bodies)]
    whole = index_of(text(str(number), body) for number, body in enumerate(bodies))
    folders = store(documents[:4], "first"), store(documents[4:], "second")
    for folder in folders:
        orbseek.build(folder)
    both = orbseek.open(folders)
    for query in "otter zebra", "heron", "giraffe zebra heron", "zeb* lemur":
        scores = [[hit.score for hit in index.search(query)] for index in (both, whole)]
        assert scores[0] == pytest.approx(scores[1], rel=1e-3)
    hits = both.search("heron", facets="index")
    assert {(hit.index, hit.id) for hit in hits} == {("first", "0"), ("second", "0")}
    assert hits.facets == {"index": [{"value": name, "count": 1} for name in ("first", "second")]}
    assert [hit.index for hit in both.search("heron index:second")] == ["second"]
    assert both.document("0", "second").text == b"the zebra and the heron"
    assert (both.search("zebre").corrected, both.search("zebra").suggestion) == ("zebra", None)
    assert (both.complete("z"), both.complete("giraffe o")) == (["zebra"], ["otter"])
    assert ("second", "0") in {(hit.index, hit.id) for hit in both.like("0")}


def test_many_queries_give_what_each_gives(indexes, monkeypatch):
    monkeypatch.setattr("searcher.search.BATCH_SIZE", 4)
    first, second = WORDS[:2]
    queries = [*WORDS, "", "absent", f"{first}x", f'"{first} {second}"', f"{first} -{second}"]
    for index in indexes:
        many = [hits.as_json() for hits in index.search_many(iter(queries), k=3)]
        each = index.reopened(compiled=False)
        assert many == [each.search(query, 3).as_json() for query in queries]


def test_text_with_a_colon_searches_as_it_would_without_such_columns():
    bodies = [
        "std::vector grows", "error:foo was raised", "see http://x.test/a now",
        "request failed with status:503 at upstream", "timed out after:5000 ms", "plain",
    ]  # fmt: skip
    documents = [text(str(number), body) for number, body in enumerate(bodies)]
    own = {"std": "vector", "error": "disk full", "http": "2", "status": 503}
    plain, index = (
        index_of(documents),
        index_of([*documents[:-1], documents[-1].with_metadata(own)]),
    )
    for query in [*bodies, "error:foo", "raised\nstatus:503", "grows -error:foo"]:
        assert found(index, query) == found(plain, query) != []
    for query in "status:503", 'ERROR:"Disk Full"', "status:(503 OR 404)", "(nil OR std:vector)":
        assert found(index, query) == ["5"]
    assert found(index, 'raised error:"foo"') == []
    assert "searched for as text" in index.search("error:foo").notices[0]
    assert "has a date" in plain.search("plain after:2020").notices[0]


def test_the_message_of_a_pasted_trace_outweighs_its_frames():
    names = [f"handler{letter}" for letter in "abcdefghijklmnopqrstuvwx"]
    index = index_of([
        text("frames", " ".join(names) + " file line app main src", " ".join(names[:3])),
        text("message", "The quota was exceeded, so a QuotaError is raised"),
        text("other", "plain words"),
    ])  # fmt: skip
    message = 'app.QuotaError: quota "disk" exceeded'
    python = [
        f'  File "/src/app/{name}.py", line 7, in {name}\n    return {name}(-x)' for name in names
    ]
    java = [f"\tat app.main.{name}(Main.java:7)" for name in names]
    node = [f"    at {name} (/src/app/{name}.js:7:1)" for name in names]
    traces = [
        ["Traceback (most recent call last):", *python, message],
        [message, *java],
        ["app.WrapperException: handlera", *java, f"Caused by: {message}", *java],
        [message, *node],
    ]
    for query in [end.join(lines) for lines in traces for end in "\n "] + [
        "\n".join([*names, message])
    ]:
        assert found(index, query) == ["message", "frames"], query


def test_fields_are_bounded_in_number_and_size(monkeypatch):
    monkeypatch.setattr(columns, "MAX_VALUES", 200)
    rare = {f"rare{number:02}": 1 for number in range(99)}
    documents = [
        text(str(page), "zebra").with_metadata(
            {"long": "x" * 201, "vast": [f"{page} {n}" for n in range(100)], "list": [*range(150)]}
            | (rare if page == 0 else {})
        )
        for page in range(3)
    ]
    index = index_of(documents)
    assert index.fields[4:] == ["list", *list(rare)[: columns.MAX_FIELDS - 1]]
    assert [index.search(filters={"list": value}).total for value in (99, 100)] == [3, 0]


def test_completion_follows_the_earlier_words_and_the_filters():
    bodies = ["possible policy"] * 5 + ["connection pool is possible"] * 2 + ["connection port"]
    index = index_of(
        text(str(number), body).with_metadata({"kind": "last" if number == 7 else "other"})
        for number, body in enumerate(bodies)
    )
    assert index.complete("po") == ["possible", "policy", "pool", "port"]
    assert index.complete("connection po") == ["pool", "port", "possible"]
    assert index.complete("po", filters={"kind": "last"}) == ["port"]
    assert index.complete("kind:last connection po") == ["port"]
    assert index.complete("unheard po", 1) == ["possible"]
    typing = index.answer(orbseek.SearchRequest("connection por", partial=True))
    assert (typing[0].id, typing.query, typing.corrected) == ("7", "connection por", None)
