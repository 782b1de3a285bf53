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
        sequence = self._crawl_state.frontier.sequence
        ended = self._ended()
        if waiting := [crawl_pass for crawl_pass in ended if crawl_pass.signatures]:
            census = self._census()
            for crawl_pass in waiting:
                self._judge_doubts(crawl_pass, census[crawl_pass.number])
        if ended and self._crawl_state.frontier.sequence == sequence:
            self._square_duplicates({crawl_pass.number for crawl_pass in ended})
        return self._crawl_state.frontier.sequence > sequence

    def close(self) -> None:
        ended = {
            crawl_pass.seed.url: crawl_pass
            for crawl_pass in self._ended()
            if not crawl_pass.signatures
        }
        if not ended:
            return
        census = self._census()
        spared = {
            url: self._diagnose(crawl_pass, census[crawl_pass.number])
            for url, crawl_pass in ended.items()
        }
        for fetched in self._crawldb.fetch_records():
            crawl_pass = ended.get(fetched.seed)
            if crawl_pass and origin(fetched.url) not in spared[fetched.seed]:
                self._age(
                    crawl_pass,
                    fetched,
                    seed_works=spared[fetched.seed].isdisjoint(crawl_pass.seed.origins),
                )
        for crawl_pass in ended.values():
            crawl_pass.seed.finalized = True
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
        for fetched in self._crawldb.fetch_records():
            # A server may go on redirecting when all that lies behind it is broken.
            works = fetched.outcome is Outcome.REDIRECTED and not fetched.failure
            known = fetched.first_pass != fetched.crawl_pass and not (
                works or fetched.outcome is Outcome.LISTED
            )
            if known and fetched.crawl_pass in self._passes:
                census[fetched.crawl_pass][origin(fetched.url)][fetched.failure] += 1
        return census

    def _judge_doubts(self, crawl_pass: CrawlPass, census: defaultdict[str, Counter[str]]) -> None:
        crawldb, prefix = self._crawldb, PASS_NUMBER.pack(crawl_pass.number)
        waiting = (unpack_quarantined(packed) for _, packed in crawldb.rows("doubts", prefix))
        alike = Counter((origin(held.fetched.url), held.signature) for held in waiting)
        crawl_pass.signatures.clear()
        for place, packed in crawldb.rows("doubts", prefix):
            crawldb.delete_row("doubts", place)
            held = unpack_quarantined(packed)
            site, record = origin(held.fetched.url), self._passes.seen(held.fetched.url)
            if not record or record.outcome is Outcome.QUEUED:
                continue
            known = census[site]
            health = quarantine.Health(
                known.total(), known.total() - known[""] - known[quarantine.HELD]
            )
            if failure := quarantine.verdict(held.signature, alike[site, held.signature], health):
                self._reject(record, held, failure)
            else:
                targets = held.document and unpack_document(held.document).targets
                page = Page(held.fetched, held.document, held.body, targets)
                self._crawl_state.accept(record, page, crawldb.fetch_record(record.url))

    def _reject(self, record: UrlRecord, held: QuarantineRecord, failure: str) -> None:
        new = held.fetched
        if old := self._crawldb.fetch_record(record.url):
            self._page_writer.stamp(record, old, failure)
        title = held.document and unpack_document(held.document).title
        detail = (
            f"many URLs give the page {title.decode()!r}" if title else new.detail or new.reason
        )
        self._passes.decide(record, Outcome.FAILED, failure, detail)
        gate = self._crawldb.fetch_record(new.detail) if new.outcome is Outcome.REDIRECTED else None
        if (
            gate
            and gate.first_pass == record.crawl_pass
            and (reached := self._passes.seen(gate.url))
        ):
            self._crawldb.discard(gate.url)
            self._passes.decide(
                reached, Outcome.SKIPPED, "a gate", "many stored pages redirect to it"
            )

    def _square_duplicates(self, ended: set[int]) -> None:
        for fetched in self._crawldb.fetch_records():
            confirmed = fetched.crawl_pass in ended and not fetched.failure
            if confirmed and fetched.outcome is Outcome.STORED and fetched.canonical:
                self._obey_canonical(fetched)
        for fetched in self._crawldb.fetch_records():
            if fetched.crawl_pass in ended and not fetched.failure and fetched.reason == DUPLICATE:
                self._find_original(fetched)

    def _obey_canonical(self, fetched: FetchRecord) -> None:
        """Sites name their home page, or a page that is gone. Only a true one is believed."""
        other = self._crawldb.fetch_record(fetched.canonical)
        if other and other.outcome is Outcome.STORED and other.crawl_pass in self._passes:
            page, canonical = self._crawldb.document(fetched.url), self._crawldb.document(other.url)
            if page and canonical and _is_within(page, canonical):
                fetched.leads += page.targets * fetched.follow
                self._page_writer.demote(fetched, other.url)

    def _find_original(self, fetched: FetchRecord) -> None:
        """If the page that stood for a duplicate has changed or left, it is fetched again."""
        holder = self._page_writer.original(fetched.fingerprint) or fetched.canonical
        original = self._crawldb.fetch_record(holder) if holder else None
        if original and original.outcome is Outcome.STORED:
            orphaned = original.seed == fetched.seed and original.crawl_pass != fetched.crawl_pass
            if not orphaned or self._passes[fetched.crawl_pass].seed.queued:
                if original.url != fetched.detail:
                    self._page_writer.demote(fetched, original.url)
                return
            self._crawldb.discard(original.url)
        if (record := self._passes.seen(fetched.url)) and not record.again:
            record.again = True
            self._crawldb.discard(fetched.url)
            self._crawl_state.frontier.add_again(record)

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
        denied = sum(seed.outcomes.get(Outcome.FAILED, {}).get(reason, 0) for reason in DENIALS)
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

    def _age(self, crawl_pass: CrawlPass, fetched: FetchRecord, seed_works: bool) -> None:
        if fetched.crawl_pass == crawl_pass.number:
            why = fetched.failure
        else:  # a crawl that was cut short might have reached it
            complete = (
                seed_works
                and not crawl_pass.seed.queued
                and fetched.depth <= crawl_pass.seed.rules.max_depth
            )
            why = "no link led to it" if complete else ""
        if not why:
            return
        fetched.misses += 1
        if fetched.misses < self._expire_after:
            self._crawldb.put_fetch_record(fetched)
            return
        self._page_writer.remove(fetched.url)
        self._crawldb.put_redirect(fetched.url, "")
        record = self._crawldb.url_record(fetched.url) or UrlRecord(
            fetched.url, 0, fetched.depth, ""
        )
        record.crawl_pass = crawl_pass.number
        self._passes.decide(
            record, Outcome.SKIPPED, "expired", f"in {fetched.misses} crawls: {why}"
        )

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
            record = unpack_url_record(packed)
            if record.crawl_pass not in current and not crawldb.get("copies", record.url.encode()):
                crawldb.delete_row("urls", place)
                if record.outcome is Outcome.REDIRECTED:
                    crawldb.put_redirect(record.url, "")


def _is_within(page: Document, canonical: Document) -> bool:
    blocks = set(canonical.text.splitlines())
    shared = sum(len(block) + 1 for block in page.text.splitlines() if block in blocks)
    return page.title == canonical.title and shared >= AS_CANONICAL * len(page.text)
