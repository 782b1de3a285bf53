"""A run on a thread of its own, so that the prompt can have the terminal meanwhile."""

from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from threading import Thread
from typing import TYPE_CHECKING

from orbcore.progress import LongCrawl, Step
from orbseek.terminal.progress import Log
from orbseek.wording import COMPILED, COMPILING, counted

if TYPE_CHECKING:
    from crawler.report import CrawlReport
    from orbseek.api.run import RunReport

TICK_SECONDS, GRACE_SECONDS = 0.05, 1.0


class BackgroundRun(Log):
    """`run` is called with the `progress` and `on_crawled` of `orbseek.run`. What it reports is
    kept until the main thread has the terminal to show it on."""

    def __init__(
        self,
        run: Callable[..., RunReport],
        show_progress: Callable[[Step | str], None],
        show_crawl: Callable[[CrawlReport], None],
    ) -> None:
        super().__init__()
        self._show_progress, self._show_crawl = show_progress, show_crawl
        self._held: SimpleQueue[str | CrawlReport] = SimpleQueue()
        self.step: Step | None = None
        self._status, self._is_long = "", LongCrawl()
        self.is_crawling, self.is_long = True, False
        self._must_stop = self._is_compiling = False
        self._outcome: Future[RunReport] = Future()
        self._thread = Thread(target=self._work, args=(run,), name="run", daemon=True)
        self._thread.start()

    @property
    def is_done(self) -> bool:
        return self._outcome.done()

    @property
    def status(self) -> str:
        """One line on how far it is, or how it ended."""
        if not self.is_done:
            return f"{self._status} · {COMPILING}" if self._is_compiling else self._status
        if error := self._outcome.exception():
            return f"The run failed: {error}"
        report = self._outcome.result()
        indexed = f"Indexed {counted(report.build.documents, 'page')}."
        if report.outcome == "interrupted":
            return f"{indexed} The same command resumes the crawl."
        return indexed if report.outcome == "published" else report.summary

    def stop(self) -> bool:
        """End the crawl early, as a first Ctrl-C does. False if it has ended or is stopping."""
        was_crawling, self.is_crawling = self.is_crawling, False
        if was_crawling:
            self._must_stop, self._status = True, "Stopping the crawl…"
        return was_crawling

    def interrupt(self) -> None:
        """Stop the crawl, or else give up: the run gets a moment to note that it was stopped."""
        if not self.stop():
            self._must_stop = True
            self._thread.join(GRACE_SECONDS)
            raise KeyboardInterrupt

    def follow(self, until: Callable[[], bool] = lambda: False) -> None:
        """Show what it reports, until it is done or `until` holds."""
        shown = None
        while True:
            try:
                is_over = self.is_done or until()
                self.show_held()
                if is_over:
                    return
                if (step := self.step) and step is not shown:
                    self._show_progress(shown := step)
                self._thread.join(TICK_SECONDS)
            except KeyboardInterrupt:
                self.interrupt()

    def show_held(self) -> None:
        while not self._held.empty():
            event = self._held.get()
            if isinstance(event, str):
                self._show_progress(event)
            else:
                self._show_crawl(event)

    def result(self) -> RunReport:
        self.follow()
        return self._outcome.result()

    def __call__(self, event: Step | str) -> None:
        if isinstance(event, str):
            if event in (COMPILING, COMPILED):  # the prompt must explain the wait while it lasts
                self._is_compiling = event == COMPILING
            self._held.put(event)
            return
        self.step = event
        self.is_long = self.is_long or self._is_long(event)
        if self._must_stop:
            self._must_stop = False
            raise KeyboardInterrupt  # signals reach only the main thread, so this stands in for one
        if self.is_crawling:
            super().__call__(event)

    def show(self, step: Step, figures: str) -> None:
        self._status = f"{step.task}: {figures}"

    def _crawled(self, report: CrawlReport) -> None:
        self.is_crawling = self._must_stop = False
        self.step, self._status = None, f"Indexing {counted(report.stored, 'page')}…"
        self._held.put(report)

    def _work(self, run: Callable[..., RunReport]) -> None:
        try:
            self._outcome.set_result(run(progress=self, on_crawled=self._crawled))
        except BaseException as error:
            self._outcome.set_exception(error)
        self.is_crawling = False
