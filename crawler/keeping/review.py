"""The end of a lap, when the whole picture is known: doubts are judged, duplicates and canonical
links are squared up, hosts that failed are told from pages that did, and what is stale expires."""

from collections import Counter, defaultdict

from crawler.keeping import doubts
from crawler.keeping.keeper import Keeper
from crawler.keeping.laps import Lap
from crawler.records import DUPLICATE, LOGIN_REQUIRED, Page
from crawler.urls import origin
from store.crawls import (
    LAP,
    Copy,
    Doubt,
    Outcome,
    Visit,
    unpack_document,
    unpack_doubt,
    unpack_visit,
)
from store.documents import Document

WHOLESALE = 0.4  # the share of a host's pages whose failure is the host's
AS_CANONICAL = 0.9  # the share of a page's text that its canonical page must have
DENIALS = ("HTTP 401", LOGIN_REQUIRED, "HTTP 403")

_DIAGNOSES = {
    doubts.BLOCKED: "looks blocked: one same page, such as a bot check or a maintenance notice, "
    "came in place of",
    doubts.ONE_TARGET: "has moved or is down, or the login failed: one redirect came in place of",
    doubts.ALL_GONE: "looks broken: 404 or 410 came in place of",
    **dict.fromkeys(DENIALS, "refuses this crawler, or the login failed: it denied"),
}


