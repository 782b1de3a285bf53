"""The seeds of one run, and which of them takes a URL."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from crawler.records import NoPage
from crawler.scope import Refusal, Scope
from crawler.urls import origin
from store.crawls import Seed

_MOST_FOLDERS = 1000


class Lap:
    """A seed while it is being crawled."""

    def __init__(self, seed: Seed) -> None:
        self.seed = seed
        self.scope = Scope(seed)
        self.stored_before = seed.stored
        self.under_way = 0
        self.halted: NoPage | None = None  # why a host of its gets no more requests
        self.outside: Counter[str] = Counter()  # refused URLs, by a folder that would hold them

    def has_room(self) -> bool:
        return self.seed.stored + self.under_way < self.seed.budget

    def note_outside(self, url: str) -> None:
        folder = f"{origin(url)}/"
        if self.scope.folder.startswith(folder):
            folder = self.scope.folder
            while not url.startswith(folder):
                folder = folder[: folder.rindex("/", 0, -1) + 1]
        if len(self.outside) < _MOST_FOLDERS or folder in self.outside:
            self.outside[folder] += 1


class Laps:
    """Seeds share one seen set, so a page that is in several scopes is fetched once."""

    def __init__(self, seeds: list[Seed]) -> None:
        self._laps = {seed.lap: Lap(seed) for seed in seeds}
        self._by_origin: defaultdict[str, list[Lap]] = defaultdict(list)
        for lap in self:
            for site in lap.seed.origins:
                self._by_origin[site].append(lap)

    def __iter__(self) -> Iterator[Lap]:
        return iter(self._laps.values())

    def __contains__(self, number: int) -> bool:
        return number in self._laps

    def taker(self, finder: Lap, url: str, depth: int) -> Lap | Refusal:
        """The lap that found the URL if it wants it, else any other that does, else why not."""
        refusal = finder.scope.refusal(url, depth)
        if refusal is None:
            return finder
        for lap in self._by_origin.get(origin(url), ()):
            if lap is not finder and lap.has_room() and not lap.scope.refusal(url, depth or 1):
                return lap
        return refusal

    def extend(self, lap: Lap, site: str) -> None:
        """Carry a lap's scope over to another origin."""
        if site not in lap.seed.origins:
            lap.seed.origins.append(site)
            self._by_origin[site].append(lap)
