import gzip
import io
import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

import orbseek
from crawler.importers import batches, classic, json_lines
from crawler.privacy import restricted_origins
from orbcore import textfiles
from orbcore.store.documents import TEMPLATE, Document
from orbcore.store.folder import DataFolder
from orbcore.store.links import targets_of
from orbcore.store.pages import PageStore
from orbcore.store.removals import Removals
from tests.corpus import SHARED, SITE, command, html, store

CRANFIELD = SHARED / "collections" / "cranfield"


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    content = content if isinstance(content, bytes) else content.encode()
    path.write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return path


def rows(*each):
    return "".join(json.dumps(row) + "\n" for row in each)


def imported(name, content, data="data", **options):
    return orbseek.import_documents(write(name, content), data, **options)


def stored(data="data"):
    with PageStore(DataFolder(data)) as pages:
        return {one.id.decode(): one for one in map(Document.unpack, pages.packed_documents())}


def revision():
    with PageStore(DataFolder("data")) as pages:
        return pages.revision()


def links(data="data"):
    return {(id, to.decode()) for id, one in stored(data).items() for to in targets_of(one)}


SAMPLES = {
    "a.jsonl": rows(
        {"_id": "1", "title": "Owls", "text": "café & mice"}, {"id": 2, "contents": "b"}
    ),
    "a.trec": "<DOC>\n<DOCNO> 1 </DOCNO><HEADLINE>Owls</HEADLINE>\n<TEXT>café &amp; mice</TEXT>\n"
    "</DOC><doc><docno>2</docno>b</doc>\n",
    "a.all": ".I 1\n.T\nOwls\n.W\ncafé & mice\n.I 2\n.W\nb\n",
}


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("suffix", ["", ".gz"])
@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff\r\n", "\r\n"), ("", "\r")])
def test_each_format_gives_the_same_documents_and_twice_changes_nothing(
    name, suffix, start, newline
):
    saved = start + SAMPLES[name].replace("\n", newline)
    assert imported(name + suffix, saved).added == 2
    assert stored() == {
        "1": Document(b"1", title=b"Owls", text="café & mice".encode()),
        "2": Document(b"2", text=b"b"),
    }
    before = revision()
    again = imported(name + suffix, saved)
    assert (again.added, again.replaced, again.unchanged, again.bad) == (0, 0, 2, 0)
    assert revision() == before > 0


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["a", "b", "é", 7, "x" * 600]),
            st.text(max_size=5),
            st.integers(0, 2500).map("w".__mul__) | st.text(),
        ),
        min_size=1,
    ),
    st.sampled_from([1, 3000, 1 << 30]),
)
def test_plain_rows_are_stored_as_any_document_is(tmp_path_factory, records, batch):
    data = tmp_path_factory.mktemp("data")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batches, "BATCH", batch)
        patch.setattr(json_lines, "CHUNK", 100)
        imported("a.jsonl", rows(*({"_id": i, "title": t, "text": x} for i, t, x in records)), data)
    wanted = [Document(str(i).encode(), title=t.encode(), text=x.encode()) for i, t, x in records]
    assert stored(data) == {one.id.decode(): one for one in wanted}


@pytest.mark.parametrize(
    "bad",
    [
        b'{"_id": "x", "text": "cut',
        b'{"text": "no id"}',
        b'{"_id": "x", "date": "2024-01-02"}',
        b'{"_id": "a\\nb", "text": ""}',
        b'{"_id": "x", "text": "caf\xe9"}',
        b'{"_id": "x", "text": "\\ud800"}',
        b'{"_id": "x", "text": "", "links": [""]}',
        b'{"_id": "x", "text": "", "extra": ' + b"[" * 100_000,
        b'{"_id":"x","text":"a\\n","markup":{"blocks":[0,0],"fragments":{},"anchors":[]}}',
        b'{"_id":"x","text":"a\\n","markup":{"blocks":[0],"fragments":{"f":9},"anchors":[]}}',
        b'{"_id":"x","text":"a\\n","markup":{"blocks":[0],"fragments":{},"anchors":[[0,0,1,0]]}}',
    ],
    ids=range(11),
)
def test_a_bad_row_is_named_and_the_good_ones_kept(bad):
    good = rows(*({"_id": n, "text": "word " * 100} for n in range(600))).encode()
    report = imported("a.jsonl", good + bad + b'\n{"_id": "last", "text": ""}')
    assert (report.added, report.bad) == (601, 1)
    assert report.problems[0].startswith("a.jsonl:601: ")


