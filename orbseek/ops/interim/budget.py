"""How many pages the next interim build may take, so that all stay within a share of the time."""

from dataclasses import dataclass

SHARE = 0.1
# A crawl of this many pages a second waits for the processor, not the network, so builds slow it.
FAST_RATE, FAST_SHARE = 50, 0.01
FIRST_PAGES = 50  # the first build is not waited for, so it must be small
SECONDS_PER_PAGE = 0.002  # assumed at most, as a small build's time is mostly overhead
GROWTH = 1.2  # from one build to the next, or they would differ too little to be worth it
MAX_WAIT = 30  # seconds, after which any new page is


@dataclass
class Budget:
    share: float | None = None  # by default, as suits the crawl's rate
    builds: int = 0
    seconds: float = 0
    pages: int = 0  # of the live interim index
    _cost: float = 0  # and the seconds that it took
    _finished: float = 0

    def next_pages(self, stored: int, elapsed: float, rate: float) -> int:
        """0 if no build is due."""
        if not self.pages:
            return min(stored, FIRST_PAGES)
        share = self.share or (FAST_SHARE if rate >= FAST_RATE else SHARE)
        cost = self._cost or self.pages * SECONDS_PER_PAGE
        spare = share * elapsed - self.seconds - cost
        affordable = self.pages + int(spare / min(cost / self.pages, SECONDS_PER_PAGE))
        if affordable < stored:  # then fewer and larger builds get further
            return affordable if affordable >= 2 * self.pages else 0
        is_late = elapsed - self._finished >= MAX_WAIT
        return stored if stored > self.pages * (1 if is_late else GROWTH) else 0

    def spend(self, pages: int, started: float, finished: float) -> None:
        self.pages, self._cost, self._finished = pages, finished - started, finished
        self.builds += 1
        self.seconds += self._cost
