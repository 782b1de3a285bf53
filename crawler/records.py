"""What the parts of a crawl hand each other. All are plain values, so they can cross processes."""

from typing import NamedTuple

from store.crawls import Outcome


class Download(NamedTuple):
    """A wanted response, with its transfer compression undone."""

    url: str
    headers: bytes  # lines, each ended by CR LF; never a cookie
    body: bytes
    content_type: str
    language: str


class Page(NamedTuple):
    """A download, extracted and ready to store."""

    document: bytes
    body: bytes
    targets: bytes  # as in the document


class NoPage(NamedTuple):
    """Why a URL gave no page."""

    outcome: Outcome
    reason: str
    detail: str = ""
    status: int = 0  # of the response, if there was one
    retry_after: float | None = None  # set if it is worth trying again, after this many seconds