class Review:
    def __init__(self, keeper: Keeper, expire_after: int) -> None:
        self._keeper = keeper
        self._ledger, self._laps, self._shelf = keeper.ledger, keeper.laps, keeper.shelf
        self._expire_after = expire_after

    def judge(self) -> bool:
        """Settle what has waited. True if that has queued more URLs."""
        turn = self._keeper.frontier.turn
        ended = self._ended()
        if waiting := [lap for lap in ended if lap.signs]:
            census = self._census()
            for lap in waiting:
                self._judge_doubts(lap, census[lap.number])
        if ended and self._keeper.frontier.turn == turn:
            self._square_duplicates({lap.number for lap in ended})
        return self._keeper.frontier.turn > turn

    def close(self) -> None:
        ended = {lap.seed.url: lap for lap in self._ended() if not lap.signs}
        if not ended:
            return
        census = self._census()
        spared = {url: self._diagnose(lap, census[lap.number]) for url, lap in ended.items()}
        for copy in self._ledger.copies():
            lap = ended.get(copy.seed)
            if lap and origin(copy.url) not in spared[copy.seed]:
                self._age(lap, copy, seed_works=spared[copy.seed].isdisjoint(lap.seed.origins))
        for lap in ended.values():
            lap.seed.reviewed = True
        self._drop_old_records()

    def _ended(self) -> list[Lap]:
        return [lap for lap in self._laps if not lap.halted and not lap.seed.unfinished]

    def _census(self) -> defaultdict[int, defaultdict[str, Counter[str]]]:
        """By lap and origin, the pages known from before, counted by failure; "" is none."""
        census: defaultdict[int, defaultdict[str, Counter[str]]]
        census = defaultdict(lambda: defaultdict(Counter))
        for copy in self._ledger.copies():
            # A server may go on redirecting when all that lies behind it is broken.
            works = copy.outcome is Outcome.REDIRECTED and not copy.failure
            known = copy.first_lap != copy.lap and not (works or copy.outcome is Outcome.LISTED)
            if known and copy.lap in self._laps:
                census[copy.lap][origin(copy.url)][copy.failure] += 1
        return census

    def _judge_doubts(self, lap: Lap, census: defaultdict[str, Counter[str]]) -> None:
        ledger, prefix = self._ledger, LAP.pack(lap.number)
        waiting = (unpack_doubt(packed) for _, packed in ledger.rows("doubts", prefix))
        alike = Counter((origin(doubt.copy.url), doubt.sign) for doubt in waiting)
        lap.signs.clear()
        for place, packed in ledger.rows("doubts", prefix):
            ledger.delete_row("doubts", place)
            doubt = unpack_doubt(packed)
            site, visit = origin(doubt.copy.url), self._laps.seen(doubt.copy.url)
            if not visit or visit.outcome is Outcome.QUEUED:
                continue
            known = census[site]
            health = doubts.Health(known.total(), known.total() - known[""] - known[doubts.HELD])
            if failure := doubts.verdict(doubt.sign, alike[site, doubt.sign], health):
                self._reject(visit, doubt, failure)
            else:
                targets = doubt.document and unpack_document(doubt.document).targets
                page = Page(doubt.copy, doubt.document, doubt.body, targets)
                self._keeper.accept(visit, page, ledger.copy(visit.url))

    def _reject(self, visit: Visit, doubt: Doubt, failure: str) -> None:
        new = doubt.copy
        if old := self._ledger.copy(visit.url):
            self._shelf.stamp(visit, old, failure)
        title = doubt.document and unpack_document(doubt.document).title
        detail = (
            f"many URLs give the page {title.decode()!r}" if title else new.detail or new.reason
        )
        self._laps.decide(visit, Outcome.FAILED, failure, detail)
        gate = self._ledger.copy(new.detail) if new.outcome is Outcome.REDIRECTED else None
        if gate and gate.first_lap == visit.lap and (reached := self._laps.seen(gate.url)):
            self._ledger.discard(gate.url)
            self._laps.decide(
                reached, Outcome.SKIPPED, "a gate", "many stored pages redirect to it"
            )

    def _square_duplicates(self, ended: set[int]) -> None:
        for copy in self._ledger.copies():
            confirmed = copy.lap in ended and not copy.failure
            if confirmed and copy.outcome is Outcome.STORED and copy.canonical:
                self._obey_canonical(copy)
        for copy in self._ledger.copies():
            if copy.lap in ended and not copy.failure and copy.reason == DUPLICATE:
                self._find_original(copy)

    def _obey_canonical(self, copy: Copy) -> None:
        """Sites name their home page, or a page that is gone. Only a true one is believed."""
        other = self._ledger.copy(copy.canonical)
        if other and other.outcome is Outcome.STORED and other.lap in self._laps:
            page, canonical = self._ledger.document(copy.url), self._ledger.document(other.url)
            if page and canonical and _is_within(page, canonical):
                copy.leads += page.targets * copy.follow
                self._shelf.demote(copy, other.url)

    def _find_original(self, copy: Copy) -> None:
        """If the page that stood for a duplicate has changed or left, it is fetched again."""
        holder = self._shelf.original(copy.fingerprint) or copy.canonical
        original = self._ledger.copy(holder) if holder else None
        if original and original.outcome is Outcome.STORED:
            orphaned = original.seed == copy.seed and original.lap != copy.lap
            if not orphaned or self._laps[copy.lap].seed.queued:
                if original.url != copy.detail:
                    self._shelf.demote(copy, original.url)
                return
            self._ledger.discard(original.url)
        if (visit := self._laps.seen(copy.url)) and not visit.again:
            visit.again = True
            self._ledger.discard(copy.url)
            self._keeper.frontier.add_again(visit)

    def _diagnose(self, lap: Lap, census: dict[str, Counter[str]]) -> set[str]:
        """Tell of hosts and logins that have failed. Returns the origins whose pages all stay."""
        seed, spared, kept = lap.seed, set(), 0
        for site, known in census.items():
            total, failures = known.total(), +Counter({**known, "": 0})
            failed = failures.total()
            logged_out = site in self._keeper.logged_in and any(map(failures.get, DENIALS[:2]))
            if logged_out or failed == total or failed >= max(2, WHOLESALE * total):
                spared.add(site)
                reason = failures.most_common(1)[0][0]
                diagnosis = _DIAGNOSES.get(reason, "is failing: there was no good answer for")
                text = (
                    f"{site} {diagnosis} {failed:,} of the {total:,} known pages that were asked "
                    f"for ({reason}). All its pages stay as they were."
                )
                if site in seed.origins or seed.rules.scope != "web":
                    lap.error = lap.error or text
            else:
                kept += failed
        denied = sum(seed.fates.get(Outcome.FAILED, {}).get(reason, 0) for reason in DENIALS)
        if denied and self._keeper.logged_in.intersection(seed.origins):
            text = f"{seed.url}: the login failed for {denied:,} URLs. Check its credentials."
            if denied >= WHOLESALE * (denied + seed.stored):
                lap.error = lap.error or text
            else:
                lap.notices.append(text)
        if kept:
            lap.notices.append(
                f"{seed.url}: the last good copy is kept of pages that failed, {kept:,} in all. "
                f"Each leaves after {self._expire_after} such crawls in a row."
            )
        return spared | set(seed.origins if not seed.stored else ())

    def _age(self, lap: Lap, copy: Copy, seed_works: bool) -> None:
        if copy.lap == lap.number:
            why = copy.failure
        else:  # a crawl that was cut short might have reached it
            complete = seed_works and not lap.seed.queued and copy.depth <= lap.seed.rules.max_depth
            why = "no link led to it" if complete else ""
        if not why:
            return
        copy.misses += 1
        if copy.misses < self._expire_after:
            self._ledger.put_copy(copy)
            return
        self._shelf.remove(copy.url)
        self._ledger.put_redirect(copy.url, "")
        visit = self._ledger.visit(copy.url) or Visit(copy.url, 0, copy.depth, "")
        visit.lap = lap.number
        self._laps.decide(visit, Outcome.SKIPPED, "expired", f"in {copy.misses} crawls: {why}")

    def _drop_old_records(self) -> None:
        """Forget the URLs that no seed's latest lap met, so that the store does not only grow."""
        ledger = self._ledger
        latest = {
            seed.url: seed.lap for seed in (*ledger.seeds(), *(lap.seed for lap in self._laps))
        }
        current = set(latest.values())
        cut_short = any(lap.error or lap.halted or lap.seed.queued for lap in self._laps)
        if cut_short or max(current) == len(current):  # or no lap has replaced another yet
            return
        for place, packed in ledger.rows("urls"):
            visit = unpack_visit(packed)
            if visit.lap not in current and not ledger.get("copies", visit.url.encode()):
                ledger.delete_row("urls", place)
                if visit.outcome is Outcome.REDIRECTED:
                    ledger.put_redirect(visit.url, "")


def _is_within(page: Document, canonical: Document) -> bool:
    blocks = set(canonical.text.splitlines())
    shared = sum(len(block) + 1 for block in page.text.splitlines() if block in blocks)
    return page.title == canonical.title and shared >= AS_CANONICAL * len(page.text)
