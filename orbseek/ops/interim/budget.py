"""When the next interim build is due and how many pages it takes, so that all the builds together
stay within a share of the crawl's time."""

from dataclasses import dataclass

SHARE = 0.1
# A crawl of this many pages a second is limited by the processor, so builds slow it down. It gets
# a smaller share, and no build for its first few seconds, in which it may well finish.
FAST_RATE, FAST_SHARE, FAST_GRACE = 50, 0.01, 3
FIRST_PAGES, FIRST_BYTES = 50, 1_000_000  # the first build's limits. It ignores the share
SECONDS_PER_PAGE = 0.002  # assumed until a build is large enough to be timed
GROWTH = 1.2  # a build waits until there are this many times the pages of the last
MAX_WAIT = 30  # seconds, after which any new page is worth a build


@dataclass
class Budget:
    share: float | None = None  # by default SHARE or FAST_SHARE, as suits the crawl's rate
    builds: int = 0
    seconds: float = 0  # that they have taken
    pages: int = 0  # of the last build, which may be an earlier run's
    _last_seconds: float = 0
    _last_finished: float = 0

    def next_pages(self, stored: int, elapsed: float, rate: float) -> int:
        """How many pages to index now, or 0 if no build is due. The crawl has run for `elapsed`
        seconds, at `rate` pages a second."""
        is_fast = self.share is None and rate >= FAST_RATE
        if not self.pages:
            return 0 if is_fast and elapsed < FAST_GRACE else min(stored, FIRST_PAGES)
        share = FAST_SHARE if is_fast else self.share or SHARE
        last_seconds = self._last_seconds or self.pages * SECONDS_PER_PAGE
        per_page = last_seconds / self.pages
        if self.pages <= FIRST_PAGES:  # so small a build's time is mostly overhead
            per_page = min(per_page, SECONDS_PER_PAGE)
        spare_seconds = share * elapsed - self.seconds - last_seconds
        affordable = self.pages + int(spare_seconds / per_page)
        if affordable < stored:
            # Wait until all the pages fit. If they come too fast for that ever to happen, index a
            # part of them, and double it each time, as every build starts from nothing.
            never_fits = per_page * rate > share / 2
            return affordable if never_fits and affordable >= 2 * self.pages else 0
        is_late = elapsed - self._last_finished >= MAX_WAIT
        return stored if stored > self.pages * (1 if is_late else GROWTH) else 0

    def spend(self, pages: int, started: float, finished: float) -> None:
        self.pages, self._last_seconds, self._last_finished = pages, finished - started, finished
        self.builds += 1
        self.seconds += self._last_seconds
