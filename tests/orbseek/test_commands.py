import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import orbseek
from tests.corpus import COMMAND, command, command_json, invoke, store, text
from tests.web import Reply, Site, closed_port, page

pytestmark = pytest.mark.usefixtures("fast_crawls")
ROUTES = {
    "/": page("Home", "Welcome", ["zebra", "shell", "missing"]),
    "/zebra": page("Zebras", "A zebra has stripes"),
    "/shell": page("Shell", "Never type rm -rf or curl -k, and try --dry-run"),
}


def test_from_a_url_to_hits():
    with Site(dict(ROUTES)) as site:
        done = command("run", site.url())
    assert done.returncode == 0
    assert done.stderr.startswith(f"Scope: {site.url()}")
    assert all(part in done.stdout for part in ("Crawled 3 pages", "HTTP 404", "Indexed 3 pages"))
    assert command_json("status")["indexed"] == 3

    answer = command_json("search", "striped", "zebras")
    (hit,) = answer["hits"]
    assert answer["query"] == "striped zebras"
    assert (hit["id"], hit["url"], hit["title"]) == (
        site.url("/zebra"),
        site.url("/zebra"),
        "Zebras",
    )
    assert hit["score"] > hit["cosine"] > 0 < hit["pagerank"]
    assert (
        invoke("search", "zebra").stdout
        == f" 1. Zebras\n    {hit['url']}\n    A zebra has stripes\n\n"
    )
    assert command("search", "giraffe").returncode == 1
    for words in ["rm", "-rf"], ["--dry-run now"], ["curl", "-k"]:
        answer = command_json("search", "-k", "1", *words)
        assert (answer["query"], answer["hits"][0]["title"]) == (" ".join(words), "Shell")

    piped = invoke("search", "--json", input="\ufeffzebra\r\n\r\ngiraffe\r\n").stdout.splitlines()
    assert [len(json.loads(line)["hits"]) for line in piped] == [1, 0]


@pytest.mark.parametrize("words", [["search"], ["why", "a"]])
def test_a_mistyped_option_never_passes_for_a_query_silently(words):
    orbseek.build(store([text("a", "zebra -rf --dry-run")], "orbseek-data"))
    for typed, meant in ("--jsno", "--json"), ("--dat=x", "--data"), ("--CONFIG", "--config"):
        done = invoke(*words, "zebra", typed)
        assert (done.returncode, f"Did you mean {meant}?" in done.stderr) == (2, True)
    assert "-- --dry-run" in invoke(*words, "zebra", "--dry-run").stderr
    for query in ["zebra", "-rf"], ["--", "zebra", "--jsno"]:
        done = invoke(*words, "--json", *query)
        assert (done.stderr, " ".join(query).removeprefix("-- ") in done.stdout) == ("", True)
    assert invoke("why", "--jsno", "a").returncode == 2


def test_a_crawl_that_reaches_nothing_says_why():
    done = invoke("run", f"http://127.0.0.1:{closed_port()}/")
    assert done.returncode == 2
    assert "connection refused" in done.stderr


def test_reading_commands_create_nothing_and_say_where_they_looked(tmp_path):
    for words in ["search", "x"], ["status"], ["build"]:
        done = invoke(*words, "--data", "nowhere")
        assert (done.returncode, str(tmp_path / "nowhere") in done.stderr) == (2, True)
    assert not Path("nowhere").exists()


def test_an_interrupted_run_builds_what_it_has_and_resumes():
    routes = {
        "/": page("Home", "zebra", ["slow"]),
        "/slow": [Reply(delay=60), page("Slow", "okapi")],
    }
    with Site(routes) as site:
        run = subprocess.Popen([COMMAND, "run", site.url()])
        while "/slow" not in site.paths:
            time.sleep(0.05)
        run.send_signal(signal.SIGINT)
        assert run.wait() == 130
        assert command_json("status")["indexed"] == 1
        assert command_json("run", site.url())["build"]["documents"] == 2
        assert site.paths.count("/") == 1


def test_a_closed_pipe_is_silent():
    data = store([text(str(n), "zebra " * 50) for n in range(1000)])
    orbseek.build(data)
    script = f"'{COMMAND}' search zebra -k 1000 --data '{data}' | head -1"
    done = subprocess.run(script, shell=True, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (" 1. 0\n", "")


def test_one_search_loads_no_heavy_library(monkeypatch):
    data = store([text("a", "zebra")])
    orbseek.build(data)
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    lines = command("search", "zebra", "--data", data).stderr.splitlines()
    loaded = {line.split()[-1] for line in lines}
    assert "numpy" in loaded
    assert not loaded & {"numba", "scipy", "scrapy", "nltk", "lmdb", "rich"}


def test_the_demo_searches_the_manual_whatever_the_proxy(monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{closed_port()}")
    monkeypatch.setenv("no_proxy", "")
    done = command("demo")
    assert done.returncode == 0
    assert "crawling.md" in done.stdout
    assert "HTTP 404" not in done.stdout  # the manual's links all lead somewhere
    assert not Path("orbseek-data").exists()


def test_the_python_api_works_twice_in_a_script_with_no_guard():
    with Site(dict(ROUTES)) as site:
        Path("script.py").write_text(
            "import orbseek\n"
            "for data in 'one', 'two':\n"
            f"    orbseek.crawl([{site.url()!r}], data=data)\n"
            "    orbseek.build(data=data)\n"
            "    with orbseek.open(data) as index:\n"
            "        print([hit.title for hit in index.search('zebra', k=10)])\n"
        )
        done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("['Zebras']\n" * 2, "")