@pytest.mark.parametrize("number", ["nan", "inf", "-inf"])
def test_a_number_that_only_python_writes_is_left_out(number):
    row = {"id": "a", "text": "b", "price": float(number)}
    assert not imported("a.jsonl", json.dumps(row, separators=(",", ":")) + "\n").bad
    assert stored() == {"a": Document(b"a", text=b"b")}


def test_the_command_reports_bad_records_and_files():
    write(
        "a.trec",
        b"<DOC><DOCNO>1</DOCNO></DOC>\n<DOC>x</DOC>\n<DOC><DOCNO>3</DOCNO>\xe9</DOC>\n<DOC>",
    )
    Path("cut.jsonl.gz").write_bytes(gzip.compress(SAMPLES["a.jsonl"].encode())[:30])
    write("passages.dat", "some words here\nand more words\n")
    done = command("import", "a.trec", "cut.jsonl.gz", "passages.dat", "--data", "data")
    assert done.returncode == 2
    for part in "a.trec:2:", "a.trec:3:", "--encoding", "a.trec:4:", "gzip", "--format":
        assert part in done.stderr
    assert list(stored()) == ["1"]
    orbseek.import_documents("a.trec", "data", encoding="latin-1")
    assert stored()["3"].text == "é".encode()


@pytest.mark.parametrize(
    "edges",
    [
        "A B\nB C\n",
        "# a comment\nA\tB\t0.5\n\nB\tC\t1\n",
        "A -> B\nB → C\n",
        "A B {}\nB C {}\n",
        'Our links\n\n;Target;Source\n0;"B";A\n;;\n1;C;B\n',
    ],
)
@pytest.mark.parametrize("edges_first", [True, False])
def test_edge_lists_and_documents_add_up_in_either_order(edges, edges_first):
    files = [write("a.jsonl", rows({"_id": "A", "text": "kept"})), write("links.txt", edges)]
    for file in files[:: -1 if edges_first else 1] * 2:
        assert not orbseek.import_documents(file, "data").bad
    assert links() == {("A", "B"), ("B", "C")}
    assert {id: one.text for id, one in stored().items()} == {"A": b"kept", "B": b"", "C": b""}


def test_a_row_that_gives_links_replaces_them():
    imported("a.jsonl", rows({"_id": "A", "text": "a", "links": ["B", 3, "B"]}))
    assert links() == {("A", "B"), ("A", "3")}
    assert imported("a.jsonl", rows({"_id": "A", "text": "a", "links": []})).replaced == 1
    assert not links()


def test_a_crawled_page_keeps_its_text_and_its_body():
    page = html("/a", "<p>crawled text")
    store([page], "data")
    with PageStore(DataFolder("data"), write=True) as pages, pages.transaction(write=True) as txn:
        for table in "bodies", "copies":
            txn.put(page.id, b"row", db=pages.tables[table])
    report = imported("a.jsonl", rows({"_id": SITE + "/a", "text": ""}))
    assert report.skipped == {batches.CRAWLED: 1}
    imported("a.tsv", f"{SITE}/a\t{SITE}/b\n")
    assert stored()[SITE + "/a"].text == page.text
    with PageStore(DataFolder("data")) as pages:
        assert pages.count("bodies") == pages.count("copies") == 1


