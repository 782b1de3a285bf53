"""Rows of tables and JSON: their fields, their metadata and their dates; other users' tables."""

import io
import json
from compression import zstd

import brotli
import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

import orbseek
from crawler.importers import columns, json_lines
from crawler.importers.dates import DateError, spelled_date
from crawler.importers.fields import Choices
from crawler.importers.items import ItemReader
from crawler.seed_files import read_seeds_file
from orbcore.tables import delimited_rows
from searcher.evaluation.judgments import read_judgments
from searcher.evaluation.queries import read_queries
from tests import files
from tests.corpus import SITE
from tests.crawler.test_importers import imported, links, rows, stored, write

ROWS = [
    {"id": 1, "title": "Owls", "text": "Mice, at night", "date": "2024-01-02", "tags": ["a", "b"]},
    {"id": 2, "title": "Café", "text": 'A "soup"', "date": "2024-03-25", "tags": ["c"]},
]
CSV = 'id,title,text,date,tags\n1,Owls,"Mice, at night",2024-01-02,"a,b"\n'
CSV += '2,Café,"A ""soup""",2024-03-25,c\n'
SAVED = {
    "a.csv": CSV,
    "excel.csv": "\ufeffsep=;\r\nOur documents;;\r\n\r\nID;Headline;Body;Created At;Keywords\r\n"
    '1.0; Owls ;Mice, at night;02.01.2024;"a; b"\r\n;;\r\n'
    '2.0;Café;A "soup";25.03.2024;c\r\nTotal;;;;3\r\n',
    "a.tsv.gz": "tags\tdoc_id\tcontent\tname\tpublished\n"
    "['a', 'b']\t1\tMice, at night\tOwls\t1/2/24\n"
    'c\t2\tA "soup"\tCafé\t3/25/24\n',
    "a.xlsx": files.xlsx(
        Sheet1=[[*ROWS[0]], [1, "Owls", "Mice, at night", 45293, "a,b"]],
        More=[["Title"], [*ROWS[0]], [2, "Café", 'A "soup"', "March 25th, 2024", "c"]],
    ),
    "a.jsonl": rows(*ROWS),
    "a.jl": rows(*ROWS),
    "array.jsonl": json.dumps(ROWS),
    "appended.json": json.dumps(ROWS[:1], indent=1) + json.dumps(ROWS[1:]),
    "api.json": json.dumps({"count": 2, "hits": {"hits": [{"_source": row} for row in ROWS]}}),
    "pandas.json": json.dumps(
        {name: dict(enumerate(row[name] for row in ROWS)) for name in ROWS[0]}
    ),
    "by-id.json": json.dumps({row["id"]: {**row, "id": None} for row in ROWS}, indent=1).replace(
        '"id": null,', ""
    ),
    "scrapy.xml": "<items><item><id>1</id><title>Owls</title><text>Mice, at night</text>"
    "<date>2024-01-02</date><tags><value>a</value><value>b</value></tags></item>"
    "<item><id>2</id><title>Café</title>"
    '<text>A "soup"</text><date>2024-03-25</date><tags>c</tags></item></items>',
}


def summary(data="data"):
    return {
        id: (one.title.decode(), one.text.decode(), one.metadata)
        for id, one in stored(data).items()
    }


@pytest.mark.parametrize("name", SAVED)
def test_rows_are_the_same_however_they_were_saved(name):
    assert not imported(name, SAVED[name]).problems
    assert summary() == {
        str(row["id"]): (row["title"], row["text"], {"published": row["date"], "tags": row["tags"]})
        for row in ROWS
    }


def test_no_text_is_dropped_and_metadata_survives_an_export():
    story = "word " * 50 + "end"
    items = [
        {"id": "a", "title": "T", "story": "Short tale", "Unit Price": 3},
        {"id": "d", "text": "x", "date": "2024-01-02", "created": "2023", "vector": [0.5] * 384},
        {"id": "b", "abstract": "First", "body": "Second", "notes": story, "summary": "Third"},
        {
            "id": "c",
            "text": "x",
            "author": {"name": "Lee, Ann"},
            "size": {"cm": [1, 2]},
            "published": True,
        },
    ]
    orbseek.add(items, "data")
    assert summary() == {
        "a": ("T", "Short tale\n3", {"story": "Short tale", "unit_price": 3}),
        "d": ("", "x", {"published": "2024-01-02", "created": "2023"}),
        "b": ("", f"First\nSecond\n{story}\nThird", {"description": "Third"}),
        "c": ("", "x", {"author": ["Lee, Ann"], "size_cm": [1, 2], "is_published": True}),
    }
    orbseek.export("out.jsonl", "data")
    orbseek.import_documents("out.jsonl", "copy")
    imported("in.jsonl", rows(*items), "lines")
    assert stored("copy") == stored("lines") == stored()


