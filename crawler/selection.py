"""Which stored pages an index takes. Scope, patterns and bans are filters: they delete nothing,
so a mistake in them costs one build.

A crawled page is taken if a seed wants it under the rules that the config gives now. The flags of
single runs play no part. Imported pages, and those of seeds that are gone, are always wanted.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice

from msgspec.structs import replace

from crawler.policies.scope import OUT_OF_SCOPE, Refusal, Scope
from crawler.records import Download, Page, Reading, digest
from crawler.seed_files import configured
from crawler.seeds import lasting_rules
from crawler.settings import CrawlSettings
from crawler.urls import origin, seed_url
from orbcore.store.crawl_records import FetchRecord, Outcome, Seed
from orbcore.store.crawldb import CrawlDb
from orbcore.store.pages import PageStore, key, unsqueeze
from orbcore.store.removals import Removals

EXTRACT_BATCH = 512


class SeedScopes:
    """The seeds that are in force, each with the scope that it has when no flag is given.

    A seed that is missing from the config stays in force, as this may be another config, or none.
    It is replaced only if the config lists others on its origin, and all of those work."""

    def __init__(self, crawldb: CrawlDb, settings: CrawlSettings, seeds: Iterable[Seed]) -> None:
        known = {seed.url: seed for seed in seeds}
        listed = defaultdict(list)
        for url in dict.fromkeys(map(seed_url, configured(settings))):
            seed = known.setdefault(url, Seed(url, origins=[origin(url)]))
            listed[origin(url)].append(seed)

        def works(seed: Seed) -> bool:
            return seed.worked or bool(crawldb.get("documents", seed.url.encode()))

        working = {
            site: [one.url for one in on] for site, on in listed.items() if all(map(works, on))
        }
        is_listed = {seed.url for on in listed.values() for seed in on}
        self.replaced: dict[str, list[str]] = {}  # by which seeds
        self._scopes: dict[str, Scope] = {}
        self._current_pass: dict[str, int] = {}  # if it was crawled under its lasting rules
        self._by_origin: defaultdict[str, list[str]] = defaultdict(list)  # "" is any origin
        for seed in known.values():
            if not (seed.named or seed.url in is_listed) and working.keys() & set(seed.origins):
                self.replaced[seed.url] = [url for s in seed.origins for url in working.get(s, ())]
                continue
            rules = lasting_rules(seed, settings)
            self._scopes[seed.url] = Scope(replace(seed, rules=rules))
            if rules == seed.rules:
                self._current_pass[seed.url] = seed.crawl_pass
            for site in seed.origins if rules.scope == "folder" and not rules.hosts else [""]:
                self._by_origin[site].append(seed.url)

    def owner(self, fetched: FetchRecord) -> str | Refusal:
        """The seed that last reached a page if it still wants it, else another that does."""
        if self._current_pass.get(fetched.seed) == fetched.crawl_pass and fetched.linked:
            return fetched.seed
        if scope := self._scopes.get(fetched.seed):
            refusal = scope.refusal_at_any_depth(fetched.url, fetched.depth)
        elif fetched.seed in self.replaced:
            refusal = Refusal(OUT_OF_SCOPE, "the config has replaced its seed")
        else:
            refusal = None
        if not refusal:
            return fetched.seed
        for other in (*self._by_origin.get(origin(fetched.url), ()), *self._by_origin[""]):
            depth = 0 if fetched.url == other else 1
            if not self._scopes[other].refusal_at_any_depth(fetched.url, depth):
                return other
        return refusal


class Selection:
    """The documents of one build."""

    def __init__(self, store: PageStore, settings: CrawlSettings) -> None:
        self._settings, self._reading = settings, Reading.of(settings)
        self.unwanted: set[str] = set()  # by every seed
        stale, selectors = [], self._reading.selectors()
        with store.transaction() as txn:
            crawldb = CrawlDb(store, txn)
            scopes = SeedScopes(crawldb, settings, crawldb.seeds())
            for fetched in crawldb.scan_fetch_records():
                if fetched.outcome is Outcome.STORED:
                    if isinstance(scopes.owner(fetched), Refusal):
                        self.unwanted.add(fetched.url)
                    elif fetched.selectors != selectors:
                        stale.append(fetched.url)
            banned = crawldb.banned_documents(Removals.read(store.folder))
            self.left_out = self.unwanted.union(banned)
            self.count = crawldb.count("documents") - len(self.left_out)
        self.stale = [url for url in stale if url not in self.left_out]  # of other selectors

    def digest(self) -> str | None:
        """Of how the selection differs from the store; None if it does not."""
        if not (self.left_out or self.stale):
            return None
        parts = ("\n".join(urls).encode() for urls in (sorted(self.left_out), self.stale))
        return digest(*parts, self._reading.selectors()).hex()

    def documents(self, store: PageStore) -> Iterator[bytes]:
        """Each document in the store's form and order."""
        left_out = {key(id.encode()) for id in self.left_out}
        with store.transaction() as txn:
            cursor = txn.cursor(store.tables["documents"])
            if self.stale:
                rows = (row for row in cursor if row[0] not in left_out)
                yield from self._extracted_again(CrawlDb(store, txn), rows)
            elif left_out:
                yield from (stored for place, stored in cursor if place not in left_out)
            else:
                yield from cursor.iternext(keys=False)

    def _extracted_again(
        self, crawldb: CrawlDb, rows: Iterator[tuple[bytes, bytes]]
    ) -> Iterator[bytes]:
        """Stale pages are read from their stored responses, until a crawl stores them anew."""
        from crawler.extract.workers import Workers

        stale = {key(url.encode()): url for url in self.stale}
        with closing(Workers(self._settings.workers, self._reading)) as workers:
            while batch := dict(islice(rows, EXTRACT_BATCH)):
                futures = {}
                for place in batch.keys() & stale.keys():
                    body = unsqueeze(crawldb.get("bodies", stale[place].encode()))
                    futures[place] = workers.submit([Download.unpack(stale[place], body)])
                for place, future in futures.items():
                    (page,) = future.result()
                    if isinstance(page, Page) and page.document:
                        batch[place] = page.document
                yield from batch.values()
