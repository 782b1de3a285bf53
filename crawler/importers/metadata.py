"""A row's other fields as metadata: flat, with dates, authors and tags under the shared names."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from crawler.importers.dates import DateError, spelled_date
from crawler.importers.fields import DESCRIPTIONS, bare
from orbcore.secrets import without_secrets
from orbcore.store.metadata import (
    AUTHOR,
    DATES,
    DESCRIPTION,
    LAST_MODIFIED,
    MODIFIED,
    PUBLISHED,
    TAGS,
    Metadata,
    Value,
)

MAX_DEPTH = 8  # of objects and lists inside one another
MAX_NUMBERS = 100  # in a list; a longer one is an embedding, which nobody filters by

_USUAL_NAMES = {
    PUBLISHED: "published date publishedat publishedon publisheddate datepublished pubdate "
    "publishdate publicationdate created createdat createdon createddate datecreated creationdate "
    "posted postedat postdate dateposted timestamp datetime",
    MODIFIED: "modified modifiedat modifieddate datemodified lastmodified lastmod updated "
    "updatedat updatedon updateddate dateupdated lastupdated",
    AUTHOR: "author authors authorname authorsname creator byline writer",
    TAGS: "tags tag tagsname keywords labels labelsname",
    DESCRIPTION: " ".join(DESCRIPTIONS),
}
_SHARED = {one: name for name, usual in _USUAL_NAMES.items() for one in usual.split()}
# A comma may be inside one author's name, as in "Lee, Ann".
_SEPARATORS = {AUTHOR: re.compile(r"[;|\n]|,(?=\S)"), TAGS: re.compile(r"[,;|\n]")}
_NO_DATE = re.compile(r"\W*|n/?a|null|none|na[nt]|unknown|tb[ad]", re.IGNORECASE)

type Fields = list[tuple[str, Any]]


@lru_cache(maxsize=4096)
def names_of(field: str) -> tuple[str, str]:
    """The name that a query can use for a field, and the shared name that it stands for, if any."""
    own = re.sub(r"\W+", "_", str(field).lower()).strip("_") or "column"
    return own, LAST_MODIFIED if field == LAST_MODIFIED else _SHARED.get(bare(field), "")


def flattened(name: str, value: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Values and lists of values. The `b` of an object `a` is named `a_b`."""
    if depth > MAX_DEPTH:
        raise ValueError(f"its fields are nested more than {MAX_DEPTH} deep")
    if isinstance(value, str):
        if text := _cleaned(value):
            yield name, text
    elif isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        yield name, value
    elif isinstance(value, list) and all(isinstance(item, str) for item in value):
        yield name, [text for item in value if (text := _cleaned(item))]
    elif isinstance(value, list) and len(value) > MAX_NUMBERS and isinstance(value[0], float):
        return
    elif isinstance(value, Mapping):
        for key, inner in value.items():
            yield from flattened(f"{name}_{key}" if name else str(key), inner, depth + 1)
    elif isinstance(value, list | tuple | set):
        lists: dict[str, list[Value]] = {}
        for item in sorted(value, key=str) if isinstance(value, set) else value:
            for key, inner in flattened(name, item, depth + 1):
                lists.setdefault(key, []).extend(inner if isinstance(inner, list) else [inner])
        yield from lists.items()
    elif value is not None:
        yield from flattened(name, as_text(value))


def _cleaned(text: str) -> str:
    text = text.replace("\0", "").strip()
    return without_secrets(text) if text.startswith(("http://", "https://")) else text


def as_text(value: Any) -> str:
    """Selectors and item loaders give lists, and web APIs objects."""
    if isinstance(value, str):
        return value.replace("\0", "")
    if isinstance(value, list | tuple | Mapping):
        parts = value.values() if isinstance(value, Mapping) else value
        return "\n".join(as_text(one) for one in parts if one and not isinstance(one, bool))
    if isinstance(value, bytes):
        return as_text(value.decode(errors="replace"))
    if isinstance(value, float):
        return f"{value:.15g}" if math.isfinite(value) else ""  # pandas has NaN for nothing
    return "" if value is None else str(value)


def dates_in(row: Mapping[str, Any]) -> Iterable[str]:
    values = (value for name, value in row.items() if names_of(name)[1] in DATES)
    return (value.strip() for value in values if isinstance(value, str))


def metadata_of(fields: Fields, date_order: str) -> tuple[Metadata, list[tuple[str, str]]]:
    """The metadata, and each date that was kept as mere text, with the reason."""
    metadata: Metadata = {}
    doubts, given = [], {names_of(field)[0] for field, _ in fields}
    for field, value in fields:
        own, shared = names_of(field)
        if not shared or (own != shared and (shared in metadata or shared in given)):
            metadata[own] = value
        elif shared in _SEPARATORS:
            metadata[shared] = [*dict.fromkeys(_listed(value, _SEPARATORS[shared]))]
        elif shared == DESCRIPTION:
            metadata[shared] = " ".join(as_text(value).split())
        elif isinstance(value, bool):  # as in "published": true
            metadata[f"is_{own}"] = value
        else:
            written = as_text(value).partition("\n")[0]
            try:
                metadata[shared] = spelled_date(written, date_order)
            except DateError as error:
                if not _NO_DATE.fullmatch(written):
                    metadata[f"{own}_text"] = written
                    doubts.append((written, str(error)))
    return metadata, doubts


def _listed(value: Any, separators: re.Pattern[str]) -> Iterable[str]:
    """A table's cell may hold a list as JSON or Python writes it."""
    if isinstance(value, str) and value.startswith("[") and value.endswith("]"):
        with suppress(ValueError, RecursionError):
            value = json.loads(value if '"' in value else value.replace("'", '"'))
    items = value if isinstance(value, list) else separators.split(as_text(value))
    return filter(None, (as_text(item).strip() for item in items))
