"""What a page's JSON-LD says of the page itself, in schema.org's words."""

import html
import json
import re
from collections.abc import Iterator
from typing import Any

from crawler.urls import resolve

MAX_SCRIPTS, MAX_SCRIPT_LENGTH = 20, 1_000_000
PROPERTIES = (
    "datePublished dateCreated uploadDate datePosted dateModified author keywords description"
)

# These are on a page without being its subject.
_PARTS = re.compile(
    r"Answer|Blog|Brand|Comment|ImageObject|Person|Review|SiteNavigationElement|WebSite|WP\w+"
    r"|\w*(?:List|Organization|Page)|"
)

type Node = dict[str, Any]


def statements(url: str, scripts: list[str]) -> Iterator[tuple[str, str]]:
    """Pairs of a property and a value, of the page's subject or else of the page."""
    nodes = [node for script in scripts[:MAX_SCRIPTS] for node in _nodes(script)]
    by_id = {node["@id"]: node for node in nodes if isinstance(node.get("@id"), str)}
    pages = [node for node in nodes if _type(node).endswith("Page")]
    subjects = [node for node in nodes if not _PARTS.fullmatch(_type(node))]
    articles = [node for node in subjects if _type(node).endswith(("Article", "Posting"))]
    subjects = articles or subjects
    if len({str(node.get("headline") or node.get("name")) for node in subjects}) > 1:  # a listing
        subjects = [node for node in subjects if _is_at(url, node)]
    for name in PROPERTIES.split():
        texts = (_texts(node.get(name), by_id) for node in subjects + pages)
        for text in next(filter(None, texts), ()):
            yield name, html.unescape(text)


def _nodes(script: str) -> list[Node]:
    """The outermost ones. Those inside them are comments, related articles and the like."""
    try:
        parsed = json.loads(script[:MAX_SCRIPT_LENGTH], strict=False)
    except ValueError, RecursionError:
        return []
    nodes = _objects(parsed)
    for key in "@graph", "mainEntity":
        nodes += [inner for node in nodes for inner in _objects(node.get(key))]
    return nodes


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _objects(value: Any) -> list[Node]:
    return [item for item in _listed(value) if isinstance(item, dict)]


def _type(node: Node) -> str:
    names = [name for name in _listed(node.get("@type")) if isinstance(name, str)]
    return names[0].rpartition("/")[2] if names else ""


def _is_at(url: str, node: Node) -> bool:
    places = (node.get(key) for key in ("url", "@id", "mainEntityOfPage"))
    links = (place.get("@id") if isinstance(place, dict) else place for place in places)
    return any(
        isinstance(link, str) and link.isprintable() and resolve(url, link) == url for link in links
    )


def _texts(value: Any, by_id: dict[str, Node]) -> list[str]:
    """A node, or a reference to one, stands for its name."""
    texts = []
    for item in _listed(value):
        if isinstance(item, dict):
            named = item if "name" in item else by_id.get(str(item.get("@id")), item)
            texts.append(named.get("name") or named.get("@value"))
        else:
            texts.append(item)
    return [text for text in texts if isinstance(text, str) and text]
