"""What an exception in a download means."""

import ssl

import aiohttp

from crawler.downloader.guard import PrivateAddress
from crawler.records import NO_ISSUER, PRIVATE, REFUSED, FetchFailure
from orbcore.store.crawl_records import Outcome

_UNKNOWN_ISSUER = (20, 21)  # OpenSSL's codes for a chain that stops short of any authority


def failure_of(error: Exception, timeout: float) -> FetchFailure:
    causes: list[BaseException] = [error]
    while causes[-1].__cause__:
        causes.append(causes[-1].__cause__)
    cause = causes[-1]
    match error:
        # What the first two say can hold the proxy's URL, and so its password.
        case aiohttp.ClientHttpProxyError():
            return _permanent("proxy failed", f"it answers HTTP {error.status}")
        case aiohttp.ClientProxyConnectionError():
            return _transient("proxy failed", "it cannot be reached")
        case _ if isinstance(cause, PrivateAddress):
            return _permanent(PRIVATE, f"a public site led to {cause.address}")
        case aiohttp.InvalidURL() | aiohttp.NonHttpUrlClientError():
            return _permanent("unusable URL", "its own, or the proxy's")
        case TimeoutError():
            return _transient("timed out", f"timeout is {timeout:g} s")
        case aiohttp.ClientConnectorDNSError():
            return _transient("DNS lookup failed", str(cause))
        case _ if isinstance(cause, ssl.SSLCertVerificationError):
            is_cut = cause.verify_code in _UNKNOWN_ISSUER
            return _permanent("TLS failed", NO_ISSUER if is_cut else cause.verify_message)
        case _ if isinstance(cause, ssl.SSLError):
            return _permanent("TLS failed", cause.reason or str(cause))
        case _ if isinstance(cause, ConnectionRefusedError):
            return _transient(REFUSED)
        case aiohttp.ClientConnectorError():
            return _transient("cannot connect", str(cause))
    # Only its kind: the text may quote a malformed header, such as a cookie.
    return _transient("broken response", type(cause).__name__)


def _permanent(reason: str, detail: str) -> FetchFailure:
    return FetchFailure(Outcome.FAILED, reason, detail)


def _transient(reason: str, detail: str = "") -> FetchFailure:
    return FetchFailure(Outcome.FAILED, reason, detail, retry_after=0)
