"""Crawls with real workers, and real signals."""

import asyncio
import fcntl
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from crawler.extract import forkserver
from crawler.extract.response import read
from crawler.extract.workers import Workers
from crawler.records import Download, Reading
from orbcore.errors import CrawlError
from orbcore.progress import Step
from tests.web import Reply, any_page, page

PAGES = 120

# It has no __main__ guard, on purpose.
SCRIPT = """
import sys
from crawler.crawl import crawl
from crawler.settings import CrawlSettings
from orbcore.store.crawl_records import SeedOptions
from orbcore.store.folder import DataFolder

folder = DataFolder(sys.argv[1])
with folder.writing():
    report = crawl(folder, sys.argv[2:], CrawlSettings(workers=2), SeedOptions(), lambda e: None)
print(report.stored, report.interrupted)
"""


@pytest.fixture
def stalling(serve):
    """A site whose second half hangs until `open` is set."""

    def answer(hit):
        number = int(hit.path[1:] or 0)
        stall = number >= PAGES // 2 and not site.open.is_set()
        return Reply(page(hit.path, links=map(str, range(1, PAGES))), delay=60 * stall)

    site = serve({"*": answer, "/robots.txt": Reply(status=404), "/sitemap.xml": Reply(status=404)})
    site.open = threading.Event()
    return site


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture
def child(real_data, stalling, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(SCRIPT)
    command = [sys.executable, script, real_data.folder.path, stalling.url()]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, text=True, start_new_session=True) as process:
        yield process
        process.kill()


def test_kill_9_loses_nothing_committed_and_leaves_no_process(real_data, stalling, child):
    wait_until(lambda: stalling.hits and real_data.status().stored == PAGES // 2)
    family = psutil.Process(child.pid).children(recursive=True)
    assert len(family) >= 2
    assert not [c for p in (psutil.Process(child.pid), *family) for c in listeners(p)]
    committed = real_data.stored(stalling)
    child.kill()
    wait_until(lambda: not any(map(alive, family)))

    stalling.open.set()
    assert real_data.crawl(stalling.url()).stored == PAGES // 2
    assert len(real_data.stored(stalling)) == PAGES
    assert {Counter(stalling.paths)[path] for path in committed} == {1}


def listeners(process):
    return [c for c in process.net_connections() if c.status == psutil.CONN_LISTEN]


def test_ctrl_c_stops_the_whole_group_quietly(real_data, stalling, child):
    wait_until(lambda: f"/{PAGES // 2 + 5}" in stalling.paths)
    os.killpg(child.pid, signal.SIGINT)
    assert child.communicate(timeout=20) == (f"{PAGES // 2} True\n", "")
    assert (real_data.status().stored, real_data.status().queued) == (PAGES // 2, PAGES // 2)


@pytest.fixture
def mute(stalling):
    """However late the signal comes, no page can have been stored."""
    stalling.routes["/robots.txt"] = Reply(status=404, delay=120)


def test_ctrl_c_while_the_workers_start_is_quiet_too(mute, child):
    wait_until(lambda: psutil.Process(child.pid).children())
    os.killpg(child.pid, signal.SIGINT)
    assert child.communicate(timeout=20) == ("0 True\n", "")


def test_it_runs_twice_inside_an_event_loop(real_data, stalling):
    def interrupt(event):
        if isinstance(event, Step) and event.done:
            raise KeyboardInterrupt

    async def notebook():
        first = real_data.crawl(stalling.url(), progress=interrupt, workers=1)
        stalling.open.set()
        return first, real_data.crawl(workers=1)

    first, second = asyncio.run(notebook())
    assert (first.interrupted, first.seeds[0].outcome) == (True, "interrupted")
    assert (second.interrupted, first.stored + second.stored) == (False, PAGES)


def test_a_page_that_hangs_the_parser_costs_only_itself(real_data, serve, monkeypatch):
    monkeypatch.setattr("crawler.extract.workers.PAGE_CPU_SECONDS", 0.2)
    site = serve({"*": any_page(["a", "b", "nested", "c"]), "/nested": "<div>" * 500_000})
    assert real_data.crawl(site.url(), workers=1).skipped == {"unreadable": 1}
    assert real_data.stored(site) == {"/", "/a", "/b", "/c"}


def test_the_very_first_run_reads_pages_while_its_loops_wait_to_compile(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "empty"))
    download = Download("http://a.test/", {}, page("Home", links="ab").encode())
    before = {*psutil.Process().children(recursive=True)}
    with Path(forkserver.__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # as another crawl's compiler would hold it
        with closing(Workers(1, Reading())) as workers:
            assert workers.submit([download]).result() == [read(download, Reading())]
            family = {*psutil.Process().children(recursive=True)} - before
        (compiler,) = filter(alive, family)
        compiler.kill()
    assert not list(tmp_path.rglob("*.nbc"))


def test_workers_that_cannot_start_blame_no_page(real_data, serve, monkeypatch):
    site = serve({"/": page("Home")})
    with monkeypatch.context() as patched:
        patched.setattr(sys, "executable", shutil.which("false"))
        with pytest.raises(CrawlError, match="cannot start"):
            real_data.crawl(site.url())
    before = psutil.Process().children(recursive=True)
    assert real_data.crawl(site.url()).stored == 1
    assert set(psutil.Process().children(recursive=True)) <= set(before)


@pytest.mark.parametrize(
    ("module", "heavy"),
    [("settings", "scrapy numpy selectolax lmdb"), ("prune", "scrapy numpy selectolax")],
)
def test_light_modules_stay_light(module, heavy):
    code = f"import sys, crawler.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not set(heavy.split()) & set(loaded)
