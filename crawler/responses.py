"""From a Scrapy response to the crawl's record of it: a download, or why there is no page."""

import time
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from string import punctuation
from urllib.parse import quote

from scrapy.http import Response

from crawler.credentials import Credentials
from crawler.exchange import Exchange
from crawler.media import MAX_SITEMAP_BYTES, kind_of, media_type
from crawler.records import (
    HOW_TO_READ,
    NOT_A_PAGE,
    TOO_LARGE,
    Download,
    Fetched,
    FetchFailure,
    FetchRequest,
    Unchanged,
)
from crawler.settings import CrawlSettings
from crawler.urls import is_private, resolve
from orbcore.store.crawl_records import Outcome

OK = (200, 203)
NOT_MODIFIED = 304
TRANSIENT = (408, 429, 500, 502, 503, 504)

_REDIRECTS = (301, 302, 303, 307, 308)
# Only what says how to read, index or revalidate a page is kept, so no cookie is ever stored.
_KEPT = {
    name.lower().encode(): name
    for name in (*HOW_TO_READ, "Content-Disposition", "Date", "ETag", "Last-Modified")
}


def result_of(exchange: Exchange, response: Response, credentials: Credentials) -> Fetched:
    wanted = exchange.wanted
    if not exchange.is_answered:
        exchange.private, exchange.maybe_private = is_private(wanted.url), True
    private, maybe_private = exchange.private, exchange.maybe_private
    if response.status == NOT_MODIFIED and (known := wanted.known):
        return Unchanged(private, maybe_private, known.etag, known.modified)
    if response.status in _REDIRECTS and "Location" in response.headers:
        return _redirect(exchange, response)._replace(private=private)
    if response.status not in OK:
        return error_status(response)._replace(private=private)
    headers, body = kept_headers(response), response.body
    if exchange.login:
        body = credentials.scrub(body)
        for name, value in headers.items():
            headers[name] = credentials.scrub(value.encode("latin-1")).decode("latin-1")
    if not is_wanted(wanted, declared := headers.get("Content-Type", "")):
        detail = f"it is {ascii(media_type(declared))[1:-1]}"
        return FetchFailure(Outcome.SKIPPED, NOT_A_PAGE, detail, response.status, private=private)
    return Download(
        wanted.url, headers, body, private, exchange.login,
        wanted.sitemap, wanted.seed, exchange.rendered, maybe_private,
    )  # fmt: skip


def is_wanted(wanted: FetchRequest, content_type: str) -> bool:
    """Whether a body of this type is worth reading. Sitemaps are often mislabelled."""
    anything = wanted.any_type or wanted.sitemap or wanted.seed
    return anything or not content_type or bool(kind_of(wanted.url, content_type))


def size_limit(wanted: FetchRequest, settings: CrawlSettings) -> int:
    return max(settings.max_body_bytes, MAX_SITEMAP_BYTES if wanted.sitemap else 0)


def too_large(limit: int) -> FetchFailure:
    return FetchFailure(Outcome.FAILED, TOO_LARGE, f"max_body_bytes is {limit}", 200)


def error_status(response: Response) -> FetchFailure:
    status = response.status
    outcome = Outcome.GONE if status in (404, 410) else Outcome.FAILED
    wait = _seconds(response.headers.get("Retry-After") or b"") if status in TRANSIENT else None
    return FetchFailure(outcome, f"HTTP {status}", "", status, wait)


def kept_headers(response: Response) -> dict[str, str]:
    fields: dict[str, str] = {}
    for sent, values in dict.items(response.headers):  # its own `items` looks each up again
        if name := _KEPT.get(sent.lower()):
            # A robot's name holds to the end of its own header, so those are kept apart.
            joint = b"; " if name == "X-Robots-Tag" else b", "
            fields[name] = joint.join(values).decode("latin-1")
    if "," in fields.get("Content-Type", ""):
        fields["Content-Type"] = content_type(fields["Content-Type"])
    if fields.pop("Date", "") == fields.get("Last-Modified"):  # it may change again in this second
        del fields["Last-Modified"]
    return fields


def content_type(header: str) -> str:
    """Of several, browsers take the last type, with any charset that was given for it."""
    types = [one.strip() for one in header.split(",") if "/" in media_type(one)]
    alike = [one for one in types if media_type(one) == media_type(types[-1])]
    return max(reversed(alike), key=lambda one: "charset" in one.lower(), default=header)


def _redirect(exchange: Exchange, response: Response) -> FetchFailure:
    # Browsers escape its bytes as they are, whatever their encoding.
    location = quote(response.headers.getlist("Location")[0], safe=punctuation + " ")
    if target := resolve(exchange.url, location):
        return FetchFailure(Outcome.REDIRECTED, "redirected", target, response.status)
    detail = "it leads to no http(s) URL"
    return FetchFailure(Outcome.FAILED, "bad redirect", detail, response.status)


def _seconds(retry_after: bytes) -> float:
    with suppress(ValueError, OverflowError):
        if retry_after.isdigit():
            return float(retry_after)
        when = parsedate_to_datetime(retry_after.decode())
        return max(0, when.replace(tzinfo=when.tzinfo or UTC).timestamp() - time.time())
    return 0
