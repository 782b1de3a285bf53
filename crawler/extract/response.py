"""From a download to all that the crawl keeps of it: its document, and what it says of itself."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from crawler.extract import directives
from crawler.extract.html import Parsed
from crawler.extract.readers import read_as, sniff
from crawler.extract.redaction import Redactor
from crawler.extract.sitemaps import read_sitemap
from crawler.media import Kind, media_type
from crawler.policies import forms, logins
from crawler.policies.sessions import without_session
from crawler.records import (
    NO_TEXT,
    NOINDEX,
    NOT_A_PAGE,
    NOT_A_SITEMAP,
    SHELL,
    UNREADABLE,
    Download,
    FetchFailure,
    Page,
    Reading,
    digest,
)
from crawler.urls import origin
from orbcore.dates import iso_date
from orbcore.secrets import redact, without_secrets
from orbcore.store.crawl_records import FetchRecord, Outcome
from orbcore.store.documents import NAVIGATION, TEMPLATE, WITHOUT_FLAGS, Document, Role
from orbcore.store.metadata import LAST_MODIFIED
from orbcore.store.pages import squeeze
from orbcore.text import printable
from orbcore.versions import recency

LITTLE_TEXT = 200  # bytes: the most text of a redirecting page or an empty shell
SHORT_TEXT = 1000  # the most of an error page, besides its menus

_RELATIVE = re.compile(rb"\n(?![a-zA-Z]+:|[/?\n]|\Z)")
_NOT_FOUND = re.compile(
    r"\W*(?:(?:oops|sorry|error|http|404)\W*)*(?:404(?: error)?|(?:the |this )?(?:page|article|"
    r"product) (?:was |could )?(?:not|cannot|can.t) (?:be )?found|not found|seite nicht gefunden|"
    r"page (?:non trouvée|introuvable)|página no encontrada|страница не найдена|页面不存在|"
    r"ページが見つかりません)(?:\W*(?:404)?\W*|\s*[-–—|:·].*)",
    re.IGNORECASE,
)
_ABOUT_ERRORS = re.compile(r"404|not.?found", re.IGNORECASE)
_iso_date = lru_cache(maxsize=64)(iso_date)  # the pages of a site are mostly published together


class _Opened(NamedTuple):
    download: Download  # with no secret in its URL
    record: FetchRecord
    redactor: Redactor
    kind: Kind
    parsed: Parsed


def read(download: Download, reading: Reading) -> Page | FetchFailure:
    return read_all([download], reading)[0]


def read_all(downloads: list[Download], reading: Reading) -> list[Page | FetchFailure]:
    """Decode, extract, pack and compress downloads, ready to be stored. Each step is taken for all
    of them before the next, which is a sixth faster, as its code stays in the CPU's caches."""
    opened = [_attempt(_open, download, reading) for download in downloads]
    pages = [_attempt(_page, one, reading) if isinstance(one, _Opened) else one for one in opened]
    return [_squeezed(page) if isinstance(page, Page) else page for page in pages]


def _attempt[T, R](step: Callable[[T, Reading], R], given: T, reading: Reading) -> R | FetchFailure:
    try:
        return step(given, reading)
    except Exception as error:
        detail = redact(printable(str(error) or repr(error)))
        return FetchFailure(Outcome.FAILED, UNREADABLE, detail[:200])


def _open(download: Download, reading: Reading) -> _Opened | Page:
    """What has no document is a finished `Page` already."""
    requested, redactor = download.url, Redactor(download.url)
    download = download._replace(url=without_secrets(requested))
    url, headers, body = download.url, download.headers, download.body
    record = FetchRecord(url, digest=download.digest(), selectors=reading.selectors())
    record.reader = reading.reader()
    record.etag, record.modified = download.validators()
    record.robots = headers.get("X-Robots-Tag", "")
    record.private, record.login = download.private, download.login
    record.maybe_private = download.maybe_private
    declared = headers.get("Content-Type", "")
    kind = sniff(download, declared)
    if sitemap := read_sitemap(url, body, plain=download.sitemap or download.seed):
        record.outcome, record.is_feed = Outcome.LISTED, sitemap.is_feed
        record.leads, record.sitemaps = sitemap.pages, sitemap.listings
        record.stamps = sitemap.stamps
        redactor.record(record)
        return Page(record, secret_urls=redactor.secret_urls, dates=sitemap.dates)
    if download.sitemap:
        return Page(
            FetchRecord(url, Outcome.LISTED, NOT_A_SITEMAP, f"it is {kind or 'something else'}")
        )
    if kind in (None, Kind.XML):
        record.outcome, record.reason = Outcome.SKIPPED, NOT_A_PAGE
        record.detail = f"it is {media_type(declared)}" if declared else "it has no Content-Type"
        return Page(record)
    return _Opened(download, record, redactor, kind, read_as(download, kind, reading, requested))


