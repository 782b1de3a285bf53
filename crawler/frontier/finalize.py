"""The end of a lap, when the whole picture is known: doubts are judged, duplicates and canonical
links are squared up, hosts that failed are told from pages that did, and what is stale expires."""

from collections import Counter, defaultdict

from crawler.frontier import quarantine
from crawler.frontier.passes import CrawlPass
from crawler.frontier.state import CrawlState
from crawler.records import DUPLICATE, LOGIN_REQUIRED, Page
from crawler.urls import origin
from orbcore.store.crawldb import (
    PASS_NUMBER,
    FetchRecord,
    Outcome,
    QuarantineRecord,
    UrlRecord,
    unpack_document,
    unpack_quarantined,
    unpack_url_record,
)
from orbcore.store.documents import Document

WHOLESALE = 0.4  # the share of a host's pages whose failure is the host's
AS_CANONICAL = 0.9  # the share of a page's text that its canonical page must have
DENIALS = ("HTTP 401", LOGIN_REQUIRED, "HTTP 403")

_DIAGNOSES = {
    quarantine.BLOCKED: "looks blocked: one page, such as a bot check or a maintenance notice, "
    "came in place of",
    quarantine.ONE_TARGET: "has moved or is down, or the login failed: a redirect came in place of",
    quarantine.ALL_GONE: "looks broken: 404 or 410 came in place of",
    **dict.fromkeys(DENIALS, "refuses this crawler, or the login failed: it denied"),
}