@pytest.mark.parametrize(("base", "prefix"), [(None, "site/"), ("x.test/d", "https://x.test/d/")])
@pytest.mark.usefixtures("fast_crawls")
def test_a_folder_keeps_its_links_and_nothing_outside_it(base, prefix):
    write("site/index.html", '<a href="sub/">down</a> <a href="é.txt">notes</a>')
    write("site/sub/index.html.gz", '<a href="../index.html#top">up</a>')
    write("site/é.txt", "\n# Notes\ntext")
    write("site/.git/config.txt", "hidden")
    write("site/logo.png", b"\x89PNG\0")
    Path("site/leak.txt").symlink_to(write("secret.txt", "secret").absolute())
    assert not orbseek.import_documents("site", "data", base_url=base).bad
    notes = "%C3%A9.txt" if base else "é.txt"
    assert set(stored()) == {prefix + name for name in ("index.html", "sub/index.html", notes)}
    assert stored()[prefix + notes].title == b"Notes"
    assert orbseek.export("edges.tsv", "data", format="edges") == 3


def test_html_is_read_as_a_crawl_reads_it(monkeypatch):
    monkeypatch.setattr("crawler.extract.workers.PAGE_CPU_SECONDS", 0.2)
    write("site/a.html", '<p id=menu>menu<p><a href="old.html">text</a>')
    write("site/deep.html", "<div>" * 500_000)
    write("site/draft.html", '<meta name="robots" content="noindex">draft')
    write("site/old.html", '<meta http-equiv="refresh" content="0; url=z.html">')
    write("site/z.html", "last")
    write("orbseek.toml", '[crawl]\ntemplate_selectors = ["#menu"]')
    report = orbseek.import_documents("site", "data")
    assert (report.bad, report.skipped) == (1, {"noindex": 1}) and "hung" in report.problems[0]
    assert list(stored()["site/a.html"].roles) == [TEMPLATE, 0]
    orbseek.export("edges.tsv", "data", format="edges")
    assert Path("edges.tsv").read_text() == "site/a.html\tsite/z.html\n"


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.usefixtures("fast_crawls")
def test_a_warc_gives_its_good_pages_and_redirects(zipped):
    archive = io.BytesIO()
    writer = WARCWriter(archive, gzip=zipped)
    page = ("Content-Type", "text/html; charset=latin-1")
    for path, status, headers, body in [
        ("/a", "200 OK", [page], b'<title>caf\xe9</title><a href="/old">x</a>'),
        ("/old", "301 Moved", [("Location", "/b")], b""),
        ("/b", "200 OK", [page, ("Content-Encoding", "gzip")], gzip.compress(b"<p>unzipped")),
        ("/gone", "404 Not Found", [page], b"<p>no"),
        ("/logo", "200 OK", [("Content-Type", "image/png")], b"png"),
        ("/cut", "200 OK", [page], bytes(range(256)) * 4),
    ]:
        http = StatusAndHeaders(status, headers, protocol="HTTP/1.1")
        writer.write_record(
            writer.create_warc_record(
                SITE + path, "response", io.BytesIO(body), len(body), http_headers=http
            )
        )
    Path("a.warc").write_bytes(archive.getvalue()[:-100])
    assert orbseek.import_documents("a.warc", "data").bad == 1
    assert {id: one.title + one.text for id, one in stored().items()} == {
        SITE + "/a": "caféx\n".encode(),
        SITE + "/b": b"unzipped\n",
    }
    orbseek.export("edges.tsv", "data", format="edges")
    assert Path("edges.tsv").read_text() == f"{SITE}/a\t{SITE}/b\n"


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz"])
def test_export_then_import_gives_the_same_documents(name):
    body = '<h1 id="é">Tête</h1><pre>a\nb</pre><a href="/b">né</a> <a rel=nofollow href="/c">c</a>'
    plain = Document(b"#7", b"https://x.test/7", b"t", b"de", "a\u2028b\n".encode())
    store([html("/a", body), html("/b", ""), plain], "data")
    assert orbseek.export(name, "data") == 3
    assert not orbseek.import_documents(name, "copy").bad
    assert stored("copy") == stored()