@pytest.mark.parametrize(
    ("extra", "is_fast"),
    [
        ({}, True),
        ({"links": ["b", 3], "metadata": {}}, True),
        ({"Date": "3 May 2024", "tags": "é, b", "size": {"cm": 1.5}, "none": []}, True),
        ({"metadata": {"authors": ["Ann"], "url": "http://a.test/?token=s3cret"}, "n": None}, True),
        ({"date": "25/12/2024"}, True),
        ({"date": "2024", "created": "2023"}, False),
        ({"date": "soon"}, False),
        ({"notes": "word " * 50}, False),
        ({"summary": "short"}, False),
        ({"url": "https://A.test/a b?token=s3cret#top", "size": 1}, True),
        ({"url": "http://10.0.0.1/private"}, False),
        ({"url": "a/path"}, False),
    ],
)
@pytest.mark.parametrize("names", [("_id", "title", "text"), ("docid", "name", "contents")])
def test_rows_read_by_column_are_as_those_read_singly(monkeypatch, names, extra, is_fast):
    each = (dict(zip(names, (id, " a\n b", "c "), strict=True)) | extra for id in (1, " a", 7))
    saved, results, read_chunk = rows(*each), [], columns.read_chunk

    def spy(*arguments):
        results.append(read_chunk(*arguments))
        return results[-1]

    monkeypatch.setattr(json_lines, "CHUNK", 10)
    monkeypatch.setattr(columns, "read_chunk", spy)
    imported("a.jsonl", saved)
    monkeypatch.setattr(columns, "read_chunk", lambda *_: None)
    imported("a.jsonl", saved, "singly")
    assert stored() == stored("singly") and any(results) == is_fast


def test_rows_named_by_their_urls_are_read_by_column():
    each = ({"url": f"https://A.test/{n}?token=s3cret", "text": "a"} for n in range(3))
    imported("a.jsonl", saved := rows(*each))
    orbseek.add(map(json.loads, saved.splitlines()), "singly")
    assert stored() == stored("singly") and len(stored()) == 3
    assert columns.read_chunk(saved.strip().encode(), ItemReader(Choices()), {})


def test_fields_may_be_chosen_and_rows_with_no_id_are_numbered():
    table = "Nr,Frage,Antwort\n7,Wo?,Hier\n"
    assert not imported(
        "a.csv", table, id_field="nr", title_field="Frage", text_field="Antwort"
    ).bad
    assert "only: Nr, Frage" in imported("a.csv", table, text_field="Answer").problems[0]
    assert "faq.csv:1" in imported("faq.csv", "question,answer\nWho?,Me\n").notices[0]
    imported("marco.tsv", '1\t"Quoted" words here\n2\t"never closed\n3\tand more\n')
    assert summary() == {
        "7": ("Wo?", "Hier", {}),
        "faq.csv:1": ("Who?", "Me", {}),
        "1": ("", '"Quoted" words here', {}),
        "2": ("", '"never closed', {}),
        "3": ("", "and more", {}),
    }


@pytest.mark.parametrize(
    ("name", "saved", "problem"),
    [
        ("a.csv", "id,text\n1,a,b\n", "a.csv:2: it has more cells"),
        ("a.csv", "id,text\n1.2E+11,a\n", "a.csv:2: the id 1.2E+11 is a rounded"),
        ("a.csv", b"id,text\n1,caf\xe9\n", "--encoding"),
        ("a.csv", "id,text\n1,a\n".encode("utf-16"), "--encoding"),
        ("a.xlsx", SAVED["a.xlsx"][:-99], "damaged"),
        ("a.json", '[\n{"id": 1, "te', "a.json:2: it is not JSON"),
        ("a.csv", "target,weight\n1,2\n", "both ends"),
        ("a.txt", "von nach\n1 2\n2 3\n3 1\n", "both ends"),
        ("a.csv", "source,target\na\tb,c\n", "control character"),
        ("a.csv", "source,target\n#N/A,c\n", "#N/A in place of an id"),
    ],
    ids=range(10),
)
def test_what_would_be_misread_is_refused(name, saved, problem):
    report = imported(name, saved)
    assert problem in report.problems[0] and not report.documents


