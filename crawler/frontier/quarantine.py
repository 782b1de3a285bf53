"""Holds back responses that would delete or replace a page until their pass ends, as an outage
looks the same. Responses that are alike share a signature: a bot check, a notice, one redirect."""

import re
from urllib.parse import unquote

from crawler.policies.novelty import without_menus
from crawler.policies.scope import same_site
from crawler.records import Page, digest
from crawler.urls import origin
from orbcore.store.crawl_records import FetchRecord, Outcome
from orbcore.store.crawldb import CrawlDb, unpack_document
from orbcore.store.documents import Document

HELD = "held"  # a FetchRecord's failure while a response for it is in quarantine
TEXT, REDIRECT = "text ", "redirect "  # how those signatures begin
MAX_NOTICE_LENGTH = 20_000  # bytes of text; a real page is more likely to be longer

_NONCE = re.compile(rb"\b(?=[a-f:.-]*\d)[0-9a-f][0-9a-f:.TZ-]{6,}", re.IGNORECASE)


def signature_of(crawldb: CrawlDb, old: FetchRecord | None, page: Page, others_wait: bool) -> str:
    """A response's signature, or "" if it need not be held back. A new page has one only while
    `others_wait`, as it may be the same notice that they are."""
    new = page.fetched
    if new.outcome is Outcome.LISTED:
        return ""
    if not old:
        return _text_signature(page) if others_wait and page.document else ""
    if new.outcome is Outcome.REDIRECTED:
        as_before = (old.outcome, old.detail) == (new.outcome, new.detail)
        return "" if as_before else REDIRECT + _destination(old.url, new.detail)
    if not page.document:
        return "" if old.outcome is Outcome.LISTED else new.reason
    if new.outcome is old.outcome is Outcome.STORED and (before := crawldb.document(old.url)):
        rival = crawldb.get("originals", new.fingerprint) if new.fingerprint else b""
        after = unpack_document(page.document)
        if rival in (b"", old.url.encode()) and _resembles(before, after):
            return ""
    elif new.fingerprint == old.fingerprint and new.outcome is old.outcome:
        return ""
    return _text_signature(page)


def keeps_half(old: bytes, new: bytes) -> bool:
    """Whether half of the words or links of `old` are still in `new`."""
    parts = old.split()
    return 2 * sum(map(set(new.split()).__contains__, parts)) >= len(parts)


def says_otherwise(before: Document, after: Document) -> bool:
    """Whether a page has changed in more than its menus, a time or a request's id."""
    old, new = (one.title + b"\n" + without_menus(one).text for one in (before, after))
    return old != new and _NONCE.sub(b"", old) != _NONCE.sub(b"", new)


def _resembles(before: Document, after: Document) -> bool:
    pairs = (before.text, after.text), (before.targets, after.targets)
    return before.title == after.title and all(keeps_half(*pair) for pair in pairs)


def _text_signature(page: Page) -> str:
    """Such pages often show the URL that was asked for, a time, or a request's id."""
    document = unpack_document(page.document)
    text, url = document.text, page.fetched.url
    if len(text) < MAX_NOTICE_LENGTH:
        path = url[len(origin(url)) :].encode()
        echo = rb"(?<![\w/])(?:%b)?%b(?![\w/])" % (re.escape(origin(url).encode()), re.escape(path))
        text = _NONCE.sub(b"", re.sub(echo, b"", text))
    return TEXT + digest(document.title, text).hex()


def _destination(url: str, target: str) -> str:
    if not same_site(url, target) and origin(url) != origin(target):
        return origin(target)
    place, _, query = target.partition("?")
    way_back = unquote(url[len(origin(url)) :].partition("?")[0])
    return place if way_back in unquote(unquote(query)) else target
