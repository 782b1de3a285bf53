"""The official client, with credentials from the environment, back-off, and readable errors."""

import os
import random
import re
import ssl
import threading
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import opensearchpy
from ada_url import URL, check_url
from opensearchpy import OpenSearch, SerializationError, Transport, TransportError

from crawler.urls import is_loopback
from orbcore.errors import PushError, SettingsError
from orbcore.progress import Progress

USERNAME, PASSWORD = "OPENSEARCH_USERNAME", "OPENSEARCH_PASSWORD"
TOKEN, CA_FILE = "OPENSEARCH_TOKEN", "OPENSEARCH_CA_FILE"

CONNECTIONS = 3
GREETING_TIMEOUT, TIMEOUT = 10, 120  # seconds; OpenSearch itself waits a minute for a lost shard
PAUSES = 0.25, 0.5, 1, 2, 4, 8, 16, 30  # seconds, at most, before each retry
BUSY = 429, 502, 503, 504
NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,99}")
NAME_RULE = "up to 100 small letters, digits, dots, dashes and underscores"


class Target(NamedTuple):
    server: str  # its URL, with any path that a proxy serves it under
    alias: str

    @classmethod
    def parse(cls, typed: str) -> Self:
        """No error repeats what was typed, as that may hold a password."""
        example = "like http://localhost:9200/docs"
        if "@" in typed:
            raise SettingsError(
                f"Keep the login out of OpenSearch's URL. Put it in {USERNAME} and {PASSWORD}."
            )
        if not (typed.lower().startswith(("http://", "https://")) and check_url(typed)):
            raise SettingsError(f"Give OpenSearch's URL, ending in a name for the pages, {example}")
        url = URL(typed)
        prefix, _, alias = url.pathname.rstrip("/").rpartition("/")
        if url.search or url.hash or not NAME.fullmatch(alias):
            raise SettingsError(f"The URL must end in an alias of {NAME_RULE}, {example}")
        return cls(url.origin + prefix, alias)

    def __str__(self) -> str:
        return f"{self.server}/{self.alias}"


class RetryingTransport(Transport):
    """The client's own retries do not pause. A server that never answered is not waited for."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._has_answered, self._closed = False, threading.Event()

    def attempts(self) -> Iterator[None]:
        """Yields once for each try, with a longer pause before each."""
        yield
        for pause in PAUSES:
            if self._closed.wait(pause * random.uniform(0.5, 1)):
                return
            yield

    def perform_request(  # type: ignore[override]
        self, method: str, url: str, params: Any = None, **options: Any
    ) -> Any:
        for _ in self.attempts():
            try:  # with a copy of the parameters, as it takes some out
                answer = super().perform_request(method, url, dict(params or {}), **options)
            except TransportError as error:
                is_cut_off = isinstance(error, opensearchpy.ConnectionError) and self._has_answered
                if not (is_cut_off or error.status_code in BUSY):
                    raise
                failure = error
            else:
                self._has_answered = True
                return answer
        raise failure

    def close(self) -> None:
        self._closed.set()
        super().close()


@contextmanager
def connected(target: Target, progress: Progress) -> Iterator[OpenSearch]:
    """Whatever the client raises meanwhile becomes a PushError."""
    url = URL(target.server)
    is_secure = url.protocol == "https:"
    if (headers := _authorization()) and not (is_secure or is_loopback(target.server + "/")):
        progress(f"The login goes to {target.server} unencrypted. Prefer https://.")
    host = {
        "host": url.hostname.strip("[]"),
        "port": int(url.port or (443 if is_secure else 80)),
        "url_prefix": url.pathname.rstrip("/"),
    }
    client = OpenSearch(
        [host],
        transport_class=RetryingTransport,
        use_ssl=is_secure,
        ssl_context=_tls() if is_secure else None,
        headers=headers,
        timeout=TIMEOUT,
        max_retries=0,
        pool_maxsize=CONNECTIONS,
    )
    try:
        _greet(client, target)
        yield client
    except TransportError as error:
        raise PushError(_explained(error, target)) from None
    except SerializationError:
        raise PushError(
            f"{target.server} gave an answer that is not OpenSearch's. Check any proxy between."
        ) from None
    finally:
        client.close()


def reason_of(error: Any) -> str:
    """From the "error" of one of OpenSearch's answers."""
    if not isinstance(error, dict):
        return "no reason was given"
    while isinstance(cause := error.get("caused_by"), dict) and cause.get("reason"):
        error = cause
    return str(error.get("reason") or error.get("type"))[:300]


def _greet(client: OpenSearch, target: Target) -> None:
    about = None
    try:
        about = client.info(request_timeout=GREETING_TIMEOUT)
    except SerializationError, AttributeError:  # the latter, on an error that is a JSON list
        pass
    except opensearchpy.ConnectionError as error:
        if not isinstance(error.info, UnicodeError):
            raise
    except TransportError as error:
        if error.status_code in (401, 403, *BUSY):
            raise
    if not (isinstance(about, dict) and "OpenSearch" in str(about.get("tagline"))):
        raise PushError(
            f"{target.server} answers, but is not OpenSearch. Check the URL: "
            "OpenSearch's port is usually 9200, and only the alias follows it."
        )


def _tls() -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=os.environ.get(CA_FILE) or None)
    except OSError as error:
        raise SettingsError(
            f"{CA_FILE} must name a file of PEM certificates: {error.strerror}."
        ) from error


def _authorization() -> dict[str, str]:
    user, password, token = (os.environ.get(name, "") for name in (USERNAME, PASSWORD, TOKEN))
    if token := token.strip():
        if not (token.isascii() and token.isprintable()):
            raise SettingsError(f"{TOKEN} must be one line of ASCII characters.")
        return {"authorization": f"Bearer {token}"}
    if bool(user) != bool(password):
        raise SettingsError(f"Set both {USERNAME} and {PASSWORD}, or neither.")
    login = b64encode(os.fsencode(f"{user}:{password}")).decode()
    return {"authorization": f"Basic {login}"} if user else {}


def _explained(error: TransportError, target: Target) -> str:
    """Only OpenSearch's own reasons are quoted: another server's page may echo the credentials."""
    server, detail = target.server, error.info
    if isinstance(error, opensearchpy.SSLError):
        if "CERTIFICATE_VERIFY_FAILED" in error.error:
            return (
                f"The certificate of {server} is not trusted: {error.error}. Use the host name "
                f"that it was made for, and put its authority's PEM file in {CA_FILE}."
            )
        return f"{server} did not agree on TLS: {error.error}. If it has none, use http://."
    if isinstance(error, opensearchpy.ConnectionError):
        cause = getattr(getattr(detail, "__cause__", None), "strerror", None) or "it gave no answer"
        return (
            f"{server} cannot be reached: {cause}. Check that OpenSearch is running there, and "
            "whether it needs https://. Then push again: what was sent is kept."
        )
    login = f"{USERNAME} and {PASSWORD}, or {TOKEN}"
    if error.status_code == 401:
        return f"{server} wants a valid login. Set {login}."
    reason = reason_of(detail.get("error") if isinstance(detail, dict) else None)
    if error.status_code == 403:
        return f"{server} forbids the push: {reason}. The login is that in {login}."
    return (
        f"{server} answered {error.status_code}: {reason}. "
        "Put that right, then push again: what was sent is kept."
    )
