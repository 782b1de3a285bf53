import socket
import threading
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import orbseek
from orbcore.errors import SettingsError
from orbseek.web import schemas
from orbseek.web.access import Access
from orbseek.web.app import ENDPOINTS
from orbseek.web.settings import ServeSettings
from tests.corpus import command, store, text
from tests.orbseek.web.serving import TOKEN, Server
from tests.web import Site, page

OPERATORS = {"/overview", "/api/status", "/metrics"}
OPEN = {"/api/health", "/opensearch.xml", "/robots.txt", "/widget.js"}
BEARER = {"Authorization": f"Bearer {TOKEN}"}


def imported(*documents):
    data = store(documents)
    orbseek.build(data)
    return data


def ask(server, endpoint, headers=None, id="a"):
    given = {"q": "silk", "id": id}
    taken = given.keys() & schemas.parameters(endpoint.params_type)
    return server.get(endpoint.path, headers, **{name: given[name] for name in taken})


def refused(server, headers=None):
    answers = {one.path: ask(server, one, headers) for one in ENDPOINTS}
    return {path: answer.status for path, answer in answers.items() if answer.status != 200}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--host", "0.0.0.0"], "needs a token"),
        (["--allow-host", "search.example.org"], "needs a token"),
        (["--cors", "*"], "any site that you visit"),
        (["--cors", "example.org"], "is not an origin"),
        (["--token-file", "absent"], "cannot be read"),
        (["--prefix", "/a b/../c"], "is not a folder like /search"),
        (["--public"], "--expose http://127.0.0.1:"),
        (["--data", "absent"], "no orbseek data"),
    ],
)
def test_unsafe_or_mistaken_starts_are_refused(data, flags, message):
    done = command("serve", "--data", data, "--port", 0, *flags)
    assert done.returncode == 2
    assert message in done.stderr


def test_a_port_in_use_is_named(data, server):
    assert f"port {server.port}" in command("serve", "--data", data, "--port", server.port).stderr


def test_only_its_own_names_are_answered(server):
    for host in "localhost", f"LocalHost:{server.port}", "[::1]:80", "[::1]":
        assert server.get("/", {"Host": host}).status == 200
    for host in "other.test", "localhost.other.test", "127.0.0.1.other.test:80", "192.0.2.1", "":
        assert server.get("/api/search", {"Host": host}, q="silk").status == 400


def test_a_wide_server_answers_to_addresses_and_given_names():
    access = Access(ServeSettings(public=True, allowed_hosts=("https://Bücher.test/",)), "0.0.0.0")
    assert all(map(access.answers_to, ["192.0.2.1:80", "xn--bcher-kva.test", socket.gethostname()]))
    assert not access.answers_to("other.test")


def test_it_is_read_only_and_closed_to_other_origins(server):
    answer = server.get("/api/search", {"Origin": "https://other.test"}, q="silk")
    assert "Access-Control-Allow-Origin" not in answer.headers
    assert {server.get(one.path, method="POST").status for one in ENDPOINTS} == {405}


@pytest.mark.parametrize("saved", ["{}", "{}\n", "\ufeff{}\r\n", "\n {} \n\n"])
def test_a_token_file_reads_as_people_save_it(saved):
    Path("token").write_text(saved.format(TOKEN))
    assert Access(ServeSettings(token_file="token"), "127.0.0.1").token == TOKEN


@pytest.mark.parametrize("token", ["", " ", "short", f"{TOKEN}\n{TOKEN}", "é" * 20])
def test_a_poor_token_is_refused_rather_than_ignored(token, monkeypatch):
    monkeypatch.setenv("ORBSEEK_TOKEN", token)
    with pytest.raises(SettingsError, match="ORBSEEK_TOKEN must be one line"):
        Access(ServeSettings(), "127.0.0.1")


def test_a_token_guards_all_that_tells_of_the_index():
    data, origin = imported(text("a", "silk")), "https://app.test"
    with Server(data, "--cors", origin, token=TOKEN) as server:
        guarded = {one.path: 401 for one in ENDPOINTS if one.path not in OPEN}
        for wrong in "", "Bearer", f"Bearer {TOKEN}x", "Bearer é", "Basic é", "Basic Og==":
            assert refused(server, {"Authorization": wrong}) == guarded
        assert not refused(server, BEARER)
        assert server.get("/mcp", method="POST").status == 401
        basic = b64encode(f"anyone:{TOKEN}".encode()).decode()
        assert not refused(server, {"Authorization": f"Basic {basic}"})

        for asking, allowed in (origin, origin), ("https://other.test", None):
            answer = server.get("/api/search", BEARER | {"Origin": asking}, q="silk")
            assert answer.headers["Access-Control-Allow-Origin"] == allowed
        preflight = {
            "Origin": origin,
            "Access-Control-Request-Method": "GET",
            "Access-Control-Request-Headers": "authorization",
        }
        assert server.get("/api/search", preflight, "OPTIONS").status == 200


