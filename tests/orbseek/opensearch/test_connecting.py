"""What a push says when it cannot start. These need no OpenSearch."""

import logging
import shutil
from base64 import b64encode

import pytest
import trustme

import orbseek
from orbcore.errors import DataError, PushError, SettingsError
from orbcore.store import publishing
from orbcore.store.folder import DataFolder
from tests import corpus
from tests.web import Reply, closed_port, redirect

SECRET = "hunter2-ü"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    path = corpus.store([corpus.text("a", "walrus")], tmp_path_factory.mktemp("data"))
    orbseek.build(path)
    return path


@pytest.fixture(autouse=True)
def no_login(monkeypatch):
    for name in "USERNAME", "PASSWORD", "TOKEN", "CA_FILE":
        monkeypatch.delenv(f"OPENSEARCH_{name}", raising=False)


@pytest.mark.parametrize(
    "url",
    [
        "",
        "127.0.0.1:1/docs",
        "ftp://127.0.0.1:1/docs",
        "http://127.0.0.1:1",
        "http://127.0.0.1:99999/docs",
        *(f"http://127.0.0.1:1/{alias}" for alias in ("Docs", "_all", "a*", "a,b", "a b", "a?b=c")),
        f"http://ann:{SECRET}@127.0.0.1:1/docs",
        f"http://ann:a/{SECRET}@127.0.0.1:1/docs",
        f"http://127.0.0.1:1/docs?token={SECRET}",
    ],
)
def test_a_bad_url_is_refused_and_not_repeated(data, url):
    with pytest.raises(SettingsError, match="URL") as refusal:
        orbseek.push(url, data)
    assert "hunter2" not in str(refusal.value)


def test_a_refused_connection_is_an_error_at_once(data):
    done = corpus.command("push", f"http://127.0.0.1:{closed_port()}/docs", "--data", data)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "cannot be reached: Connection refused" in done.stderr


@pytest.mark.parametrize(
    "reply",
    [
        Reply("<h1>Welcome</h1>"),
        Reply("Not found", 404),
        Reply(b"\xff\xfe", type="image/png"),
        Reply("[1]", type="application/json"),
        Reply("{", type="application/json"),
        Reply("[1]", 500, type="application/json"),
        Reply('{"tagline": "You Know, for Search"}', type="application/json"),
        redirect("/login", 307),
    ],
)
def test_another_kind_of_server_is_sent_nothing(data, serve, reply):
    site = serve({"*": reply})
    with pytest.raises(PushError, match="not OpenSearch"):
        orbseek.push(site.url("/docs"), data)
    assert site.paths == ["/"]


def test_certificates_are_verified(data, serve, monkeypatch, tmp_path):
    secure, plain = serve({}, authority := trustme.CA()), serve({})
    with pytest.raises(PushError, match=r"not trusted.*OPENSEARCH_CA_FILE"):
        orbseek.push(secure.url("/docs"), data)
    with pytest.raises(PushError, match="use http://"):
        orbseek.push(plain.url("/docs").replace("http", "https"), data)
    with pytest.raises(PushError, match="needs https://"):
        orbseek.push(secure.url("/docs").replace("https", "http"), data)

    monkeypatch.setenv("OPENSEARCH_CA_FILE", str(tmp_path / "ca.pem"))
    with pytest.raises(SettingsError, match="No such file"):
        orbseek.push(secure.url("/docs"), data)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with pytest.raises(PushError, match="not trusted"):
        orbseek.push(secure.url("/docs").replace("127.0.0.1", "localhost"), data)
    assert secure.hits == []


@pytest.mark.parametrize("status", [401, 403])
def test_credentials_are_sent_and_never_shown(data, serve, monkeypatch, caplog, status):
    site = serve({"*": lambda hit: Reply(hit.headers["authorization"], status)})
    monkeypatch.setenv("OPENSEARCH_USERNAME", "ann")
    with pytest.raises(SettingsError, match="both"):
        orbseek.push(site.url("/docs"), data)

    caplog.set_level(logging.INFO)
    basic = b64encode(f"ann:{SECRET}".encode()).decode()
    for name, value, sent in ("PASSWORD", SECRET, basic), ("TOKEN", "t0ken\n", "Bearer t0ken"):
        monkeypatch.setenv(f"OPENSEARCH_{name}", value)
        with pytest.raises(PushError, match="OPENSEARCH_USERNAME") as refusal:
            orbseek.push(site.url("/docs"), data)
        assert site.hits[-1].headers["authorization"].endswith(sent)
        assert sent not in str(refusal.value) + caplog.text


def test_private_pages_need_to_be_exposed(serve):
    data, site = corpus.store([corpus.html("http://10.0.0.1/pay", "<p>Salaries")]), serve({})
    orbseek.build(data)
    for exposed in (), "http://10.0.0.2":
        with pytest.raises(DataError, match=r"--expose http://10\.0\.0\.1$"):
            orbseek.push(site.url("/docs"), data, expose=exposed)
    assert site.hits == []
    with pytest.raises(PushError, match="not OpenSearch"):
        orbseek.push(site.url("/docs"), data, expose="http://10.0.0.1")


def test_only_an_index_that_has_passed_the_gate_is_pushed(data, serve, tmp_path):
    site, folder = serve({}), DataFolder(shutil.copytree(data, tmp_path / "copy"))
    publishing.publish_interim(folder, folder.generations / "000001")
    with pytest.raises(DataError, match="has not finished"):
        orbseek.push(site.url("/docs"), folder.path)
    with pytest.raises(DataError, match="no orbseek data"):
        orbseek.push(site.url("/docs"), tmp_path / "nothing")
    assert (site.hits, (tmp_path / "nothing").exists()) == ([], False)
