"""Documents that a program hands over as mappings, such as the items of anyone's spider."""

from collections.abc import Iterator, Mapping
from typing import Any

from crawler.importers.pages import Markup
from crawler.importers.records import TOO_LONG, Bad, Private, Record, Unlinked, id_fault, plain
from crawler.privacy import LOGIN, PRIVATE_ADDRESS
from crawler.records import Download
from crawler.urls import is_private, resolve
from orbcore.store.links import with_links
from orbcore.textfiles import MAX_RECORD_LENGTH

_NOWHERE = "http://item.invalid/"  # what links are resolved against, where there is no URL


def read_item(item: object) -> Iterator[Record | Markup]:
    """It has `url` or `id`, and `html` or `title` and `text`."""
    if not isinstance(item, Mapping):
        yield Bad(0, f"it is a {type(item).__name__}, not a dict")
        return
    written, id, title, text = (_text(item.get(name)) for name in ("url", "id", "title", "text"))
    url = resolve(written.strip(), "")
    id, html = id or url or written, item.get("html")
    html = html if isinstance(html, bytes) else _text(html)
    if not id:
        yield Bad(0, 'it has no "url" or "id"')
    elif not (html or title or text):
        yield Bad(0, f'{id} has no "html", "title" or "text"')
    elif fault := id_fault(id.encode(errors="replace")):
        yield Bad(0, fault)
    elif len(html) + len(title) + len(text) > MAX_RECORD_LENGTH:
        yield Bad(0, f"{id}: {TOO_LONG}")
    else:
        if item.get("private") or (url and is_private(url)):
            yield Private(
                id.encode(errors="replace"), LOGIN if item.get("private") else PRIVATE_ADDRESS
            )
        yield _markup(id, url, html, title) if html else _plain(item, id, url, title, text)


def _markup(id: str, url: str, html: str | bytes, title: str) -> Markup:
    """Bytes are decoded as their own markup says."""
    if isinstance(html, bytes):
        download = Download(url or _NOWHERE, {"Content-Type": "text/html"}, html)
    else:
        headers = {"Content-Type": "text/html; charset=utf-8"}
        download = Download(url or _NOWHERE, headers, html.encode(errors="replace"))
    return Markup(download, id=id, url=url, title=" ".join(title.split()))


def _plain(item: Mapping[str, Any], id: str, url: str, title: str, text: str) -> Record:
    record = plain(0, id, title, text)
    if isinstance(record, Bad):
        return record
    document = record.document._replace(url=url.encode() if url != id else b"")
    links = item.get("links")
    if not isinstance(links, list | tuple):
        return Unlinked(document)
    targets = (resolve(url, _text(link)) if url else _text(link) for link in links)
    encoded = (target.encode(errors="replace") for target in targets)
    return with_links(document, [target for target in encoded if not id_fault(target)])


def _text(value: Any) -> str:
    """Selectors and item loaders give lists."""
    if isinstance(value, list | tuple):
        return "\n".join(filter(None, map(_text, value)))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None else str(value).replace("\0", "")
