"""What a page tells crawlers, in its meta and link elements and in its headers."""

import re
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from crawler.extract import head
from crawler.extract.html import Parsed
from crawler.policies.scope import is_among
from crawler.records import Reading
from crawler.urls import origin, resolve
from orbcore.store.display import DisplayRules
from orbcore.store.documents import NOFOLLOW, Document
from orbcore.store.links import targets_of

MAX_FEEDS = 10

_FEEDS = ("application/rss+xml", "application/atom+xml")
_REFRESH = re.compile(r"""\s*([\d.]+)[\s;,]+(?:url\s*=\s*)?(["']?)(.+?)\2?\s*""", re.I | re.S)
_CANONICAL = re.compile(r"""<([^<>]*)>[^,<]*\brel="?canonical""", re.IGNORECASE)
# In "otherbot: noindex" a name comes first, but these are rules that take a value.
_NAMED = re.compile(r"\s*(?!max-|unavailable_after)([a-z][\w-]*)\s*:(.*)")


class Directives(NamedTuple):
    noindex: str  # where it says so
    nofollow: bool
    canonical: str  # if that is another URL
    refresh: str
    at_once: bool  # the refresh does not wait for anyone to read
    feeds: list[str]
    display: DisplayRules


def read(parsed: Parsed, headers: dict[str, str], reading: Reading) -> Directives:
    url, base, robot = parsed.document.id.decode(), parsed.base, reading.robot_name
    written = [",".join(_header_rules(headers.get("X-Robots-Tag", ""), robot))]
    rules = dict.fromkeys(_words(written[0]), "X-Robots-Tag")
    refresh, feeds = headers.get("Refresh", ""), []
    canonicals = {resolve(url, link) for link in _CANONICAL.findall(headers.get("Link", ""))}
    for attributes in head.elements(parsed.head, b"meta", b"robots", b"refresh", robot.encode()):
        name, content = attributes.get("name", "").lower(), attributes.get("content", "")
        if name in ("robots", robot):
            written.append(content)
            rules |= dict.fromkeys(_words(content), f'<meta name="{name}">')
        elif attributes.get("http-equiv", "").lower() == "refresh":
            refresh = refresh or content
    for attributes in head.elements(parsed.head, b"link", b"canonical", b"sitemap", b"+xml"):
        kinds, href = attributes.get("rel", "").lower().split(), attributes.get("href", "")
        if "canonical" in kinds:
            canonicals.add(resolve(base, href))
        elif "sitemap" in kinds or ("alternate" in kinds and attributes.get("type") in _FEEDS):
            feeds.append(resolve(base, href))
    canonical = canonicals.pop() if len(canonicals) == 1 else ""  # conflicting ones are ignored
    moves = _REFRESH.fullmatch(refresh[:10_000])
    target = resolve(base, moves[3]) if moves else ""
    display = DisplayRules.parse(";".join(written))
    source = rules.get("noindex") or rules.get("none")
    if source and is_among(origin(url), reading.ignore_noindex):
        source = None
    nofollow = "nofollow" in rules or "none" in rules
    if not source and 0 < display.unavailable_after < time.time():
        source = "its unavailable_after date"
    return Directives(
        f"{source} says so" if source else "",
        nofollow and not is_among(origin(url), reading.ignore_nofollow),
        "" if canonical == url else canonical,
        "" if target == url else target,
        bool(moves and re.fullmatch(r"0*[0-5]?(\..*)?", moves[1])),
        feeds[:MAX_FEEDS],
        display,
    )


def with_nofollow(document: Document) -> Document:
    links = np.frombuffer(document.links, "<u4").reshape(-1, 4).copy()
    links[:, 3] |= NOFOLLOW
    return document._replace(links=links.tobytes())


def unendorsed(document: Document) -> bytes:
    """The URLs of its own site that it only links to with nofollow, each ended by \\n."""
    if NOFOLLOW not in document.links[12::16]:  # the low byte of each link's flags
        return b""
    links = np.frombuffer(document.links, "<u4").reshape(-1, 4)
    # A <link> has no place in the text. It passes no rank, but nobody has disowned it.
    is_disowned = np.logical_and(links[:, 3] & NOFOLLOW, links[:, 2])
    if not is_disowned.any():
        return b""
    disowned = np.flatnonzero(np.bincount(links[:, 0], ~is_disowned) == 0).tolist()
    site, targets = f"{origin(document.id.decode())}/".encode(), targets_of(document)
    return b"".join(targets[at] + b"\n" for at in disowned if targets[at].startswith(site))


def _words(rules: str) -> list[str]:
    """The names of the rules, without values as in "max-image-preview: none"."""
    return re.findall(r"[\w-]+", re.sub(r":\s*[\w-]+", "", rules.lower())) if rules else []


def _header_rules(fields: str, robot: str) -> Iterator[str]:
    """The rules of X-Robots-Tag headers that are for this robot, or for all."""
    for field in fields.lower().split(";") if fields else ():
        ours = True
        for rule in field.split(","):
            if named := _NAMED.fullmatch(rule):
                ours, rule = named[1] in (robot, "robots"), named[2]
            if ours:
                yield rule
