"""The seeds of one run, which of them takes a URL, and the record of each URL's fate."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from crawler.policies.scope import Refusal, Scope
from crawler.policies.traps import TRAP
from crawler.records import SHELL, NoPage
from crawler.urls import origin
from store.crawls import Ledger, Outcome, Seed, Visit, pack

MOST_EXAMPLES = 100
_MOST_FOLDERS = 1000


class Lap:
    """A seed while it is being crawled."""

    def __init__(self, seed: Seed) -> None:
        self.seed = seed
        self.number = seed.lap
        self.scope = Scope(seed)
        self.under_way = 0
        self.halted: NoPage | None = None  # why its own host gets no more requests
        self.error = ""  # what its review found
        self.notices: list[str] = []
        self.signs: Counter[str] = Counter()  # of its doubts
        self.outside: Counter[str] = Counter()  # refused URLs, by a folder that would hold them
        self._before, self._stored_before = self._fates(), seed.stored

    def has_room(self) -> bool:
        return self.seed.stored + self.under_way < self.seed.budget and not self.seed.tried_enough

    @property
    def stored_now(self) -> int:
        return max(self.seed.stored - self._stored_before, 0)

    def this_run(self) -> Counter[tuple[str, str]]:
        """URLs by outcome and reason."""
        return self._fates() - self._before

    def note_outside(self, url: str) -> None:
        folder = f"{origin(url)}/"
        if self.scope.folder.startswith(folder):
            folder = self.scope.folder
            while not url.startswith(folder):
                folder = folder[: folder.rindex("/", 0, -1) + 1]
        if len(self.outside) < _MOST_FOLDERS or folder in self.outside:
            self.outside[folder] += 1

    def count(self, visit: Visit, change: int) -> None:
        seed = self.seed
        reasons = seed.fates.setdefault(visit.outcome, {})
        reasons[visit.reason] = reasons.get(visit.reason, 0) + change
        if visit.outcome is Outcome.STORED:
            seed.stored += change

    def note_example(self, kind: str, url: str) -> None:
        examples = self.seed.examples.setdefault(kind, [])
        if len(examples) < MOST_EXAMPLES and url not in examples:
            examples.append(url)

    def _fates(self) -> Counter[tuple[str, str]]:
        fates = self.seed.fates
        return Counter({(o, reason): n for o in fates for reason, n in fates[o].items()})


class Laps:
    """Seeds share one seen set, so a page that is in several scopes is fetched once."""

    def __init__(self, ledger: Ledger, seeds: list[Seed]) -> None:
        self._ledger = ledger
        self._laps = {seed.lap: Lap(seed) for seed in seeds}
        self.changed = set(self)  # since the last commit
        self._by_origin: defaultdict[str, list[Lap]] = defaultdict(list)
        for lap in self:
            for site in lap.seed.origins:
                self._by_origin[site].append(lap)

    def __iter__(self) -> Iterator[Lap]:
        return iter(self._laps.values())

    def __contains__(self, number: int) -> bool:
        return number in self._laps

    def __getitem__(self, number: int) -> Lap:
        return self._laps[number]

    def seen(self, url: str) -> Visit | None:
        """The URL's record, if one of these laps has met it."""
        visit = self._ledger.visit(url)
        return visit if visit and visit.lap in self._laps else None

    def record(self, visit: Visit) -> None:
        """Write a URL's record, and keep its lap's counts true."""
        if before := self.seen(visit.url):
            self[before.lap].count(before, -1)
            self.changed.add(self[before.lap])
        self._ledger.put("urls", visit.url.encode(), pack(visit))
        if lap := self._laps.get(visit.lap):
            lap.count(visit, 1)
            self.changed.add(lap)
            if visit.outcome in (Outcome.FAILED, Outcome.GONE):
                lap.note_example(visit.outcome, visit.url)
            elif visit.reason in (TRAP, SHELL):
                lap.note_example(visit.reason, visit.url)

    def decide(self, visit: Visit, outcome: Outcome, reason: str = "", detail: str = "") -> None:
        visit.outcome, visit.reason, visit.detail = outcome, reason, detail
        self.record(visit)

    def taker(self, finder: Lap, visit: Visit) -> Lap | Refusal:
        """The lap that found the URL if it wants it, else any other that does, else why not."""
        url, depth, listing = visit.url, visit.depth, visit.listing
        refusal = finder.scope.refusal(url, depth, listing)
        if refusal is None:
            return finder
        for lap in self._by_origin.get(origin(url), ()):
            wanted = lap is not finder and not lap.scope.refusal(url, depth or 1, listing)
            if wanted and lap.has_room():
                return lap
        return refusal

    def extend(self, lap: Lap, site: str) -> None:
        """Carry a lap's scope over to another origin."""
        if site not in lap.seed.origins:
            lap.seed.origins.append(site)
            self._by_origin[site].append(lap)
