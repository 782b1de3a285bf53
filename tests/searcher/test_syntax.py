import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orbcore.errors import SettingsError
from tests.corpus import SITE, found, html, index_of, text

PAGES = {
    "/cat": ("Cats", "the black cat sleeps"),
    "/dog": ("Dogs", "the black dog barks"),
    "/both": ("Pets", "a cat and dog, black as night"),
    "/docs/rm": ("Removing", "run rm -rf or gcc -O2 with care"),
    "/docs-old/sql": ("SQL", "WHERE name IS NOT NULL"),
    "http://sub.other.test:81/a.pdf": ("Errors", "KeyError: 'x' not found in print(table)"),
}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("syntax")):
        return index_of([html(path, body, title) for path, (title, body) in PAGES.items()])


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("cat dog", "cat dog both"),
        ('"black cat"', "cat"),
        ("“black cat”", "cat"),
        ('"cat black"', ""),
        ('"cats the"', ""),  # title and text are not one phrase
        ("+cat dog", "cat both"),
        ("cat -dog", "cat"),
        ("cat NOT dog", "cat"),
        ("cat AND NOT dog", "cat"),
        ('black -"black cat"', "dog both"),
        ("cat AND dog", "both"),
        ("sleeps OR barks", "cat dog"),
        ("black AND (sleeps OR night)", "cat both"),
        ("sleeps OR barks AND night", "cat"),
        ("black -(sleeps barks)", "both"),
        ("black AND (dog -night)", "dog"),
        ("sle*", "cat"),
        ("black -sle*", "dog both"),
        ("title:cat", "cat"),
        ("Title:(cat OR dog)", "cat dog"),
        ("title:remov*", "rm"),
        ("site:other.test", "a.pdf"),
        ("site:her.test", ""),
        ("site:https://Site.test/docs/", "rm"),
        ("not -site:site.test", "a.pdf"),
        ("inurl:DOCS", "rm sql"),
        ("filetype:pdf", "a.pdf"),
        ("not filetype:html", "sql"),
        ("cat lang:en-US", "cat both"),
        ("cat lang:de", ""),
        ("rm -rf", "rm"),
        ("-rf", "rm"),
        ("gcc -O2", "rm"),
        ("IS NOT NULL", "sql"),
        ("NOT NULL", "sql"),
        ("sleeps -rf", "cat"),
        ('"sleeps', "cat"),
        ("(sleeps", "cat"),
        ("sleeps) AND", "cat"),
        ("unknown:sleeps", "cat"),
        ("print(table)", "a.pdf"),
        ('KeyError: "yy" not found in table', "a.pdf"),
        ('Traceback (most recent call last): File "app.py", line 3 KeyError', "a.pdf"),
        ('cannot cast char* to "int" -> KeyError', "a.pdf"),
        ("name constraint NOT NULL failed", "sql"),
        ("Error: NOT sleeps", "cat a.pdf"),
        ("sleeps barks night -black", ""),
        ("sleeps +0530 -1", "cat"),
        ('sleeps "" -...', "cat"),
        ("", ""),
    ],
)
def test_queries(index, query, expected):
    assert {id.rpartition("/")[2] for id in found(index, query)} == set(expected.split())


def test_exclusions_are_stated(index):
    assert index.search('cat -dog NOT "a b"').notices == ['Excluding pages with: dog, "a b"']
    assert index.search("rm -rf").notices == index.search("cat -> dog").notices == []


PIECES = [
    *'"()*+-: ',
    "AND",
    "OR",
    "NOT",
    "cat",
    "the",
    "title:",
    "site:",
    "lang:",
    "-rf",
    "\0",
    "\ud800",
    "é",
    "猫",
]


@settings(max_examples=500)
@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=12), st.sampled_from(["", " "])
)
def test_any_text_is_a_query(index, pieces, between):
    results = index.search(between.join(pieces))
    assert len({hit["id"] for hit in results.as_json()["hits"]}) == len(results) <= len(PAGES)


@pytest.mark.parametrize(
    "piece", ["(", "NOT ", "-(", "cat AND ", '"cat" ', "cat OR (", "c* ", "rm -rf "]
)
def test_long_queries_are_answered(index, piece):
    assert set(found(index, piece * 2000 + " cat")) <= {id.removeprefix(SITE) for id in PAGES}


@pytest.mark.parametrize("query", ['black night dog "zz yy"', "sleps"])
def test_an_explanation_reads_a_query_as_a_search_does(index, query):
    hit = index.search(query)[0]
    explained = index.explain(hit.id, query)
    assert (explained.rank, explained.score) == (1, pytest.approx(hit.score))


def test_limits_are_named(index):
    with pytest.raises(SettingsError, match="20,000"):
        index.search("cat " * 6000)
    with pytest.raises(SettingsError, match="at least 1"):
        index.search("cat", k=0)


def test_control_characters_never_leave_the_index():
    index = index_of([text("a", "zebra \x1b[2J\x9b1m\u202e\x07 end", "\x1b]0;title\x07")])
    hit = index.search("zebra")[0]
    assert (hit.title + hit.snippet + index.text("a").replace("\n", "")).isprintable()
