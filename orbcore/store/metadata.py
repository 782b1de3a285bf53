"""What is known of a document besides its text. An import may add any other name."""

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


def date_of(metadata: Metadata) -> str:
    return next((str(metadata[name]) for name in DATES if name in metadata), "")
