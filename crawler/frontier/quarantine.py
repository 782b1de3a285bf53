"""Bad news is not believed at once. A response that would remove a page, or replace it with
something quite different, waits until its lap ends: if many URLs gave the same one, it is a login,
a bot check, a maintenance page or a broken server, and the pages stay."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from crawler.policies.scope import same_site
from crawler.records import DISALLOWED, Page, digest
from crawler.urls import origin
from orbcore.store.crawldb import CrawlDb, FetchRecord, Outcome, unpack_document
from orbcore.store.documents import Document

HELD = "held"  # a Copy's failure while its doubt waits
BLOCKED, ONE_TARGET, ALL_GONE = "blocked", "redirected to one page", "gone with all others"
MANY = 3
MAX_WALL_LENGTH = 20_000  # bytes of text; a real page is more likely to be longer

_GONE, _TEXT, _REDIRECT = "gone", "text ", "redirect "
_NONCE = re.compile(rb"\b(?=[a-f:.-]*\d)[0-9a-f][0-9a-f:.TZ-]{6,}", re.IGNORECASE)


class Health(NamedTuple):
    """Of one origin's pages that were stored before, and that a lap has reached again."""

    known: int = 0
    failed: int = 0


def suspicion(crawldb: CrawlDb, old: FetchRecord | None, page: Page, others_wait: bool) -> str:
    """The sign that a response shares with its like, or "" if there is no need to doubt it."""
    new = page.fetched
    if new.reason == DISALLOWED or new.outcome is Outcome.LISTED:
        return ""
    if not old:
        return _text_signature(page) if others_wait and page.document else ""
    if new.outcome is Outcome.GONE:
        return _text_signature(page) if page.document else _GONE
    if new.outcome is Outcome.REDIRECTED:
        as_before = (old.outcome, old.detail) == (new.outcome, new.detail)
        return "" if as_before else _REDIRECT + _destination(old.url, new.detail)
    if not page.document:
        return new.reason
    if new.outcome is old.outcome is Outcome.STORED and (before := crawldb.document(old.url)):
        rival = crawldb.get("originals", new.fingerprint) if new.fingerprint else b""
        after = unpack_document(page.document)
        if rival in (b"", old.url.encode()) and _resembles(before, after):
            return ""
    elif new.fingerprint == old.fingerprint and new.outcome is not Outcome.STORED:
        return "" if new.outcome is old.outcome else _text_signature(page)
    return _text_signature(page)


def _resembles(before: Document, after: Document) -> bool:
    """Whether it has kept its title, and half of its words and of its links."""

    def keeps_half(old: bytes, new: bytes) -> bool:
        parts = old.split()
        return 2 * sum(map(set(new.split()).__contains__, parts)) >= len(parts)

    pairs = (before.text, after.text), (before.targets, after.targets)
    return before.title == after.title and all(keeps_half(*pair) for pair in pairs)


def verdict(signature: str, count: int, health: Health) -> str:
    """Why so many responses with this sign are not to be believed, or "" if they are."""
    everywhere = count >= 2 and count + health.failed >= health.known
    if signature.startswith(_TEXT):
        return BLOCKED if everywhere or count >= MANY else ""
    if signature == _GONE:
        return ALL_GONE if everywhere else ""
    if everywhere or (count >= MANY and 2 * count >= health.known):
        return ONE_TARGET if signature.startswith(_REDIRECT) else BLOCKED
    return ""


def _text_signature(page: Page) -> str:
    """Such pages often show the URL that was asked for, a time, or a request's id."""
    document = unpack_document(page.document)
    text, url = document.text, page.fetched.url
    if len(text) < MAX_WALL_LENGTH:
        path = url[len(origin(url)) :].encode()
        echo = rb"(?<![\w/])(?:%b)?%b(?![\w/])" % (re.escape(origin(url).encode()), re.escape(path))
        text = _NONCE.sub(b"", re.sub(echo, b"", text))
    return _TEXT + digest(document.title, text).hex()


def _destination(url: str, target: str) -> str:
    if not same_site(url, target) and origin(url) != origin(target):
        return origin(target)
    place, _, query = target.partition("?")
    way_back = unquote(url[len(origin(url)) :].partition("?")[0])
    return place if way_back in unquote(unquote(query)) else target
