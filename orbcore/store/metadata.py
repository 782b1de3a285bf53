"""What is known of a document besides its text. An import may add any other name."""

from datetime import date
from unicodedata import normalize

type Value = str | int | float | bool
type Metadata = dict[str, Value | list[Value]]

# Dates, as `orbcore.dates.iso_date` writes them. A document's date is the first that it has.
PUBLISHED = "published"
MODIFIED = "modified"
LAST_MODIFIED = "last_modified"  # the server's header, which often only tells of a deployment
DATES = (PUBLISHED, MODIFIED, LAST_MODIFIED)

AUTHOR = "author"  # a list, as TAGS is
TAGS = "tags"
DESCRIPTION = "description"
MEDIA_TYPE = "media_type"  # of a file; left out for HTML
FILETYPE = "filetype"  # that type's usual extension, such as "docx"
YEAR = "year"  # an import's own; the index gives other pages their date's


def value_key(value: str) -> str:
    """The same for the spellings that a filter takes for one value."""
    return " ".join(normalize("NFKC", value).casefold().split())


def date_of(metadata: Metadata) -> str:
    return next((str(metadata[name]) for name in DATES if name in metadata), "")


def day_number(day: date) -> int:
    """As in 20250331."""
    return day.year * 10_000 + day.month * 100 + day.day
