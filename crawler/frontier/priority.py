"""Estimates which queued URLs matter most, by how many fetched pages link to them."""

from collections import Counter

MAX_URLS = 100_000
# Counting is slow on pages with long menus, and a sample soon tells as much.
FIRST_LINKS, THEN_ONE_PAGE_IN = 300_000, 10


class InLinks:
    """It is only in memory, so a resumed crawl counts afresh."""

    def __init__(self) -> None:
        self._counts: Counter[bytes] = Counter()
        self._pages = self._links = 0

    def __getitem__(self, url: str) -> int:
        return self._counts.get(url.encode(), 0)

    def add_page(self, links: list[bytes]) -> None:
        self._pages += 1
        self._links += len(links)
        if self._links <= FIRST_LINKS or self._pages % THEN_ONE_PAGE_IN == 0:
            self._counts.update(set(links))
            if len(self._counts) > MAX_URLS:
                self._counts = Counter(dict(self._counts.most_common(MAX_URLS // 2)))

    def add_redirect(self, url: str, target: str) -> None:
        self._counts[target.encode()] += self[url]
