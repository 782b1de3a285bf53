"""No query or client holds the server up, and it lives no longer than its terminal."""

import itertools
import random
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import orbseek
from searcher import deadline
from tests.corpus import index_of, store, text
from tests.orbseek.web.serving import Server

COMMON = ["the", "of", "and", "to", "in", "silk", "web"]
PHRASES = " OR ".join(f'"{" ".join(words)}"' for words in itertools.permutations(COMMON, 3))
SLOW = PHRASES[:1000].rpartition(" OR ")[0]


def documents(count):
    chance = random.Random(0)
    return [text(str(n), " ".join(chance.choices(COMMON, k=300))) for n in range(count)]


@pytest.fixture(scope="module", autouse=True)
def stalled_clients(server):
    """They wait out their ten seconds while the other tests run."""
    clients = [socket.create_connection(("127.0.0.1", server.port), 30) for _ in range(3)]
    clients[1].sendall(b"GET / HTTP/1.1\r\nHo")
    clients[2].sendall(
        b"POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n"
        b"Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\n\r\n{"
    )
    return clients


@pytest.mark.parametrize(
    "query", [SLOW, "silk web", "+silk -moth", "sil*", "inurl:1 silk", "silkk"]
)
def test_every_kind_of_query_stops_at_its_deadline(query):
    index = index_of(documents(50))
    with deadline.until(deadline.now() - 1), pytest.raises(deadline.DeadlineError):
        index.search(query).as_json()


def test_a_query_past_the_time_limit_is_refused_and_the_server_goes_on():
    orbseek.build(data := store(documents(3000)))
    with Server(data, "--time-limit", 0.002) as server, ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(lambda _: server.get("/api/search", q=SLOW), range(8)))
        assert {answer.status for answer in answers} <= {400, 503}
        assert "longer than the server's limit" in server.get("/", q=SLOW).text.replace(
            "&#39;", "'"
        )
        assert server.get("/api/health").status == 200


def test_it_outlives_a_cleaner_of_temporary_files_but_not_its_terminal(monkeypatch):
    orbseek.build(data := store([text("a", "silk")]))
    Path("scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(Path("scratch").absolute()))
    with Server(data, "--workers", 1) as server:
        assert server.found("silk") == ["a"]
        for path in sorted(Path("scratch").rglob("*"), reverse=True):
            path.rmdir() if path.is_dir() else path.unlink()
        for child in psutil.Process(server.process.pid).children():
            if "spawn_main" in " ".join(child.cmdline()):
                child.kill()
                with suppress(psutil.NoSuchProcess):  # or it could still accept the next request
                    while child.status() != psutil.STATUS_ZOMBIE:
                        time.sleep(0.01)
        assert server.found("silk") == ["a"]
        assert 'orbseek_searches_total{found="true"} 2' in server.get("/metrics").text
        server.process.send_signal(signal.SIGHUP)
        assert server.process.wait(30) == 0


def test_silent_and_stalled_clients_are_dropped(stalled_clients):
    for client in stalled_clients:
        with client, suppress(ConnectionResetError):
            assert client.recv(1) == b""
