"""What the parts of a crawl hand each other. All are plain values, so they can cross processes."""

import hashlib
from typing import NamedTuple, Self

from crawler.settings import CrawlSettings
from orbcore.errors import SettingsError
from orbcore.store.crawl_records import FetchRecord, Outcome
from orbcore.store.metadata import Metadata

# The reasons that more than one part acts on.
DISALLOWED = "disallowed by robots.txt"
DUPLICATE = "duplicate"
LOGIN_FAILED = "login failed"  # by a form
LOGIN_REQUIRED = "login required"
NOINDEX = "noindex"
NOT_A_SITEMAP = "no sitemap or feed there"
NOT_A_PAGE = "not a page"
NO_TEXT = "file with no text"
NO_ISSUER = "its certificate's issuer is unknown"  # the detail of a TLS failure
PRIVATE = "private address"
REFUSED = "connection refused"
SHELL = "empty JavaScript shell"
TOO_LARGE = "too large"
UNREADABLE = "unreadable"
VIEW = "a view of another page"
WITHDRAWALS = ("HTTP 410", NOINDEX, DISALLOWED)  # by which a site says that a page is to go
DENIALS = ("HTTP 401", "HTTP 403", "HTTP 451", LOGIN_REQUIRED)

# Raised when extraction finds more in the same bytes, so that unchanged pages are read again.
READER_VERSION = 1
HOW_TO_READ = ("Content-Type", "Content-Language", "Link", "Refresh", "X-Robots-Tag")  # headers


def digest(*parts: bytes) -> bytes:
    hasher = hashlib.sha256()
    for part in parts:
        hasher.update(b"%d:" % len(part))
        hasher.update(part)
    return hasher.digest()[:16]


class FetchRequest(NamedTuple):
    """All that it takes to fetch a URL."""

    url: str
    trusted: bool = False  # no public site led here, so its address may be private
    sitemap: bool = False  # it is wanted as a sitemap or feed, and not as a page
    seed: bool = False  # it may be either
    any_type: bool = False  # read its body, whatever its Content-Type
    anonymous: bool = False  # send no credentials
    known: FetchRecord | None = None  # its last good response, to compare with

    def compare(self, result: Fetched) -> Fetched:
        """The result, unless it is the response that is known."""
        if not (self.known and isinstance(result, Download)):
            return result
        same = (self.known.digest, self.known.login) == (result.digest(), result.login)
        return (
            Unchanged(result.private, result.maybe_private, *result.validators())
            if same
            else result
        )


class Download(NamedTuple):
    """A wanted response, with its transfer compression undone."""

    url: str
    headers: dict[str, str]  # only those that say how to read or revalidate it; never a cookie
    body: bytes
    private: bool = False  # it came from an address that is not public
    login: bool = False  # it was asked for with credentials
    sitemap: bool = False
    seed: bool = False
    rendered: bool = False  # its scripts have been run
    maybe_private: bool = False  # it came through a proxy, from an address that may not be public

    def validators(self) -> tuple[str, str]:
        """Its ETag and Last-Modified, if they can be sent back."""
        etag, modified = self.headers.get("ETag", ""), self.headers.get("Last-Modified", "")
        both = etag + modified
        return (etag, modified) if both.isascii() and both.isprintable() else ("", "")

    def digest(self) -> bytes:
        """The same for two responses that would be read in the same way."""
        fields = "\n".join([self.headers.get(name, "") for name in HOW_TO_READ])
        return digest(fields.encode(), self.body)

    def pack(self) -> bytes:
        lines = "".join([f"{name}: {value}\r\n" for name, value in self.headers.items()])
        return b"".join((lines.encode("latin-1", "replace"), b"\r\n", self.body))

    @classmethod
    def unpack(cls, url: str, packed: bytes) -> Self:
        head, _, body = (b"\r\n" + packed).partition(b"\r\n\r\n")
        fields = (line.partition(": ") for line in head.decode("latin-1").split("\r\n")[1:])
        return cls(url, {name: value for name, _, value in fields}, body)


class Unchanged(NamedTuple):
    """The response is the one that is known, so nothing was parsed."""

    private: bool
    maybe_private: bool
    etag: str
    modified: str


class Page(NamedTuple):
    """A download, read and ready to store."""

    fetched: FetchRecord
    document: bytes = b""  # packed and squeezed, as is the body
    body: bytes = b""
    targets: bytes = b""  # as in the document
    asks_password: bool = False
    secret_urls: dict[str, str] | None = None  # its links as they were written; never stored
    dates: dict[str, Metadata] | None = None  # of the pages that it lists
    dropped: str = ""  # why a user's item pipeline does not want it stored


class FetchFailure(NamedTuple):
    """Why a URL gave no page."""

    outcome: Outcome
    reason: str
    detail: str = ""
    status: int = 0  # of the response, if there was one
    retry_after: float | None = None  # set if it is worth trying again, after this many seconds
    private: bool = False


Fetched = Download | Unchanged | FetchFailure
Result = Page | Unchanged | FetchFailure


class Reading(NamedTuple):
    """The settings that extraction depends on."""

    robot_name: str = "orbseek"
    content: tuple[str, ...] = ()
    template: tuple[str, ...] = ()
    ignore_noindex: tuple[str, ...] = ()  # hosts
    ignore_nofollow: tuple[str, ...] = ()

    @classmethod
    def of(cls, settings: CrawlSettings) -> Self:
        reading = cls(
            settings.robot_name,
            settings.content_selectors,
            settings.template_selectors,
            settings.ignore_noindex,
            settings.ignore_nofollow,
        )
        for selector in (*reading.content, *reading.template):
            from selectolax.lexbor import LexborHTMLParser, SelectolaxError

            try:
                LexborHTMLParser("").css(selector)
            except SelectolaxError:
                raise SettingsError(
                    f"{selector!r} in the config is not a CSS selector. "
                    'Selectors look like "main", "#sidebar" or "div.menu".'
                ) from None
        return reading

    def reader(self) -> bytes:
        """A digest of all else that decides what is read from a response."""
        parts = READER_VERSION, self.robot_name, self.ignore_noindex, self.ignore_nofollow
        return digest(repr(parts).encode())[:4]

    def selectors(self) -> bytes:
        """A digest of them; empty if there are none."""
        if not (self.content or self.template):
            return b""
        return digest("\n".join(self.content).encode(), "\n".join(self.template).encode())[:8]
