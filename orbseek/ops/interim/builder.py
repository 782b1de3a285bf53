"""A thread that works beside a crawl. It loads the build's compiled loops, so that the final build
finds them ready. On a folder's first crawl, it then makes the interim builds.

The first run after an install has to compile those loops. A child process does that, while a second
one runs them interpreted on a few pages, so that there is something to search. Both are processes
because such work holds the GIL, and on a thread it would stall the crawl."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from queue import SimpleQueue
from subprocess import Popen
from tempfile import TemporaryDirectory
from threading import Event, Thread

from orbcore.child import in_child
from orbcore.errors import OrbseekError
from orbcore.progress import LongCrawl, Progress, Step
from orbcore.store import generations
from orbcore.store.generations import Generation
from orbcore.store.pages import PageStore
from orbseek.config import Config
from orbseek.ops.interim.budget import FIRST_BYTES, FIRST_PAGES, Budget
from orbseek.wording import COMPILED, COMPILING

TICK_SECONDS = 0.1
INTERPRETED_BYTES = 40_000  # of documents, which take about a second


class _Abandoned(Exception):
    """Ends the thread's work early, as the crawl is over or was cancelled."""


class Builder:
    """A `Progress` callback for the crawl, which passes its events on."""

    def __init__(self, config: Config, progress: Progress, share: float | None) -> None:
        # One worker, as the other cores are the crawl's.
        self._config = replace(config, index=replace(config.index, workers=1))
        self._folder, self._progress = config.folder, progress
        self._is_first = share != 0 and generations.awaits_first(config.folder)
        self.budget = Budget(share)
        self._started, self._is_long = time.monotonic(), LongCrawl()
        self._thread = Thread(target=self._work, name="interim builds", daemon=True)
        self._crawled, self._cancelled = Event(), Event()
        self._notices: SimpleQueue[str] = SimpleQueue()  # for the caller's thread to pass on

    def __call__(self, event: Step | str) -> None:
        if not self._thread.ident and self._is_long(event):
            self._thread.start()
        self._pass_on_notices()
        self._progress(event)

    @contextmanager
    def beside_crawl(self) -> Iterator[None]:
        """The block crawls. When it ends, this waits until the loops are loaded."""
        try:
            yield
            self._crawled.set()
            if self._is_first and not self._thread.ident:
                self._thread.start()  # a small site should not wait for the compiler either
            while self._thread.is_alive():
                self._thread.join(TICK_SECONDS)
                self._pass_on_notices()
        finally:
            self._crawled.set()
            self._cancelled.set()
            if self._thread.ident:
                self._thread.join()

    def _pass_on_notices(self) -> None:
        while not self._notices.empty():
            self._progress(self._notices.get())

    def _work(self) -> None:
        # A failure here must not stop the crawl. If it lasts, the final build meets and reports it.
        with suppress(Exception):
            stored_at_start = self._stored()
            self._load_loops()
            if self._is_first:
                self._build_as_pages_grow(stored_at_start)

    def _load_loops(self) -> None:
        from orbcore.jit import is_cached
        from orbseek.ops.interim.build import build_interim, rehearse

        with TemporaryDirectory(prefix="orbseek-") as scratch, ExitStack() as children:
            rehearsal = partial(rehearse, self._config, scratch)
            if is_cached(rehearsal, starts_threads=True):
                return
            compiler = children.enter_context(in_child(rehearsal))
            self._notices.put(COMPILING)
            if self._is_first and not generations.live_name(self._folder):
                self._wait_until(lambda: self._crawled.is_set() or self._stored() > 0)
                build = partial(build_interim, self._config, FIRST_PAGES, INTERPRETED_BYTES)
                with in_child(build, NUMBA_DISABLE_JIT="1") as interpreter:
                    self._wait_until(lambda: _has_ended(compiler) or _has_ended(interpreter))
                self._announce()
            self._wait_until(lambda: _has_ended(compiler))
            rehearsal()
            self._notices.put(COMPILED)

    def _build_as_pages_grow(self, stored_at_start: int) -> None:
        from orbseek.ops.interim.build import build_interim

        budget = self.budget
        build = partial(build_interim, self._config, progress=self._abandon_if_crawled)
        if generations.live_name(self._folder):  # the next index must not have fewer pages
            with suppress(OrbseekError):
                budget.pages = Generation.live(self._folder).documents
        while not self._crawled.is_set():
            stored, started = self._stored(), self._elapsed()
            rate = (stored - stored_at_start) / started
            if pages := budget.next_pages(stored, started, rate):
                with suppress(OrbseekError):  # for one, the scope may leave out every page so far
                    if generations.live_name(self._folder):
                        build(pages if pages < stored else None)
                    else:
                        pages = build(pages, FIRST_BYTES).documents
                        self._announce()
                budget.spend(pages, started, self._elapsed())
            self._crawled.wait(TICK_SECONDS)

    def _announce(self) -> None:
        if generations.live_name(self._folder):
            command = self._folder.command("search")
            self._notices.put(f"The first pages can be searched already: {command}")

    def _abandon_if_crawled(self, event: Step | str) -> None:
        if self._crawled.is_set():
            raise _Abandoned

    def _wait_until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            if self._cancelled.wait(TICK_SECONDS):
                raise _Abandoned

    def _stored(self) -> int:
        with PageStore(self._folder) as store:
            return store.count("documents")

    def _elapsed(self) -> float:
        return time.monotonic() - self._started


def _has_ended(process: Popen[bytes]) -> bool:
    return process.poll() is not None
