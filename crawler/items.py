"""A page as users' item pipelines and feeds see it, and their changes to it."""

from html import escape
from typing import Any

from itemadapter import ItemAdapter

from crawler.records import Download, Page
from orbcore.store.crawldb import unpack_document
from orbcore.store.documents import Document
from orbcore.store.links import targets_of, with_links
from orbcore.store.pages import squeeze

type Item = dict[str, Any]


def item_of(page: Page, whole: bool) -> Item:
    """Unless it is wanted `whole`, the page stays compressed, and the item only names it."""
    return _item(unpack_document(page.document)) if whole else {"url": page.fetched.url}


def as_edited(page: Page, item: object) -> Page:
    """The page with the item's title and text. New text loses its anchor text and fragments, and
    its headings too unless it has as many lines as before."""
    fields, document = ItemAdapter(item), unpack_document(page.document)
    before = _item(document)
    title, text = (str(fields.get(name) or "") for name in ("title", "text"))
    if (title, text) == (before["title"], before["text"]):
        return page
    if text != before["text"]:
        new = text.encode(errors="replace")
        fits = new.endswith(b"\n") and new.count(b"\n") == len(document.roles)
        plain = Document(*document[:4], text=new, roles=document.roles if fits else b"")
        document = with_links(plain.with_structure(""), targets_of(document))
    document = document._replace(title=" ".join(title.split()).encode(errors="replace"))
    return page._replace(document=squeeze(document.pack()), body=squeeze(_response(document)))


def _response(document: Document) -> bytes:
    """To store for the real one, which would bring back what a pipeline has taken out."""
    item = _item(document)
    markup = [f"<title>{escape(item['title'])}</title>"]
    markup += [f"<p>{escape(line)}</p>" for line in item["text"].splitlines()]
    markup += [f'<a href="{escape(link)}"></a>' for link in item["links"]]
    headers = {"Content-Type": "text/html; charset=utf-8"}
    return Download(item["url"], headers, "".join(markup).encode()).pack()


def _item(document: Document) -> Item:
    return {
        "url": document.id.decode(),
        "title": document.title.decode(),
        "text": document.text.decode(),
        "links": [target.decode() for target in targets_of(document)],
    }
