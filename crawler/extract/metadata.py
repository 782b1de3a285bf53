"""A web page's dates, authors, tags and description, from the many ways to declare them."""

import re
from collections.abc import Iterable

from orbcore.dates import iso_date
from orbcore.store.metadata import AUTHOR, DESCRIPTION, MODIFIED, PUBLISHED, TAGS, Metadata

MAX_TEXT_LENGTH = 1000  # characters, of a description or a list of keywords
MAX_NAME_LENGTH = 100  # of an author or a tag
MAX_NAMES = 20  # more keywords than this are an index of the page, and not its tags

CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\ud800-\udfff]")
KEYWORDS = "keywords"
# The names of meta tags and schema.org properties, in lower case. The first that a page has wins.
_NAMES = {
    PUBLISHED: "datepublished article:published_time og:published_time citation_publication_date "
    "citation_date citation_online_date dcterms.issued dc.date.issued dcterms.created "
    "dc.date.created datecreated dateposted uploaddate pubdate publishdate publish_date "
    "publication_date article:published dcterms.date dc.date date time",
    MODIFIED: "datemodified article:modified_time og:updated_time dcterms.modified "
    "dc.date.modified article:modified last-modified lastmod revised",
    AUTHOR: "author citation_author dcterms.creator dc.creator article:author",
    TAGS: "article:tag tag",
    KEYWORDS: "keywords news_keywords citation_keywords dcterms.subject dc.subject",
    DESCRIPTION: "description og:description twitter:description dcterms.description "
    "dc.description dcterms.abstract",
}
_FIELDS = {
    name: (rank, field)
    for field, names in _NAMES.items()
    for rank, name in enumerate(names.split())
}
# As in "sn-post-date" or "analytics.articleDate": the name that one site has made up.
_OWN_DATE = re.compile(r"[\W_](?:article|post|pub|publish)[\W_]?date$")
_UNSET_DATES = "0001-01-01", "1970-01-01"  # what programs write when they have none
_BY = re.compile(r"^by\s+", re.IGNORECASE)

type Statements = Iterable[tuple[str, str]]  # names and values
type Fields = dict[str, list[str]]


def one_line(text: str) -> str:
    return " ".join((text if text.isprintable() else CONTROLS.sub("", text)).split())


def fields_of(statements: Statements) -> Fields:
    said: dict[tuple[int, str], list[str]] = {}
    for name, value in statements:
        name = name.lower()
        if known := _FIELDS.get("date" if "date" in name and _OWN_DATE.search(name) else name):
            said.setdefault(known, []).append(value)
    found: Fields = {}
    for (_, field), values in sorted(said.items()):
        if field not in found and (cleaned := _cleaned(field, values)):
            found[field] = cleaned
    return found


def metadata_of(fields: Fields) -> tuple[Metadata, str]:
    """The metadata, and the keywords and tags as text."""
    found = fields.copy()
    keywords, tags = found.pop(KEYWORDS, []), found.pop(TAGS, [])
    metadata: Metadata = {
        field: [*values[:MAX_NAMES]] if field == AUTHOR else values[0]
        for field, values in found.items()
    }
    if tags or 0 < len(keywords) <= MAX_NAMES:
        metadata[TAGS] = [*(tags or keywords)[:MAX_NAMES]]
    return metadata, ", ".join(dict.fromkeys(tags + keywords))[:MAX_TEXT_LENGTH]


def _cleaned(field: str, values: list[str]) -> list[str]:
    if field in (PUBLISHED, MODIFIED):
        dates = (iso_date(one_line(value[:100]).replace("/", "-")) for value in values[:MAX_NAMES])
        return [date for date in dates if date and not date.startswith(_UNSET_DATES)]
    if field == DESCRIPTION:
        return [text for value in values if (text := one_line(value)[:MAX_TEXT_LENGTH].rstrip())]
    if field == AUTHOR:
        names = [_BY.sub("", one_line(value)) for value in values if "://" not in value]
    else:
        listed = one_line(",".join(values)[: 2 * MAX_TEXT_LENGTH]).replace(";", ",")
        names = [name.strip() for name in listed.split(",")]
    return [name for name in dict.fromkeys(names) if 0 < len(name) <= MAX_NAME_LENGTH]