def test_stray_quotes_lose_no_row_and_cost_linear_time():
    assert sum(1 for _ in delimited_rows(['a","\n'] * 50_000 + ['"x\n'])) == 50_001
    lines = ['"a,b\n', '"b\n', 'c",d\n']
    assert list(delimited_rows(lines)) == [(1, ['"a', "b"]), (2, ["b\nc", "d"])]


def test_a_date_that_could_be_read_both_ways_is_never_guessed():
    table = "id,text,date\n1,a,01/02/2024\n"
    assert "a.csv:2: '01/02/2024'" in imported("a.csv", table).notices[-1]
    assert stored()["1"].metadata == {"date_text": "01/02/2024"}
    imported("a.csv", table, date_order="dmy")
    assert stored()["1"].metadata == {"published": "2024-02-01"}


@pytest.mark.parametrize(
    "spelt",
    ["2024/12/31", "2024年12月31日", "20241231", "31-Dec-24", "Tue, 31 Dec 2024 09:30:00 +0100",
     "12/31/2024 9:30 PM", "31. 12. 2024", "1735603200", "1735603200000", "45657"],
)  # fmt: skip
def test_dates_are_read_as_people_spell_them(spelt):
    assert spelled_date(spelt, "")[:10] == "2024-12-31"


@pytest.mark.parametrize("spelt", ["March 5", "soon", "31/31/2024", "2024-02-30", "7", "9" * 30])
def test_what_is_no_whole_date_is_refused(spelt):
    with pytest.raises(DateError):
        spelled_date(spelt, "dmy")


@pytest.mark.usefixtures("fast_crawls")
def test_a_warc_is_decompressed_and_its_revisits_and_truncations_count():
    archive = io.BytesIO()
    writer = WARCWriter(archive, gzip=False)
    for path, encoding, body, fields in [
        ("/br", "br", brotli.compress(b'<a href="/again">x</a>' * 9), {}),
        ("/zstd", "zstd", zstd.compress(b"<p>x"), {}),
        ("/undone", "gzip", b"<p>x", {}),
        ("/cut", "", b"<p>x", {"WARC-Truncated": "length"}),
    ]:
        headers = [("Content-Type", "text/html"), ("Content-Encoding", encoding)]
        http = StatusAndHeaders("200 OK", headers, protocol="HTTP/1.1")
        writer.write_record(
            writer.create_warc_record(
                SITE + path, "response", io.BytesIO(body), len(body), "", fields, http_headers=http
            )
        )
    writer.write_record(
        writer.create_revisit_record(f"{SITE}/again", "sha1:A", f"{SITE}/zstd", "2024")
    )
    (problem,) = imported("a.warc", archive.getvalue()).problems
    assert "/cut was cut short" in problem
    assert {id.removeprefix(SITE): set(one.text) for id, one in stored().items()} == {
        path: set(b"x\n") for path in ("/br", "/zstd", "/undone")
    }
    orbseek.export("out.jsonl", "data")
    orbseek.import_documents("out.jsonl", "copy")
    assert links("copy") == {(f"{SITE}/br", f"{SITE}/zstd")}


@pytest.mark.parametrize(
    "saved",
    [
        "http://a.test/,Docs\nhttp://b.test/x,Our shop\n",
        "Site;URL\nDocs;http://a.test/\nShop;http://b.test/x\n",
        "http://a.test/\tDocs\nhttp://b.test/x\tShop\n",
    ],
)
def test_seeds_may_have_labels(saved):
    assert read_seeds_file(write("seeds", saved)) == ("http://a.test/", "http://b.test/x")


def test_a_comma_may_be_part_of_a_seed():
    seeds = ("http://a.test/wiki/Paris,_Texas", "http://b.test/a,12,b.html")
    assert read_seeds_file(write("seeds", "\n".join(seeds))) == seeds


def test_ids_of_queries_and_judgments_survive_a_spreadsheet():
    assert read_queries(write("q.csv", "id,query\n1.0,owls\n")) == {"1": "owls"}
    assert read_judgments(write("j.tsv", "1.0\t７\t1.0\n")) == {"1": {"7": 1}}
    for only_ids in "1\n2\n", "qid\nq1\nq2\n", "1\t\n2\t\n":
        with pytest.raises(orbseek.OrbseekError, match="ids but no queries"):
            read_queries(write("q.tsv", only_ids))
