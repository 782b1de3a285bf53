"""Learns which URLs only give views of pages (sorted, filtered, old, or for printing), and spares
the site those requests. A URL that has given a page, or led to one, is always fetched.

`policies.shapes` groups URLs into shapes, such as `/index.php?title=*&action=history`. `verdicts`
judges whether a fetched URL was a page or a view, and `evidence` counts those verdicts for each
shape. A shape that keeps giving views is closed, and its URLs are then refused.
"""

from crawler.frontier.evidence import INFERRED, STATED, Evidence, EvidenceTable
from crawler.frontier.verdicts import OLD_REVISIONS, Judge, Verdict
from crawler.frontier.writer import PageWriter
from crawler.policies.scope import MAX_REDIRECTS, Refusal
from crawler.policies.shapes import NO_SHAPES, Shapes, before_hash, choices, narrows, refines
from crawler.records import VIEW
from crawler.urls import origin
from orbcore.store.crawl_records import FetchRecord, Outcome, UrlRecord
from orbcore.store.crawldb import CrawlDb

MAX_RECENT = 100_000  # views that are remembered, to know the links that were found on them
TRUSTED = 30  # pages from a path's shape and no view, after which their text is not examined
COMBINED = "/* on other views"  # the shape of filters that combine without end


class Views:
    def __init__(self, crawldb: CrawlDb, writer: PageWriter, enabled: bool) -> None:
        self._crawldb, self._writer, self._enabled = crawldb, writer, enabled
        self._judge, self.evidence = Judge(crawldb), EvidenceTable(crawldb)
        self._recent: dict[str, list[Evidence]] = {}
        self._choices: set[str] = set()

    def shapes(self, record: UrlRecord) -> Shapes:
        is_link = record.depth and not (record.sitemap or record.redirects)
        return self._judge.shapes(record) if self._enabled and is_link else NO_SHAPES

    def refusal(self, record: UrlRecord, probe: bool = True) -> Refusal | None:
        if not (record.may_be_view and (shapes := self.shapes(record))):
            return None
        closed = [one for one in self._evidence_for(record, shapes) if one.is_closed]
        if self._note_choices(record.url):  # then it is no mere combination
            closed = [one for one in closed if not one.shape.endswith(COMBINED)]
        if refines(record.url, record.referrer):  # it lies in the same closed folder
            above = self._recent.get(record.referrer, ())
            closed += [one for one in above if one.is_closed and one.shape.endswith("/*")]
        old = self._crawldb.fetch_record(record.url) if closed else None
        if not closed or (old and (old.outcome is Outcome.STORED or old.leads_on)):
            return None
        if not (shapes.revisions and any(one.gives == OLD_REVISIONS for one in closed)):
            if self._is_first_of_path(record, shapes):  # it may only ever be linked with a token
                return None
            # A view's own links are never probed, or probes could go on for ever.
            may_probe = probe and record.referrer not in self._recent
            if may_probe and closed[0].is_due_a_probe(record.crawl_pass):
                return None
        shape = closed[0].shape.removeprefix(origin(record.url))
        return Refusal(VIEW, f"URLs like {shape} kept giving {closed[0].gives}")

    def skip(self, record: UrlRecord) -> str:
        """Forget a URL that is refused. Returns the page that its links count for, if any."""
        self._crawldb.discard(record.url)
        shapes = self.shapes(record)
        is_token = shapes.is_hashed and not shapes.revisions
        original = self._judge.original(record.url, shapes) if is_token else ""
        self._crawldb.put_redirect(record.url, original)
        return original

    def learn(self, record: UrlRecord, old: FetchRecord | None) -> bool:
        """From a URL whose fate has just been recorded. True if it was a view, which is taken out
        of the store again."""
        shapes = self.shapes(record) if record.may_be_view else NO_SHAPES
        if shapes and (verdict := self._verdict(record, shapes)):
            self._add_view(record, shapes, verdict)
            return True
        if record.outcome is Outcome.STORED:
            is_new = not (old and old.outcome is Outcome.STORED)
            if shapes and self._counts_as_page(record, shapes):
                for one in self._evidence_for(record, shapes):
                    # A shape that closed beside this page need not open for it again.
                    if is_new or not one.is_closed or one.shape == shapes.narrow:
                        self.evidence.add_page(one)
            if is_new and not (shapes.revisions or refines(record.url, record.referrer)):
                self._credit_referrers(record)
        return False

    def _verdict(self, record: UrlRecord, shapes: Shapes) -> Verdict | None:
        if record.outcome is not Outcome.STORED:
            return self._judge.by_outcome(record, shapes)
        if shapes.path and (one := self.evidence[shapes.path]).pages >= TRUSTED and not one.gives:
            return None
        return self._judge.by_text(record, shapes)

    def _evidence_for(self, record: UrlRecord, shapes: Shapes) -> list[Evidence]:
        """The evidence of each shape that a URL has. If its narrow shape has given a page, that
        and the wider ones are left out, so that they cannot refuse it."""
        is_fruitful = shapes.narrow and self.evidence[shapes.narrow].pages
        names = [] if is_fruitful else [shapes.narrow, shapes.broad, shapes.path]
        is_on_view = record.referrer in self._recent
        if is_on_view and narrows(record.url, record.referrer) and not shapes.is_numbered:
            names.append(origin(record.url) + COMBINED)
        return [self.evidence[name] for name in names if name]

    def _note_choices(self, url: str) -> bool:
        """True if one of them is new."""
        new = choices(url) - self._choices if len(self._choices) < MAX_RECENT else set()
        self._choices |= new
        return bool(new)

    def _is_first_of_path(self, record: UrlRecord, shapes: Shapes) -> bool:
        return shapes.is_hashed and not self._judge.original(record.url, shapes)

    def _counts_as_page(self, record: UrlRecord, shapes: Shapes) -> bool:
        """A page's first token or revision gives a page, whatever the others will."""
        if shapes.revisions and shapes.narrow:
            one = self.evidence[shapes.narrow]
            was_stored, one.was_stored = one.was_stored, True
            return was_stored
        return not self._is_first_of_path(record, shapes)

    def _add_view(self, record: UrlRecord, shapes: Shapes, verdict: Verdict) -> None:
        evidence = self._evidence_for(record, shapes)
        if shapes.is_child and verdict.points == INFERRED:  # too little to judge a name by
            evidence = [one for one in evidence if one.shape.endswith(COMBINED)]
        # One folder that repeats a page is no pattern yet.
        is_unproven = (
            shapes.path and verdict.points == INFERRED and not any(one.points for one in evidence)
        )
        place = _place(record, shapes, verdict)
        for one in evidence:
            if one.gives != OLD_REVISIONS:
                one.gives = verdict.gives
            one.is_stated = verdict.points == STATED
            # A broad shape takes in URLs that nobody has tried, so it closes slowly.
            points = INFERRED if one.shape == shapes.broad else verdict.points
            is_combined = one.shape.endswith(COMBINED)
            self.evidence.add_view(one, points, None if is_combined else place)
        if len(self._recent) >= MAX_RECENT:
            self._recent.clear()
        # Whatever a view with a token leads to, its page leads to as well.
        self._recent[record.url] = [] if shapes.is_hashed else evidence
        fetched = self._crawldb.fetch_record(record.url) if verdict.original else None
        if fetched and verdict.original != record.url and not is_unproven:
            self._writer.fold(fetched, verdict.original)
            record.outcome = Outcome.SKIPPED

    def _credit_referrers(self, record: UrlRecord) -> None:
        """Views that lead to a new page are of use, as a noindex list of posts is."""
        for one in self._recent.get(record.referrer, ()):
            if not one.shape.endswith(COMBINED):
                self.evidence.add_page(one)
        url = record.referrer
        for _ in range(MAX_REDIRECTS):
            if not self._recent.get(url):
                break
            fetched, found = self._crawldb.fetch_record(url), self._crawldb.url_record(url)
            if not (fetched and found):
                break
            fetched.leads_on, url = True, found.referrer
            self._crawldb.put_fetch_record(fetched)


def _place(record: UrlRecord, shapes: Shapes, verdict: Verdict) -> str | None:
    """What a URL that may name a record belongs to. Records share one script, or one list."""
    if not shapes.narrow or verdict.gives == OLD_REVISIONS:
        return None
    if shapes.is_numbered or shapes.is_hashed:
        return shapes.base or before_hash(record.url)
    return record.referrer