@pytest.mark.parametrize("format", ["jsonl", "edges"])
def test_the_private_mark_survives_export_and_import(format):
    links = {"a": "b", "b": "c", "c": "a"}
    each = [
        {"_id": f"https://{n}.test/", "links": [f"https://{to}.test/"]} for n, to in links.items()
    ]
    imported("in.jsonl", rows(each[0] | {"private": "login"}, each[1] | {"private": True}, each[2]))
    orbseek.export("out", "data", format=format)
    orbseek.import_documents("out", "again", format=format)
    with PageStore(DataFolder("again")) as pages:
        assert restricted_origins(pages) == {"https://a.test": "login", "https://b.test": "login"}


def test_no_secret_of_an_imported_url_is_kept():
    row = {"_id": f"{SITE}/a?api_key=hunter2", "url": "http://me:hunter2@site.test/b", "text": "x"}
    link = f"{SITE}/c?page=2&password=hunter2"
    imported("in.jsonl", rows(row | {"links": [link], "image": link}))
    assert b"hunter2" not in Path("data/pages/data.mdb").read_bytes()


def test_an_exported_id_is_no_formula_and_comes_back_whole():
    ids = ["=1+1", "@SUM(1)", "+1", "-1", "'=2"]
    imported("in.jsonl", rows(*({"_id": id, "text": "x", "links": ids} for id in ids)))
    orbseek.export("out.tsv", "data", format="edges")
    assert {cell[0] for cell in Path("out.tsv").read_text().split()} == {"'"}
    orbseek.import_documents("out.tsv", "again", format="edges")
    orbseek.export("again.jsonl", "again")
    assert {json.loads(row)["_id"] for row in Path("again.jsonl").read_text().splitlines()} == {
        *ids
    }


@pytest.mark.parametrize(
    "form",
    ['{{"_id": "{}", "text": "{}"}}\n', "<DOC><DOCNO>{}</DOCNO>{}</DOC>\n", ".I {}\n.W\n{}\n"],
)
def test_a_record_that_is_too_long_costs_itself_alone(form, monkeypatch):
    for module in textfiles, classic, json_lines:
        monkeypatch.setattr(module, "MAX_RECORD_LENGTH", 2 << 20)
    texts = ["x", "w" * (4 << 20), "x"]
    report = imported("in", "".join(form.format(n, text) for n, text in enumerate(texts, 1)))
    assert (report.added, report.bad) == (2, 1)


def test_an_edge_list_keeps_awkward_ids():
    ids = ["#1", "a b", "a,b", '"q"', "x->y", "%"]
    imported("a.jsonl", rows(*({"_id": id, "links": ids} for id in ids)))
    orbseek.export("edges.tsv", "data", format="edges")
    orbseek.import_documents("edges.tsv", "copy")
    assert links("copy") == {(one, other) for one in ids for other in ids if one != other}


def test_removed_pages_go_neither_in_nor_out():
    imported("a.jsonl", rows({"_id": "a", "links": ["b"]}, {"_id": "b", "text": "secret"}))
    Removals(frozenset("bc")).write(DataFolder("data"))
    assert imported("a.jsonl", rows({"_id": "c", "text": ""})).skipped == {batches.BANNED: 1}
    assert "secret" not in command("export", "--data", "data").stdout
    assert orbseek.export("edges.tsv", "data", format="edges") == 0
    with pytest.raises(orbseek.OrbseekError, match="outside the data"):
        orbseek.export("data/pages/data.mdb", "data")


@pytest.mark.skipif(not SHARED.exists(), reason="needs the shared collections")
def test_raw_cranfield_loses_no_text():
    orbseek.import_documents(CRANFIELD / "raw" / "cran.all.1400", "raw")
    orbseek.import_documents(CRANFIELD, "beir")
    assert len(stored("beir")) == 1400
    assert stored("raw").keys() == stored("beir").keys()
    records = re.split(r"(?m)^\.I .*$", (CRANFIELD / "raw" / "cran.all.1400").read_text())[1:]
    raw = stored("raw")
    for number, record in enumerate(records, 1):
        kept = (raw[str(number)].title + b" " + raw[str(number)].text).decode()
        assert set(kept.split()) == set(re.sub(r"(?m)^\.[TABW]$", "", record).split())