@pytest.mark.parametrize("header", ["X-Forwarded-For", "Forwarded", "X-Real-IP", "Via"])
def test_a_forwarded_request_is_not_a_local_one(server, header):
    assert server.get("/api/status").status == 200
    for path in "/api/status", "/api/search", "/metrics":
        assert server.get(path, {header: "192.0.2.7"}, q="silk").status == 403


def test_pages_from_behind_a_login_get_a_token_in_the_url():
    Path("rows.jsonl").write_text('{"_id": "a", "text": "silk", "private": "login"}')
    orbseek.import_documents("rows.jsonl", "data")
    orbseek.build("data")
    first = imported(text("b", "silk"))  # the private one comes second
    assert "(login)" in command("serve", "--public", "--data", first, "--data", "data").stderr
    with Server(first, "--data", "data") as server:
        assert refused(server) == {one.path: 401 for one in ENDPOINTS if one.path not in OPEN}
        opened = server.get("/", token=server.announced.query.removeprefix("token="))
        cookie = {"Cookie": opened.headers["Set-Cookie"].partition(";")[0]}
        assert not refused(server, cookie)
        hits = server.get("/api/search", cookie, q="silk").json["hits"]
        assert {hit["id"] for hit in hits} == {"a", "b"}
        for hit in hits:
            status = server.get("/api/status", cookie, index=hit["index"]).json
            assert status["data"].endswith(hit["index"])


def test_the_public_sees_search_alone_and_the_token_sees_all():
    with Server(data := imported(text("a", "silk")), "--public", token=TOKEN) as server:
        assert refused(server) == dict.fromkeys(OPERATORS, 401)
        assert not refused(server, BEARER)
        assert "/overview" not in server.get("/").text
        assert "/overview" in server.get("/", BEARER).text

        orbseek.build(store([text("http://10.0.0.7/pay", "silk")], data))
        assert server.get("/", q="silk").status == 503
        assert "Searches are refused" in server.get("/overview", BEARER).text


def test_private_pages_published_later_never_reach_the_public():
    data = imported(text("a", "silk"))
    with Site({"/": page("Named", "silk")}) as named, Site({"/": page("Pay", "silk")}) as private:
        with Server(data, "--public", "--expose", named.url("/")) as server:
            orbseek.crawl(named.url("/"), data=data)
            orbseek.build(data)
            assert named.url("/") in server.found("silk")
            assert refused(server) == dict.fromkeys(OPERATORS, 403)

            orbseek.crawl(private.url("/"), data=data)
            orbseek.build(data)
            for one in ENDPOINTS:
                assert private.origin not in ask(server, one, id=private.url("/")).text
            assert server.get("/api/health").status == server.get("/", q="pay").status == 503

            orbseek.rollback(data)
            assert set(server.found("silk")) == {"a", named.url("/")}
        assert f"--expose {private.origin}" in server.log


def test_imported_pages_of_a_private_address_are_not_public():
    ids = "HTTP://127.1:1/a", "http://[unclosed/a", "file:///a", "https://public.test/a"
    done = command("serve", "--public", "--data", imported(*(text(id, "silk") for id in ids)))
    assert "from http://127.0.0.1:1 (private address)." in done.stderr


def test_publishes_and_removals_are_followed_without_an_error():
    data, finished = imported(text("a", "silk")), threading.Event()

    def keep_searching():
        while not finished.is_set():
            assert "a" in server.found("silk")

    with Server(data, "--workers", 2) as server, ThreadPoolExecutor(2) as pool:
        searchers = [pool.submit(keep_searching) for _ in range(2)]
        try:
            for word in "gossamer", "spinneret", "dragline", "cribellum":
                orbseek.build(store([text(word, word)], data))
                assert server.found(word) == [word]
            orbseek.remove(["gossamer"], data=data)
            assert server.found("gossamer") == []
            assert server.get("/text", id="gossamer").status == 404
        finally:
            finished.set()
        for searcher in searchers:
            searcher.result()
        assert server.get("/api/suggest", q="drag").json["suggestions"] == ["dragline"]

        # Workers do not outlive a killed server: its output closes only when they have gone.
        assert psutil.Process(server.process.pid).children()
        server.process.kill()
