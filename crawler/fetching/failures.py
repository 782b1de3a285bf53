"""Why a request gave no body: its status, its type, or what went wrong on the way."""

import ssl
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import aiohttp
from scrapy import exceptions

from crawler.fetching.connections import PrivateAddress
from crawler.media import kind_of, media_type
from crawler.records import (
    NOT_A_PAGE,
    PRIVATE,
    REFUSED,
    TOO_LARGE,
    FetchFailure,
    FetchRequest,
)
from crawler.urls import resolve
from orbcore.store.crawldb import Outcome

NOT_MODIFIED = 304

_REDIRECTS = (301, 302, 303, 307, 308)
_TRANSIENT = (408, 429, 500, 502, 503, 504)


def refusal(request: FetchRequest, status: int, headers: Any) -> FetchFailure | None:
    """Why this response's body is not worth reading."""
    if status == NOT_MODIFIED and request.known:
        return None
    if status in (200, 203):
        declared = headers.get("Content-Type", "")
        anything = (
            request.any_type or request.sitemap or request.seed
        )  # sitemaps are often mislabelled
        if anything or not declared or kind_of(request.url, declared):
            return None
        detail = f"it is {ascii(media_type(declared))[1:-1]}"
        return FetchFailure(Outcome.SKIPPED, NOT_A_PAGE, detail, status)
    if status in _REDIRECTS and "Location" in headers:
        location = headers["Location"].encode(errors="surrogateescape").decode(errors="replace")
        if target := resolve(request.url, location):
            return FetchFailure(Outcome.REDIRECTED, "redirected", target, status)
        return FetchFailure(Outcome.FAILED, "bad redirect", "it leads to no http(s) URL", status)
    outcome = Outcome.GONE if status in (404, 410) else Outcome.FAILED
    wait = _seconds(headers.get("Retry-After", "")) if status in _TRANSIENT else None
    return FetchFailure(outcome, f"HTTP {status}", "", status, wait)


def _seconds(retry_after: str) -> float:
    with suppress(ValueError, OverflowError):
        if retry_after.isdecimal():
            return float(retry_after)
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return 0


def failure(error: Exception, limit: int, timeout: float) -> FetchFailure:
    """What a download's exception means, given its limits in bytes and seconds."""
    causes: list[BaseException] = [error]
    while causes[-1].__cause__:
        causes.append(causes[-1].__cause__)
    cause = causes[-1]
    # What these say can hold the proxy's URL, and so its password.
    if isinstance(cause, aiohttp.ClientHttpProxyError):
        return FetchFailure(Outcome.FAILED, "proxy failed", f"it answers HTTP {cause.status}")
    if any(isinstance(one, aiohttp.ClientProxyConnectionError) for one in causes):
        return FetchFailure(Outcome.FAILED, "proxy failed", "it cannot be reached", retry_after=0)
    match error:
        case PrivateAddress():
            return FetchFailure(Outcome.FAILED, PRIVATE, f"a public site led to {error}")
        case exceptions.UnsupportedURLSchemeError():
            return FetchFailure(Outcome.FAILED, "unusable URL", "its own, or the proxy's")
        case exceptions.DownloadCancelledError() | exceptions.IgnoreRequest():
            return FetchFailure(Outcome.FAILED, TOO_LARGE, f"max_body_bytes is {limit}", 200)
        case exceptions.DownloadTimeoutError():
            return FetchFailure(
                Outcome.FAILED, "timed out", f"timeout is {timeout:g} s", retry_after=0
            )
        case exceptions.CannotResolveHostError():
            return FetchFailure(Outcome.FAILED, "DNS lookup failed", str(cause), retry_after=0)
        case _ if isinstance(cause, ssl.SSLError):
            detail = getattr(cause, "verify_message", None) or cause.reason or str(cause)
            return FetchFailure(Outcome.FAILED, "TLS failed", detail)
        case _ if isinstance(cause, ConnectionRefusedError):
            return FetchFailure(Outcome.FAILED, REFUSED, retry_after=0)
        case exceptions.DownloadConnectionRefusedError():
            return FetchFailure(Outcome.FAILED, "cannot connect", str(cause), retry_after=0)
    # Only its kind: the text may quote a malformed header, such as a cookie.
    return FetchFailure(Outcome.FAILED, "broken response", type(cause).__name__, retry_after=0)
