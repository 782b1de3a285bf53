"""Searching a first crawl while it goes on."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from threading import Event

import psutil
import pytest

import orbseek
from crawler import privacy
from orbcore.child import in_child
from orbcore.errors import DataError
from orbcore.progress import LongCrawl
from orbcore.store import generations, history, publishing
from orbcore.store.folder import DataFolder
from orbcore.store.pages import PageStore
from orbseek.config import load
from orbseek.ops.interim import budget
from orbseek.ops.interim import build as interim
from orbseek.ops.interim.build import build_interim
from searcher.hits import PARTIAL_NOTICE
from tests.corpus import COMMAND, found, store, text
from tests.orbseek.web.serving import Server
from tests.terminal import Terminal
from tests.web import page

pytestmark = pytest.mark.usefixtures("fast_crawls")


@pytest.fixture
def site(serve):
    """A chain of pages. Each after the first is answered once its gate is set."""

    def held(name, *links):
        def reply(hit):
            server.gates[name].wait()
            return page(name.title(), f"A {name} is an animal.", links)

        return reply

    server = serve(
        {
            "/": page("Home", "A zebra is an animal.", ["okapi"]),
            "/okapi": held("okapi", "gnu"),
            "/gnu": held("gnu"),
        }
    )
    server.gates = {"okapi": Event(), "gnu": Event()}
    Path("orbseek.toml").write_text("[crawl]\ntimeout = 600")
    yield server
    open_gates(server)


def open_gates(site):
    for gate in site.gates.values():
        gate.set()


def folder():
    return DataFolder("orbseek-data")


def wait_for(condition):
    deadline = time.monotonic() + 150
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def running(site, **options):
    with ThreadPoolExecutor(1) as thread:
        try:
            yield thread.submit(orbseek.run, site.url(), interim_share=1, **options)
        finally:
            open_gates(site)


def test_a_first_crawl_is_searched_as_it_grows_and_only_its_end_counts(site):
    with running(site) as run:
        wait_for(folder().live.exists)
        index = orbseek.open()
        assert index.search("animal").notices == [PARTIAL_NOTICE]
        assert found(index, "animal") == [site.url()]
        site.gates["okapi"].set()
        wait_for(lambda: len(index) == 2)

        status = orbseek.status(max_age="1d")
        assert (status.partial, status.indexed, status.generations) == (True, 2, [])
        assert "no successful run" in status.problems[0]
        assert [one.outcome for one in status.runs] == ["running"]
        orbseek.backup("copy")
        assert orbseek.status("copy").partial and orbseek.check("copy").ok
    report = run.result()
    assert (report.build.generation, report.build.added) == ("000001", 3)
    assert (len(index), index.search("animal").notices) == (3, [])
    assert sorted(path.name for path in folder().generations.iterdir()) == ["000001", "LIVE"]
    assert not orbseek.status(max_age="1d").problems
    assert orbseek.run(interim_share=1).interim_builds == 0


def test_a_killed_first_run_leaves_a_partial_index_and_the_next_adds_to_it(site):
    with subprocess.Popen([COMMAND, "run", site.url()], stderr=subprocess.DEVNULL) as killed:
        try:
            wait_for(folder().live.exists)
        finally:
            killed.kill()
    assert found(orbseek.open(), "zebra") == [site.url()]
    with pytest.raises(DataError, match="no earlier generation"):
        orbseek.rollback()
    assert orbseek.run(changed=True).build.generation.startswith("interim")
    with Server(folder().path) as server:
        assert server.get("/api/health").json == {"status": "partial"}
        assert "orbseek_index_built_timestamp_seconds 0.0" in server.get("/metrics").text
        assert "1 page so far" in server.get("/").text
        site.gates["okapi"].set()
        with running(site) as run:
            wait_for(lambda: server.found("okapi"))
        assert run.result().build.generation == "000001"
        assert server.get("/api/health").json == {"status": "ok"}
    assert site.paths.count("/") == 1


def test_an_interim_index_obeys_scope_and_bans_and_is_no_baseline(serve):
    names = [f"/{kind}/{n}" for kind in ("open", "hr", "drafts") for n in range(4)]
    routes = {name: page(name, f"zebra {name}") for name in names}
    site = serve(routes | {"/": page("Home", "zebra", names)})
    orbseek.crawl(site.url())
    orbseek.remove(prefixes=site.url("/hr"))
    Path("orbseek.toml").write_text(
        f'[crawl]\nexclude = ["drafts"]\n[rank]\ntrusted = ["{site.url("/open/3")}"]'
    )
    for limits, count in ((3,), 3), ((9, 1), 1), ((), 5):
        build_interim(load(None, None), *limits)
        hits = found(orbseek.open(), "zebra")
        assert (len(hits), site.url() in hits) == (count, True)
        assert all(hit == site.url() or "/open/" in hit for hit in hits)
    assert orbseek.remove([site.url(f"/open/{n}") for n in range(3)]).hidden == 3
    assert (orbseek.build().added, generations.names(folder())) == (2, ["000001"])


def test_an_interim_build_reads_the_store_at_one_moment(monkeypatch):
    """Or a private page could slip in after the private ones were listed."""

    def store_meanwhile(*arguments):
        store([text("late", "zebra")], "orbseek-data")
        return privacy.restricted_origins(*arguments)

    store([text("early", "zebra")], "orbseek-data")
    monkeypatch.setattr("orbseek.ops.interim.build.restricted_origins", store_meanwhile)
    with PageStore(folder(), write=True):
        build_interim(load(None, None))
    assert found(orbseek.open(), "zebra") == ["early"]


def test_a_build_that_died_while_publishing_leaves_the_interim_index_live():
    store([text("a", "zebra")], "orbseek-data")
    build_interim(load(None, None))
    generations.Generation.live(folder()).copy_to(folder().generations / "000001")
    with publishing.building(folder(), 3):
        assert generations.awaits_first(folder())
    assert found(orbseek.open(), "zebra") == ["a"]
    assert (orbseek.build().generation, history.read(folder()).runs[-1].outcome) == (
        "000001",
        "published",
    )


@pytest.mark.parametrize("rate", [1, 10, 45, 500])
@pytest.mark.parametrize("seconds_per_page", [0.0002, 0.002])
def test_builds_keep_to_their_share_and_keep_coming(rate, seconds_per_page):
    spent, now, sizes = budget.Budget(), 2.0, []
    share = budget.SHARE if rate < budget.FAST_RATE else budget.FAST_SHARE
    while now < 1000:
        if pages := spent.next_pages(int(now * rate), now, rate):
            started, now = now, now + 0.05 + pages * seconds_per_page
            spent.spend(pages, started, now)
            assert not sizes or spent.seconds <= share * now
            sizes.append(pages)
        now += 0.1
    assert len(sizes) >= 5 and all(less < more for less, more in pairwise(sizes))
    assert rate > 10 or sizes[-1] > 0.6 * now * rate


def test_a_recrawl_loads_its_build_meanwhile_and_publishes_nothing_early(site, monkeypatch):
    assemble, rehearsed = interim.assemble, Event()
    monkeypatch.setattr(interim, "assemble", lambda *given: (assemble(*given), rehearsed.set()))
    monkeypatch.setattr(LongCrawl, "SECONDS", 0)
    (scratch := Path("scratch").absolute()).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    orbseek.build(store([text("a", "zebra")], "orbseek-data"))
    with running(site) as run:
        wait_for(rehearsed.is_set)
        site.gates["okapi"].set()
        wait_for(lambda: orbseek.status().stored == 3)
        assert generations.live_name(folder()) == "000001"
    assert (run.result().interim_builds, run.result().build.added) == (0, 3)
    assert not list(scratch.iterdir())


def test_the_very_first_run_is_searched_while_it_compiles(site):
    # Nothing counts as compiled, and the compiler never finishes.
    code = (
        "import time, orbcore.jit, orbseek.cli, orbseek.ops.interim.builder as builder\n"
        "orbcore.jit.is_cached = lambda *call, **options: False\n"
        "real, idle = builder.in_child, builder.partial(time.sleep, 600)\n"
        "builder.in_child = lambda call, **e: real(call if e else idle, **e)\n"
        "orbseek.cli.main()"
    )
    words = [sys.executable, "-c", code, "run", site.url()]
    with subprocess.Popen(words, stderr=subprocess.DEVNULL) as run:
        try:
            wait_for(folder().live.exists)
            children = [one for one in psutil.Process(run.pid).children() if is_child(one)]
        finally:
            run.kill()
    assert found(orbseek.open(), "zebra") == [site.url()]
    assert children
    wait_for(lambda: not any(map(is_child, children)))


def is_child(process):
    try:
        return in_child.__module__ in process.cmdline()
    except psutil.Error:
        return False


def test_the_prompt_follows_a_crawl_and_loses_nothing_when_it_is_left(site):
    command = [COMMAND, "run", site.url()]
    with Terminal(command, 100, 24) as terminal:
        terminal.press("", "search>", "Crawling: 1 page", timeout=150)
        terminal.press("animal", "1 hit in 1 page so far", timeout=150)
        site.gates["okapi"].set()
        terminal.press("", "2 hits in 2 pages so far", "Okapi", timeout=150)
        terminal.press("\x15\x03", "Indexed 2 pages. The same command resumes")
        terminal.press("\x03")
        assert (terminal.wait(), "Stopped with 1 URL queued" in terminal.output) == (0, True)
    assert (orbseek.status().partial, orbseek.status().runs[-1].outcome) == (True, "interrupted")

    with Terminal(command, 100, 24) as terminal:
        terminal.press("", "2 pages so far · Crawling", timeout=150)
        terminal.press("\x04", until=lambda: "The crawl goes on" in terminal.output)
        site.gates["gnu"].set()
        assert (terminal.wait(), "000001 is live: 3 added" in terminal.output) == (0, True)