class Finalizer:
    def __init__(self, crawl_state: CrawlState, expire_after: int) -> None:
        self._crawl_state = crawl_state
        self._crawldb, self._passes, self._page_writer = (
            crawl_state.crawldb,
            crawl_state.passes,
            crawl_state.page_writer,
        )
        self._expire_after = expire_after

    def judge(self) -> bool:
        """Settle what has waited. True if that has queued more URLs."""
        turn = self._crawl_state.frontier.turn
        ended = self._ended()
        if waiting := [crawl_pass for crawl_pass in ended if crawl_pass.signs]:
            census = self._census()
            for crawl_pass in waiting:
                self._judge_doubts(crawl_pass, census[crawl_pass.number])
        if ended and self._crawl_state.frontier.turn == turn:
            self._square_duplicates({crawl_pass.number for crawl_pass in ended})
        return self._crawl_state.frontier.turn > turn

    def close(self) -> None:
        ended = {
            crawl_pass.seed.url: crawl_pass for crawl_pass in self._ended() if not crawl_pass.signs
        }
        if not ended:
            return
        census = self._census()
        spared = {
            url: self._diagnose(crawl_pass, census[crawl_pass.number])
            for url, crawl_pass in ended.items()
        }
        for copy in self._crawldb.copies():
            crawl_pass = ended.get(copy.seed)
            if crawl_pass and origin(copy.url) not in spared[copy.seed]:
                self._age(
                    crawl_pass,
                    copy,
                    seed_works=spared[copy.seed].isdisjoint(crawl_pass.seed.origins),
                )
        for crawl_pass in ended.values():
            crawl_pass.seed.reviewed = True
        self._drop_old_records()

    def _ended(self) -> list[CrawlPass]:
        return [
            crawl_pass
            for crawl_pass in self._passes
            if not crawl_pass.halted and not crawl_pass.seed.unfinished
        ]

    def _census(self) -> defaultdict[int, defaultdict[str, Counter[str]]]:
        """By lap and origin, the pages known from before, counted by failure; "" is none."""
        census: defaultdict[int, defaultdict[str, Counter[str]]]
        census = defaultdict(lambda: defaultdict(Counter))
        for copy in self._crawldb.copies():
            # A server may go on redirecting when all that lies behind it is broken.
            works = copy.outcome is Outcome.REDIRECTED and not copy.failure
            known = copy.first_pass != copy.crawl_pass and not (
                works or copy.outcome is Outcome.LISTED
            )
            if known and copy.crawl_pass in self._passes:
                census[copy.crawl_pass][origin(copy.url)][copy.failure] += 1
        return census

    def _judge_doubts(self, crawl_pass: CrawlPass, census: defaultdict[str, Counter[str]]) -> None:
        crawldb, prefix = self._crawldb, PASS_NUMBER.pack(crawl_pass.number)
        waiting = (unpack_quarantined(packed) for _, packed in crawldb.rows("doubts", prefix))
        alike = Counter((origin(doubt.copy.url), doubt.sign) for doubt in waiting)
        crawl_pass.signs.clear()
        for place, packed in crawldb.rows("doubts", prefix):
            crawldb.delete_row("doubts", place)
            doubt = unpack_quarantined(packed)
            site, visit = origin(doubt.copy.url), self._passes.seen(doubt.copy.url)
            if not visit or visit.outcome is Outcome.QUEUED:
                continue
            known = census[site]
            health = quarantine.Health(
                known.total(), known.total() - known[""] - known[quarantine.HELD]
            )
            if failure := quarantine.verdict(doubt.sign, alike[site, doubt.sign], health):
                self._reject(visit, doubt, failure)
            else:
                targets = doubt.document and unpack_document(doubt.document).targets
                page = Page(doubt.copy, doubt.document, doubt.body, targets)
                self._crawl_state.accept(visit, page, crawldb.copy(visit.url))

    def _reject(self, visit: UrlRecord, doubt: QuarantineRecord, failure: str) -> None:
        new = doubt.copy
        if old := self._crawldb.copy(visit.url):
            self._page_writer.stamp(visit, old, failure)
        title = doubt.document and unpack_document(doubt.document).title
        detail = (
            f"many URLs give the page {title.decode()!r}" if title else new.detail or new.reason
        )
        self._passes.decide(visit, Outcome.FAILED, failure, detail)
        gate = self._crawldb.copy(new.detail) if new.outcome is Outcome.REDIRECTED else None
        if (
            gate
            and gate.first_pass == visit.crawl_pass
            and (reached := self._passes.seen(gate.url))
        ):
            self._crawldb.discard(gate.url)
            self._passes.decide(
                reached, Outcome.SKIPPED, "a gate", "many stored pages redirect to it"
            )

    def _square_duplicates(self, ended: set[int]) -> None:
        for copy in self._crawldb.copies():
            confirmed = copy.crawl_pass in ended and not copy.failure
            if confirmed and copy.outcome is Outcome.STORED and copy.canonical:
                self._obey_canonical(copy)
        for copy in self._crawldb.copies():
            if copy.crawl_pass in ended and not copy.failure and copy.reason == DUPLICATE:
                self._find_original(copy)

    def _obey_canonical(self, copy: FetchRecord) -> None:
        """Sites name their home page, or a page that is gone. Only a true one is believed."""
        other = self._crawldb.copy(copy.canonical)
        if other and other.outcome is Outcome.STORED and other.crawl_pass in self._passes:
            page, canonical = self._crawldb.document(copy.url), self._crawldb.document(other.url)
            if page and canonical and _is_within(page, canonical):
                copy.leads += page.targets * copy.follow
                self._page_writer.demote(copy, other.url)

    def _find_original(self, copy: FetchRecord) -> None:
        """If the page that stood for a duplicate has changed or left, it is fetched again."""
        holder = self._page_writer.original(copy.fingerprint) or copy.canonical
        original = self._crawldb.copy(holder) if holder else None
        if original and original.outcome is Outcome.STORED:
            orphaned = original.seed == copy.seed and original.crawl_pass != copy.crawl_pass
            if not orphaned or self._passes[copy.crawl_pass].seed.queued:
                if original.url != copy.detail:
                    self._page_writer.demote(copy, original.url)
                return
            self._crawldb.discard(original.url)
        if (visit := self._passes.seen(copy.url)) and not visit.again:
            visit.again = True
            self._crawldb.discard(copy.url)
            self._crawl_state.frontier.add_again(visit)

    def _diagnose(self, crawl_pass: CrawlPass, census: dict[str, Counter[str]]) -> set[str]:
        """Tell of hosts and logins that have failed. Returns the origins whose pages all stay."""
        seed, spared, kept = crawl_pass.seed, set(), 0
        for site, known in census.items():
            total, failures = known.total(), +Counter({**known, "": 0})
            failed = failures.total()
            logged_out = site in self._crawl_state.logged_in and any(map(failures.get, DENIALS[:2]))
            if logged_out or failed == total or failed >= max(2, WHOLESALE * total):
                spared.add(site)
                reason = failures.most_common(1)[0][0]
                diagnosis = _DIAGNOSES.get(reason, "is failing: there was no good answer for")
                text = (
                    f"{site} {diagnosis} {failed:,} of the {total:,} known pages that were asked "
                    f"for ({reason}). All its pages stay as they were."
                )
                if site in seed.origins or seed.rules.scope != "web":
                    crawl_pass.error = crawl_pass.error or text
            else:
                kept += failed
        denied = sum(seed.fates.get(Outcome.FAILED, {}).get(reason, 0) for reason in DENIALS)
        if denied and self._crawl_state.logged_in.intersection(seed.origins):
            text = f"{seed.url}: the login failed for {denied:,} URLs. Check its credentials."
            if denied >= WHOLESALE * (denied + seed.stored):
                crawl_pass.error = crawl_pass.error or text
            else:
                crawl_pass.notices.append(text)
        if kept:
            crawl_pass.notices.append(
                f"{seed.url}: the last good copy is kept of pages that failed, {kept:,} in all. "
                f"Each leaves after {self._expire_after} such crawls in a row."
            )
        return spared | set(seed.origins if not seed.stored else ())

    def _age(self, crawl_pass: CrawlPass, copy: FetchRecord, seed_works: bool) -> None:
        if copy.crawl_pass == crawl_pass.number:
            why = copy.failure
        else:  # a crawl that was cut short might have reached it
            complete = (
                seed_works
                and not crawl_pass.seed.queued
                and copy.depth <= crawl_pass.seed.rules.max_depth
            )
            why = "no link led to it" if complete else ""
        if not why:
            return
        copy.misses += 1
        if copy.misses < self._expire_after:
            self._crawldb.put_fetch_record(copy)
            return
        self._page_writer.remove(copy.url)
        self._crawldb.put_redirect(copy.url, "")
        visit = self._crawldb.visit(copy.url) or UrlRecord(copy.url, 0, copy.depth, "")
        visit.crawl_pass = crawl_pass.number
        self._passes.decide(visit, Outcome.SKIPPED, "expired", f"in {copy.misses} crawls: {why}")

    def _drop_old_records(self) -> None:
        """Forget the URLs that no seed's latest lap met, so that the store does not only grow."""
        crawldb = self._crawldb
        latest = {
            seed.url: seed.crawl_pass
            for seed in (*crawldb.seeds(), *(crawl_pass.seed for crawl_pass in self._passes))
        }
        current = set(latest.values())
        cut_short = any(
            crawl_pass.error or crawl_pass.halted or crawl_pass.seed.queued
            for crawl_pass in self._passes
        )
        if cut_short or max(current) == len(current):  # or no lap has replaced another yet
            return
        for place, packed in crawldb.rows("urls"):
            visit = unpack_url_record(packed)
            if visit.crawl_pass not in current and not crawldb.get("copies", visit.url.encode()):
                crawldb.delete_row("urls", place)
                if visit.outcome is Outcome.REDIRECTED:
                    crawldb.put_redirect(visit.url, "")


def _is_within(page: Document, canonical: Document) -> bool:
    blocks = set(canonical.text.splitlines())
    shared = sum(len(block) + 1 for block in page.text.splitlines() if block in blocks)
    return page.title == canonical.title and shared >= AS_CANONICAL * len(page.text)
