"""One word matches however it is spelt."""

import contextlib

import pytest

from tests.corpus import found, html, index_of

# Each spelling finds a page that has only another.
SPELLINGS = [
    ("wifi", "Wi-Fi"),
    ("website", "web site", "web-site"),
    ("backup", "back up"),
    ("lrucache", "lru_cache", "lru-cache"),
    ("getobjector404", "get_object_or_404"),
    ("colours", "color"),
    ("organisation", "organization"),
    ("analysed", "analyzed"),
    ("theatre", "theaters"),
    ("licence", "license"),
    ("catalogue", "catalog"),
    ("paediatric", "pediatric"),
    ("grey", "gray"),
    ("1250000", "1,250,000"),
    ("02079460018", "020 7946 0018"),
    ("KX4410B", "KX-4410-B"),
    ("v3.14.2", "3.14.2"),
    ("1987", "١٩٨٧", "１９８７"),
    ("marmalade", "mar\u00adma\u200blade", "marmalade²", "marmalade<sup>3</sup>"),
]


@pytest.fixture(scope="module")
def indexes(tmp_path_factory):
    """One for each column, with the last spelling where a row is short."""
    with contextlib.chdir(tmp_path_factory.mktemp("words")):
        return [
            index_of(
                [
                    html(f"/{n}", f"Of {row[: column + 1][-1]} we sing", "")
                    for n, row in enumerate(SPELLINGS)
                ]
            )
            for column in range(max(map(len, SPELLINGS)))
        ]


@pytest.mark.parametrize("number", range(len(SPELLINGS)), ids=[row[0] for row in SPELLINGS])
def test_each_spelling_finds_the_others(indexes, number):
    for query in (one for one in SPELLINGS[number] if "<" not in one):
        for column, index in enumerate(indexes):
            results = index.search(query, 1)
            assert [hit.id[17:] for hit in results] == [str(number)], (query, column)
            assert not results.corrected


def test_the_typed_spelling_ranks_first_and_lookalikes_stay_apart():
    bodies = ["colour", "color", "four", "tour", "tor", "price", "prize", "1.2", "12"]
    index = index_of([html(f"/p{n}", body, "") for n, body in enumerate(bodies)])
    assert (found(index, "colour"), found(index, "color")) == (["/p0", "/p1"], ["/p1", "/p0"])
    assert [found(index, word) for word in ("tour", "prize", "12")] == [["/p3"], ["/p6"], ["/p8"]]


@pytest.mark.parametrize(
    ("language", "body", "queries"),
    [
        ("de", "Die Hausratversicherung zahlt", ["versicherungen", "Hausrat"]),
        ("nl", "Een fietsenstalling bij het station", ["stalling", "fietsen"]),
        ("ar", "زار المَكْتَبَة في جـــدة", ["مكتبه", "جدة"]),
        ("fa", "این کیف است", ["\u0643\u064a\u0641"]),
        ("ja", "<ruby>図<rt>と</rt>書<rt>しょ</rt>館<rt>かん</rt></ruby>へ", ['"図書館"']),
    ],
)
def test_words_of_other_languages(language, body, queries):
    index = index_of([html("/a", body, "", language), html("/b", "x", "", language)])
    for query in queries:
        results = index.search(query)
        assert (len(results), results.corrected) == (1, None), query


def test_only_a_near_correction_runs_unasked():
    index = index_of([html("/a", "travel to the porch, going by connection", "")])
    for query in "laravel", "pytorch", "golang":
        results = index.search(query)
        assert not results and not results.corrected and results.suggestion
    assert [index.search(word).corrected for word in ("travle", "conecttion")] == [
        "travel",
        "connection",
    ]
