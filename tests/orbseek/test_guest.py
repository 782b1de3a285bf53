"""The library inside another program, and on machines that limit it."""

import gc
import json
import logging
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import lmdb
import pytest

import orbseek
from orbcore.interrupts import ReliableInterrupts
from orbcore.store.environment import explain
from tests.corpus import COMMAND, found, store, text
from tests.web import any_page, page

DATA = Path("orbseek-data")


@contextmanager
def crawling(serve):
    """A crawl in a thread, held at its second page."""
    asked, release = threading.Event(), threading.Event()

    def slow(hit):
        asked.set()
        release.wait(60)
        return page("Slow")

    site = serve({"/": page("Home", links=["/slow"]), "/slow": slow})
    with ThreadPoolExecutor(1) as thread:
        crawl = thread.submit(orbseek.crawl, site.url())
        try:
            assert asked.wait(60)
            yield site
        finally:
            release.set()
        assert crawl.result().stored == 2


def run(*words):
    return subprocess.run(list(map(str, words)), capture_output=True, text=True)


def require(*prefix):
    if not shutil.which(prefix[0]) or run(*prefix, "true").returncode:
        pytest.skip(f"{prefix[0]} does not work here")
    return prefix


def test_calls_work_from_many_threads_beside_a_crawl(serve, fast_crawls):
    orbseek.build(store([text("a", "zebra")], DATA))
    index = orbseek.open()

    def use(n):
        assert found(index, "zebra") == ["a"]
        assert orbseek.status().indexed == 1
        assert orbseek.why("a").indexed
        assert orbseek.export(f"{n}.jsonl") >= 1
        assert orbseek.backup(f"copy{n}").generation

    with crawling(serve), ThreadPoolExecutor(4) as threads:
        list(threads.map(use, range(8)))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_keeps_no_lock(serve, fast_crawls):
    context = multiprocessing.get_context("fork")
    done = context.Event()
    with crawling(serve):
        (child := context.Process(target=done.wait, args=[60])).start()
    try:
        assert orbseek.build().outcome == "published"
    finally:
        done.set()
        child.join()


def test_no_global_state_changes(serve, fast_crawls, monkeypatch):
    def state():
        levels = [logging.getLogger(name).level for name in ("", "aiohttp", "scrapy")]
        handlers = list(map(signal.getsignal, (signal.SIGINT, signal.SIGTERM)))
        collector = gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()
        return levels, handlers, collector, sys.getswitchinterval(), dict(os.environ), Path.cwd()

    before, collections = state(), []
    monkeypatch.setattr(gc, "collect", lambda *generation: collections.append(generation))
    with crawling(serve) as site:
        assert state() == before
    orbseek.build()
    index = orbseek.open()
    site.routes["/slow"] = any_page()
    orbseek.run()
    assert found(index, "page")  # from a new generation
    assert (state(), collections) == (before, [])


def test_an_interrupt_inside_a_finalizer_is_not_lost():
    class Finalized:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), ReliableInterrupts():
            Finalized()
            threading.Event().wait(30)
    finally:
        signal.signal(signal.SIGINT, before)


def test_a_read_only_folder_is_checked_exported_and_backed_up():
    orbseek.build(store([text("a", "zebra"), text("b", "okapi")], DATA))
    orbseek.remove("b")
    # Root gives up its exemption from permissions.
    plain = () if os.geteuid() else require("setpriv", "--bounding-set=-dac_override")
    run("chmod", "-R", "a-w", DATA)
    try:
        for words in ["check"], ["export"], ["backup", "copy"]:
            assert run(*plain, COMMAND, *words).returncode == 0
        assert "cannot be written to" in run(*plain, COMMAND, "build").stderr
    finally:
        run("chmod", "-R", "u+w", DATA)


def test_the_store_opens_under_a_limit_on_address_space():
    Path("rows.jsonl").write_text('{"_id": "a", "text": "zebra"}')
    done = run(*require("prlimit", f"--as={4 << 30}"), COMMAND, "import", "rows.jsonl")
    assert (done.returncode, orbseek.status().stored) == (0, 1)


def test_another_pid_namespace_reads_the_store_during_a_crawl(serve, fast_crawls):
    elsewhere = require("unshare", "--map-root-user", "--pid", "--fork")
    with crawling(serve):
        assert json.loads(run(*elsewhere, COMMAND, "status", "--json").stdout)["running"]
        assert run(*elsewhere, COMMAND, "backup", "copy").returncode == 0


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (lmdb.LockError("mdb_txn_begin: Resource temporarily unavailable"), "PID namespace"),
        (lmdb.MemoryError("Cannot allocate memory"), "ulimit -v"),
        (lmdb.MapFullError("MDB_MAP_FULL"), "ulimit -v"),
        (lmdb.ReadonlyError("Permission denied"), "permissions"),
        (lmdb.DiskError("No space left on device"), "disk"),
    ],
)
def test_only_a_full_disk_is_blamed_on_the_disk(error, cause):
    said = explain(error, Path())
    assert (cause in said, "disk" in said) == (True, cause == "disk")


@pytest.mark.parametrize("name", ["crawler.py", "searcher/__init__.py"])
def test_a_module_that_hides_ours_is_named(name):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("raise SystemExit('it ran')")
    done = run(sys.executable, "-c", "import orbseek; orbseek.build()")
    assert f"{Path(name).absolute()} hides".replace("/__init__.py", "") in done.stderr
