"""How a URL was found and what became of it, from the page store alone."""

from dataclasses import dataclass
from typing import Self

from crawler.frontier.follow import BANNED
from crawler.policies.scope import Refusal, Scope
from crawler.records import DUPLICATE
from crawler.selection import SeedScopes
from crawler.settings import CrawlSettings
from orbcore.store.crawl_records import Outcome, UrlRecord
from orbcore.store.crawldb import CrawlDb
from orbcore.store.pages import PageStore
from orbcore.store.removals import Removals

MAX_PATH_LENGTH = 200


@dataclass
class Trace:
    id: str
    outcome: str  # an Outcome; or "imported", "removed" or "unknown"
    reason: str
    detail: str  # the rule or response that decided
    path: list[str]  # the URLs that led to it, from a seed or a sitemap on
    stored: bool
    note: str = ""
    wanted: bool = True  # false if the scope or patterns keep a stored page out of the index

    @classmethod
    def read(cls, store: PageStore, settings: CrawlSettings, id: str) -> Self:
        with store.transaction() as txn:
            crawldb = CrawlDb(store, txn)
            record, fetched = crawldb.url_record(id), crawldb.fetch_record(id)
            stored = bool(crawldb.get("documents", id.encode()))
            path = _path(crawldb, record) if record else []
            if Removals.read(store.folder).covers(id):
                return cls(id, "removed", *BANNED, path, stored)
            if stored and not (fetched and fetched.outcome is Outcome.STORED):
                return cls(id, "imported", "", "", [], stored)
            if not record:
                return cls(id, "unknown", *_unseen(crawldb, id), path, stored)
            trace = cls(id, record.outcome, record.reason, record.detail, path, stored)
            if record.reason == DUPLICATE:
                trace.detail = f"the same page as {record.detail}"
            owner = fetched and SeedScopes(crawldb, settings, crawldb.seeds()).owner(fetched)
            if stored and isinstance(owner, Refusal):
                trace.wanted = False
                trace.note = f"It is stored, but left out: {owner.reason} ({owner.detail})."
            elif fetched and stored and fetched.misses:
                trouble = "failed on it" if record.outcome is Outcome.FAILED else "did not reach it"
                trace.note = (
                    f"Its last good copy is kept. Crawls in a row that {trouble}: {fetched.misses}."
                )
            elif stored and record.outcome is Outcome.FAILED:
                trace.note = "Its last good copy is kept."
            return trace


def _path(crawldb: CrawlDb, record: UrlRecord) -> list[str]:
    path: list[str] = []
    while record.referrer and record.referrer not in path and len(path) < MAX_PATH_LENGTH:
        path.append(record.referrer)
        if not (before := crawldb.url_record(record.referrer)):
            break
        record = before
    return path[::-1]


def _unseen(crawldb: CrawlDb, id: str) -> tuple[str, str]:
    if not id.startswith(("http://", "https://")) or id.count("/") < 3:
        return "never imported", "no document has this id"
    refusals = [Scope(seed).refusal(id, 1) for seed in crawldb.seeds()]
    detail = "no page or sitemap that was crawled leads to it"
    if refusals and all(refusals):
        detail += "; nor would it be fetched: " + ", ".join(filter(None, refusals[0] or ()))
    return "never linked", detail
