import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families

import orbseek
from orbseek.web import api
from tests.corpus import command_json
from tests.orbseek.web.serving import NOTES


@pytest.mark.parametrize("query", ["exoskeleton grow", "exoskelton", "silk -moth"])
def test_search_gives_the_json_of_the_command(server, data, query):
    served = server.get("/api/search", q=query, k=3).json
    printed = command_json("search", query, "-k", 3, "--data", data)
    assert served.keys() == api.Results.__required_keys__
    for ours, theirs in zip(served["hits"], printed["hits"], strict=True):
        assert ours.keys() == api.Hit.__required_keys__
        for name in "score", "cosine":  # the command scores without the compiled loop
            assert ours.pop(name) == pytest.approx(theirs.pop(name), rel=1e-5)
    assert served == printed


def test_a_request_has_the_same_answer_as_in_python(server, data):
    filters = {"author": "Ann Lee", "after": "2021", "-year": "2022"}
    asked = {"k": 3, "offset": 2, "sort": "date"}
    served = server.get("/api/search", q="silk", facet="year", **asked, **filters)
    results = orbseek.open(data).search("silk", filters=filters, facets="year", **asked)
    assert served.json["facets"] == results.facets == {"year": [{"value": "2021", "count": 6}]}
    assert served.json["total"] == results.total == 6
    assert [hit["id"] for hit in served.json["hits"]] == [hit.id for hit in results]
    described = server.get("/openapi.json").json["paths"]["/api/search"]["get"]["parameters"]
    assert {"author", "after", "facet", *asked} <= {one["name"] for one in described}


def test_a_long_paste_counts_to_its_last_line(server, sites):
    pasted = "".join(f"  qzx.py qzx{n}\n" for n in range(300)) + "QzxError: exoskeleton"
    assert server.found(pasted) == [sites[0].url("/guide")]


def test_a_failure_keeps_the_search_and_a_later_page_its_notice(server):
    for path, wrong in ("/", {"page": 0}), ("/text", {"id": "gone"}), ("/", {"colour": "red"}):
        answer = server.get(path, q="silk web", lang="de", utm_source="mail", **wrong)
        assert answer.status in (400, 404)
        assert 'value="silk web"' in answer.text
        assert 'href="/?q=silk+web&amp;lang=de"' in answer.text
    assert "These are the hits for" in server.get("/", q="spirral", page=2).text


def test_offsets_continue_one_list(server):
    everything = server.found("silk", k=100)
    assert len(everything) == NOTES + 1
    assert [
        id for at in range(0, 35, 7) for id in server.found("silk", k=7, offset=at)
    ] == everything


@settings(max_examples=80)
@given(st.lists(st.sampled_from(["silk", "OR", "AND", "NOT", "(", ")", '"', "-", "lang:en"])))
@example(["OR", "silk"])
@example(["moth", ")", "OR", "silk"])
def test_no_query_escapes_its_filter(server, sites, words):
    assert server.found(" ".join(words), lang="de") in ([], [sites[1].url("/")])


def test_filters_leave_the_query_as_it_was_typed(server, sites):
    answer = server.get("/api/search", q="fliegge", site=sites[1].origin).json
    assert [hit["id"] for hit in answer["hits"]] == [sites[1].url("/")]
    assert (answer["query"], answer["corrected"]) == ("fliegge", "Fliege")


def test_the_other_endpoints(server, sites, data):
    id = sites[0].url("/guide")
    for typed, offered in (
        ("its exo", ["its exoskeleton"]),
        ('+"exo', ['+"exoskeleton']),
        ("a ", []),
    ):
        assert server.get("/api/suggest", q=typed).json["suggestions"] == offered
    assert server.get("/api/text", id=id).json["text"] == orbseek.open(data).text(id)
    explained = server.get("/api/explain", id=id, q="exoskeleton").json
    (hit,) = server.get("/api/search", q="exoskeleton").json["hits"]
    assert explained["score"] == pytest.approx(hit["score"], rel=1e-4)
    assert server.get("/api/health").json == {"status": "ok"}
    ageless = {"age_seconds": 0}
    assert (
        server.get("/api/status").json | ageless == command_json("status", "--data", data) | ageless
    )


@pytest.mark.parametrize(
    ("path", "parameters", "status", "message"),
    [
        ("/api/search", {}, 400, "q must be the query"),
        ("/api/search", {"q": "a" * 20_001}, 400, "at most 20,000 characters"),
        ("/api/search", {"q": "a", "k": 101}, 400, "k must be the number of hits, from 1 to 100"),
        ("/api/search", {"q": "a", "k": "ten"}, 400, "k must be"),
        ("/api/search", {"q": "a", "offset": 901}, 400, "from 0 to 900"),
        ("/api/search", {"q": "a", "sort": "size"}, 400, "sort must be score, or date"),
        ("/api/search", {"q": "a", "facet": "colour"}, 400, "no facet 'colour'"),
        ("/api/search", {"q": "a", "after": "spring"}, 400, "spring"),
        ("/api/search", {"q": "a", "ofset": 1}, 400, "no parameter 'ofset'"),
        ("/api/text", {"id": "a", "lang": "de"}, 400, "no parameter 'lang'"),
        ("/api/status", {"index": "other"}, 404, "must be one of: data"),
        ("/api/text", {"id": "nothing"}, 404, "not in the index"),
        ("/", {"q": "a", "page": 101}, 400, "from 1 to 100"),
        ("/why", {"id": "nothing"}, 404, "not in the index"),
        ("/nothing", {}, 404, "Not Found"),
    ],
)
def test_mistakes_are_named(server, path, parameters, status, message):
    answer = server.get(path, **parameters)
    assert answer.status == status
    assert message in (answer.json["error"] if "/api/" in path else answer.text)
    assert "default-src 'none'" in answer.headers["Content-Security-Policy"]


def test_the_metrics_of_all_workers_add_up(server):
    def counted():
        families = text_string_to_metric_families(server.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples]
        assert [one.value for one in samples if one.name == "orbseek_index_documents"] == [
            NOTES + 4
        ]
        return sum(one.value for one in samples if one.name == "orbseek_searches_total")

    before = counted()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(server.found, ["silk"] * 200))
    assert {counted() for _ in range(5)} == {before + 200}


def test_overviews_at_once_share_the_page_store(server):
    with ThreadPoolExecutor(8) as pool:
        assert {one.status for one in pool.map(server.get, ["/overview", "/api/status"] * 8)} == {
            200
        }


def test_a_browser_can_add_it_as_an_engine(server):
    assert 'rel="search"' in server.get("/").text
    description = ElementTree.fromstring(server.get("/opensearch.xml").text)
    assert [url.get("template") for url in description.findall("{*}Url")] == [
        server.url + "/?q={searchTerms}",
        server.url + "/opensearch/suggest?q={searchTerms}",
    ]
    assert server.get("/opensearch/suggest", q="exo").json == ["exo", ["exoskeleton"]]


def test_schemathesis_finds_no_server_error_and_no_undescribed_answer(server):
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
    options = ["--checks", checks, "--seed", "1", "--max-examples", "30", "--phases", "fuzzing"]
    done = subprocess.run([*command, *options], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert f"Tested: {len(api.ENDPOINTS)}" in done.stdout