def _page(opened: _Opened, reading: Reading) -> Page:
    download, record, redactor, kind, parsed = opened
    url, headers, body = download.url, download.headers, download.body
    said = directives.read(parsed, headers, reading)
    document = redactor.document(without_session(parsed.document), parsed.hrefs)
    if any(said.display):
        document = document.with_display_rules(said.display)
    if "Last-Modified" in headers:
        document = document.with_metadata({LAST_MODIFIED: _iso_date(headers["Last-Modified"])})
    if said.nofollow:
        record.follow, document = False, directives.with_nofollow(document)
    else:
        record.sitemaps, record.unendorsed = _lines(*said.feeds), directives.unendorsed(document)
        record.leads = _lines(said.refresh, said.canonical)
    record.canonical = "" if "#" in url else said.canonical  # all routes share one head
    if said.refresh and said.at_once and _has_little_text(document, 2 * len(said.refresh)):
        record.outcome, record.reason = Outcome.REDIRECTED, "redirected"
        record.detail = said.refresh
    elif said.noindex:
        record.outcome, record.reason, record.detail = Outcome.SKIPPED, NOINDEX, said.noindex
        if record.follow:
            record.leads += logins.safe_links(document, download.login)
    elif kind is Kind.HTML and (words := _says_not_found(document)):
        record.outcome, record.reason = Outcome.GONE, "soft 404"
        record.detail = f"it says {words!r}"
    elif kind is Kind.HTML and not download.rendered and _is_shell(document, body):
        record.reason = SHELL
    elif kind is not Kind.HTML and body.strip() and not document.visible_text.strip():
        record.reason = NO_TEXT
    record.fingerprint, record.title = _fingerprint(url, parsed), digest(document.title)[:4]
    redactor.record(record)
    stored = redactor.body(download, document) if record.outcome is Outcome.STORED else b""
    asks_password = download.login and forms.asks_password(body)
    packed = document.pack()
    return Page(record, packed, stored, document.targets, asks_password, redactor.secret_urls)


def _squeezed(page: Page) -> Page:
    document, body = (part and squeeze(part) for part in (page.document, page.body))
    return page._replace(document=document, body=body)


def _lines(*urls: str) -> bytes:
    return "".join([f"{url}\n" for url in urls if url]).encode()


def _says_not_found(document: Document) -> str:
    title = document.title.decode()
    short = len(document.visible_text) < SHORT_TEXT
    headline = document.roles.translate(WITHOUT_FLAGS).find(Role.H1) if short else -1
    heading = document.text.split(b"\n")[headline].decode() if headline >= 0 else ""
    words = next(filter(_NOT_FOUND.fullmatch, (title, heading)), "")
    if not words or _ABOUT_ERRORS.search(document.id.decode().split("/", 3)[3]):
        return ""
    blocks = zip(document.text.split(b"\n"), document.roles, strict=False)
    own = sum(len(block) for block, role in blocks if not role & (NAVIGATION | TEMPLATE))
    return words if own < SHORT_TEXT else ""


def _is_shell(document: Document, body: bytes) -> bool:
    if not _has_little_text(document) or b"<script" not in body.lower():
        return False
    return len(document.visible_text) < 20 or b"javascript" in document.visible_text.lower()


def _has_little_text(document: Document, besides: int = 0) -> bool:
    return len(document.visible_text) <= LITTLE_TEXT + besides


def _fingerprint(url: str, parsed: Parsed) -> bytes:
    """The same for pages of one origin and version with the same text and the same links. Links
    that only pass on the URL's own parameters, such as a session's, count as the same."""
    document, hrefs = parsed.document, parsed.hrefs
    if not (document.text or document.title):
        return b""
    if names := re.findall(r"[?&]([^=&]+)=", url):
        own = "|".join(map(re.escape, names[:20])).encode()
        hrefs = re.sub(rb"(?:\?|&amp;)(?:%b)=[^&\n]*" % own, b"", hrefs)
    is_relative = _RELATIVE.search(b"\n" + hrefs)
    place = parsed.base.partition("?")[0].rpartition("/")[0] if is_relative else ""
    where = f"{origin(url)} {place} {recency(url.encode())}"
    return digest(where.encode(), document.title, document.text, hrefs)
