"""Which of a row's fields is its id, its title and its text: by their usual names, or as chosen."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

# Names are compared without case or punctuation. Of several, the earliest counts.
_IDS = ("id", "docid", "documentid", "docno", "pid")
_URLS = ("url", "link", "permalink", "uri", "href", "pageurl", "sourceurl")
_OTHER_IDS = ("uuid", "guid", "uid", "identifier", "sku", "key", "slug", "pk")  # if it has no URL
_TITLES = ("title", "headline", "heading", "subject", "question", "name", "productname")
_TEXTS = (
    *("abstract", "text", "contents", "content", "body", "bodytext", "fulltext", "plaintext"),
    *("pagecontent", "article", "articlebody", "passage", "answer", "message"),
)
PLAIN_TEXTS = ("text", "contents")  # the others may hold HTML, or a file
_HTML = ("html", "bodyhtml", "contenthtml")
DESCRIPTIONS = ("description", "summary", "excerpt", "desc")
# Fields that say how a document is stored. Only these exact names count.
_SETTINGS = ("links", "markup", "metadata", "private", "robots")
_NAMED_ID = re.compile(r".*(?:[_ -](?i:id|no|number)|[a-z]Id|[a-z]ID)")


class Choices(NamedTuple):
    """What the operator has said about rows."""

    id: str = ""
    title: str = ""
    text: tuple[str, ...] = ()
    date_order: str = ""


class Layout(NamedTuple):
    """The names of a row's fields, by what each is. A part that the row lacks is None."""

    id: str | None
    url: str | None
    title: str | None
    html: str | None
    language: str | None
    texts: tuple[str, ...]
    others: tuple[str, ...]
    missing: tuple[str, ...]  # chosen, but not there

    @property
    def is_exact(self) -> bool:
        """Rows in an export's layout are taken as they are, with no tidying."""
        return self.id == "_id"

    @property
    def is_named(self) -> bool:
        return bool(self.id or self.url or self.title or self.html or self.texts)

    @property
    def is_collection(self) -> bool:
        return bool((self.id or self.url) and (self.html or self.texts))


def bare(name: str) -> str:
    return re.sub(r"[\W_]+", "", str(name).lower())


@lru_cache(maxsize=1024)
def layout_of(names: tuple[str, ...], choices: Choices) -> Layout:
    free = {
        name: bare(name)
        for name in sorted(names, key=lambda name: name != "_id")
        if name not in _SETTINGS
    }
    missing = []

    def take(wanted: Iterable[str]) -> str | None:
        found = next((name for one in wanted for name in free if free[name] == one), None)
        free.pop(found or "", None)
        return found

    def chosen(choice: str) -> str | None:
        """One field may be chosen twice, as both the id and the title."""
        alike = (name for name in names if bare(name) == bare(choice))
        found = choice if choice in names else next(alike, None)
        if found is None:
            missing.append(choice)
        free.pop(found or "", None)
        return found

    id = chosen(choices.id) if choices.id else None
    title = chosen(choices.title) if choices.title else None
    texts = [*filter(None, map(chosen, choices.text))]
    url = id if id and bare(id) in _URLS else take(_URLS)
    if not choices.id:
        first = [bare(name) for name in names[:1] if _NAMED_ID.fullmatch(str(name))]
        id = take(_IDS if url else (*_IDS, *_OTHER_IDS, *first))
    if not choices.title:
        title = take(_TITLES)
    html = None if choices.text else take(_HTML)
    while not choices.text and (text := take(_TEXTS)):
        texts.append(text)
    language = take(("language", "lang"))
    return Layout(id, url, title, html, language, tuple(texts), tuple(free), tuple(missing))
