"""Judges whether a URL that may be a view has given a page of its own.

A URL's base is the stored page that it may be a view of. Two pages are namesakes if they have the
same title and headline. A page is covered if other pages have shown all its lines.
"""

from collections import defaultdict
from itertools import islice
from typing import NamedTuple

from crawler.frontier.evidence import INFERRED, STATED
from crawler.frontier.quarantine import HELD
from crawler.policies import novelty
from crawler.policies.shapes import Shapes, before_hash, narrows, shapes_of
from crawler.records import DUPLICATE, LOGIN_REQUIRED, NOINDEX, VIEW
from crawler.urls import origin
from orbcore.store.crawl_records import FetchRecord, Outcome, UrlRecord
from orbcore.store.crawldb import CrawlDb
from orbcore.store.documents import Document

OLD_REVISIONS, COPIES = "old revisions", "copies of other pages"
MAX_SIBLINGS = 8  # that are looked at, of the URLs with one path
MAX_REMEMBERED = 10_000  # revisions, and sets of lines


class Verdict(NamedTuple):
    gives: str  # what the URL gave instead of a page
    points: int
    original: str = ""  # the page that stands for it, if it is not to be stored


class Judge:
    def __init__(self, crawldb: CrawlDb) -> None:
        self._crawldb = crawldb
        self._lines: defaultdict[str, novelty.SeenLines] = defaultdict(novelty.SeenLines)
        self._revisions: dict[str, str] = {}  # the shape that each was first seen with

    def shapes(self, record: UrlRecord) -> Shapes:
        shapes = self._shapes(record.url, record.referrer)
        if shapes.base or "?" not in record.url + record.referrer:
            return shapes
        # The link may have been found at another URL of its page, which is named more plainly.
        if (plainer := self._plainer(record.referrer)) in ("", record.url):
            return shapes
        other = shapes_of(record.url, plainer, self._is_known, plainer.__eq__)
        if other.base != plainer:
            return shapes
        base = self._stored(plainer) or self._stored(record.referrer)
        return shapes if base == record.url else other._replace(base=base)

    def original(self, url: str, shapes: Shapes) -> str:
        """Its base; or where only a hash sets it apart, a stored page with the same path."""
        if shapes.base or not shapes.is_hashed:
            return shapes.base
        siblings = self._crawldb.fetch_records(before_hash(url))
        for sibling in islice(siblings, MAX_SIBLINGS):
            found = sibling.detail if sibling.reason == DUPLICATE else sibling.url
            is_alike = found != url and self._shapes(found, url).narrow == shapes.narrow
            if is_alike and sibling.failure in ("", HELD) and self._is_stored(found):
                return found
        return ""

    def by_outcome(self, record: UrlRecord, shapes: Shapes) -> Verdict | None:
        """For a URL that was not stored. None if that shows nothing."""
        if record.reason == NOINDEX:
            return Verdict("noindex pages", STATED)
        if record.reason == DUPLICATE and not shapes.is_child:
            return Verdict(COPIES, STATED if shapes.base else INFERRED)
        if record.outcome is Outcome.GONE or record.reason in (LOGIN_REQUIRED, "HTTP 403"):
            # Ordinary links that are broken may be followed by good ones, and are worth reporting.
            return Verdict("errors", STATED) if record.is_unendorsed else None
        leads_back = record.detail.partition("?")[0] in (record.referrer, shapes.base)
        if record.outcome is Outcome.REDIRECTED and leads_back:
            return Verdict("redirects", STATED)
        return None

    def by_text(self, record: UrlRecord, shapes: Shapes) -> Verdict | None:
        """For a URL that was stored. None if it is a page."""
        fetched = self._crawldb.fetch_record(record.url)
        if not fetched or (shapes.is_child and self._is_plainly_own(record, fetched)):
            return None
        if not (page := self._document(record.url)):
            return None
        canonical = self._document(fetched.canonical)
        if canonical and novelty.believes_canonical(page, canonical):
            return Verdict("pages that name another as canonical", STATED, fetched.canonical)
        for memory in self._lines, self._revisions:
            if len(memory) > MAX_REMEMBERED:
                memory.clear()
        if shapes.is_child:
            return self._without_base(record, page, canonical, record.is_unendorsed)
        base = self._document(self.original(record.url, shapes))
        if shapes.revisions and (verdict := self._as_revision(record, shapes, page, base)):
            return verdict
        if not base:  # a search page may only be known with a query
            is_words = not (shapes.is_numbered or shapes.is_hashed) and narrows(
                record.url, record.referrer
            )
            return (
                self._without_base(record, page, canonical, is_suspect=True) if is_words else None
            )
        verdict = self._against_base(record, shapes, page, base)
        return verdict._replace(points=STATED) if verdict and canonical else verdict

    def _is_plainly_own(self, record: UrlRecord, fetched: FetchRecord) -> bool:
        """Most pages in a folder are, and this spares reading them."""
        above = self._crawldb.fetch_record(record.referrer)
        has_own_title = above is not None and above.title != fetched.title
        return has_own_title and not (fetched.canonical or record.is_unendorsed)

    def _without_base(
        self, record: UrlRecord, page: Document, canonical: Document | None, is_suspect: bool
    ) -> Verdict | None:
        """For a page with no sure base, such as a filter in a path. It is stored in any case."""
        above = canonical or self._document(self._stored(record.referrer))
        if not (above and (canonical or novelty.is_namesake(page, above) or is_suspect)):
            return None
        seen = self._lines[origin(record.url)]
        seen.add(above)
        is_covered = seen.cover(page, self._leads_to_page)
        seen.add(page)
        return Verdict("nothing new", INFERRED) if is_covered else None

    def _as_revision(
        self, record: UrlRecord, shapes: Shapes, page: Document, base: Document | None
    ) -> Verdict | None:
        """A hash that goes with several shapes names no record, and is no passing token."""
        seen = self._lines[f"{origin(record.url)} revisions"]
        firsts = {self._revisions.setdefault(one, shapes.narrow) for one in shapes.revisions}
        is_shared = firsts != {shapes.narrow}
        is_namesake = bool(shapes.base and base and novelty.is_namesake(page, base))
        is_familiar = is_namesake or seen.has_namesake(page)
        seen.add_name(page)
        is_about_base = bool(shapes.base and base and novelty.is_about(page, base))
        if (is_familiar and is_shared) if shapes.is_hashed else is_about_base:
            return Verdict(OLD_REVISIONS, STATED, shapes.base or self._stored(record.referrer))
        return Verdict("other versions", STATED, shapes.base) if is_namesake else None

    def _against_base(
        self, record: UrlRecord, shapes: Shapes, page: Document, base: Document
    ) -> Verdict | None:
        original, is_namesake = base.id.decode(), novelty.is_namesake(page, base)
        if shapes.path and novelty.is_source_of(page, base):
            return Verdict(COPIES, STATED, original)
        if is_namesake and novelty.has_same_lines(page, base):
            return Verdict("the same text again", INFERRED if shapes.path else STATED, original)
        if shapes.is_numbered:  # records may differ in nothing but numbers
            return None
        if shapes.is_hashed:
            referrer = self._document(self._stored(record.referrer))
            is_same = is_namesake and referrer and novelty.differs_in_template(page, base, referrer)
            return Verdict("the same text again", STATED, original) if is_same else None
        if shapes.path and shapes.path not in self._lines:
            self._recall(shapes.path, record.url)
        seen = self._lines[shapes.path or record.url.partition("?")[0]]
        if shapes.path:  # the tabs of all pages may share one title
            is_namesake |= seen.has_namesake(page)
            seen.add_name(page)
        is_refinement = bool(shapes.broad) and "?" in record.referrer
        if not (is_namesake or is_refinement):
            return None
        seen.add(base)
        is_covered = seen.cover(page, self._leads_to_page)
        seen.add(page)
        if not is_covered:
            return None
        # A record may hold only its name and a few numbers.
        is_spare = is_namesake and (shapes.path or novelty.differs_in_template(page, base, base))
        return Verdict("nothing new", INFERRED, original if is_spare else "")

    def _recall(self, shape: str, url: str) -> None:
        """Start from the pages that an earlier run stored in the shape's folder."""
        known = islice(self._crawldb.fetch_records(shape.removesuffix("*")), MAX_REMEMBERED)
        stored = (one.url for one in known if one.outcome is Outcome.STORED and one.url != url)
        for page in filter(None, map(self._document, islice(stored, MAX_SIBLINGS))):
            self._lines[shape].add_name(page)
            self._lines[shape].add(page)

    def _shapes(self, url: str, referrer: str) -> Shapes:
        return shapes_of(url, referrer, self._is_known, self._is_stored)

    def _document(self, url: str) -> Document | None:
        return self._crawldb.document(url) if url else None

    def _plainer(self, url: str) -> str:
        if (fetched := self._crawldb.fetch_record(url)) and fetched.canonical:
            return fetched.canonical
        found = self._crawldb.url_record(url) if "?" in url else None
        return found.referrer if found and "?" not in found.referrer else ""

    def _stored(self, url: str) -> str:
        """The stored page that stands for a URL, if there is one."""
        url = self._crawldb.destination(url)
        return url if self._is_stored(url) else ""

    def _is_known(self, url: str) -> bool:
        return bool(self._crawldb.get("urls", url.encode()))

    def _is_stored(self, url: str) -> bool:
        fetched = self._crawldb.fetch_record(url) if url else None
        return bool(fetched and fetched.outcome is Outcome.STORED)

    def _leads_to_page(self, url: str) -> bool:
        if not (record := self._crawldb.url_record(url)):
            return False
        is_page = record.outcome in (Outcome.QUEUED, Outcome.STORED)
        return is_page or record.reason in (VIEW, DUPLICATE)
