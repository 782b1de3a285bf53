"""How many pages the next interim build may take, so that all stay within a share of the time."""

from dataclasses import dataclass

SHARE = 0.1
# A crawl of this many pages a second waits for the processor, not the network, so builds slow it.
# It gets a smaller share, and a few seconds in which to finish with none.
FAST_RATE, FAST_SHARE, FAST_GRACE = 50, 0.01, 3
FIRST_PAGES, FIRST_BYTES = 50, 1_000_000  # the first build is made whatever the share
SECONDS_PER_PAGE = 0.002  # the most that is inferred from so few, as their time is mostly overhead
GROWTH = 1.2  # from one build to the next, or they would differ too little to be worth it
MAX_WAIT = 30  # seconds, after which any new page is worth a build


@dataclass
class Budget:
    share: float | None = None  # by default, as suits the crawl's rate
    builds: int = 0
    seconds: float = 0
    pages: int = 0  # of the last build, which may be an earlier run's
    _cost: float = 0  # its seconds
    _finished: float = 0

    def next_pages(self, stored: int, elapsed: float, rate: float) -> int:
        """0 if no build is due."""
        is_fast = self.share is None and rate >= FAST_RATE
        if not self.pages:
            return 0 if is_fast and elapsed < FAST_GRACE else min(stored, FIRST_PAGES)
        share = FAST_SHARE if is_fast else self.share or SHARE
        cost = self._cost or self.pages * SECONDS_PER_PAGE
        each = cost / self.pages
        if self.pages <= FIRST_PAGES:
            each = min(each, SECONDS_PER_PAGE)
        affordable = self.pages + int((share * elapsed - self.seconds - cost) / each)
        if affordable < stored:
            # Wait until all fit. If pages come too fast for that, few large builds get furthest.
            is_outrun = each * rate > share / 2
            return affordable if is_outrun and affordable >= 2 * self.pages else 0
        is_late = elapsed - self._finished >= MAX_WAIT
        return stored if stored > self.pages * (1 if is_late else GROWTH) else 0

    def spend(self, pages: int, started: float, finished: float) -> None:
        self.pages, self._cost, self._finished = pages, finished - started, finished
        self.builds += 1
        self.seconds += self._cost
