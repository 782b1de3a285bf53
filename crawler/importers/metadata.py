"""A row's other fields as metadata: flat, with dates, authors and tags under the shared names."""

import json
import math
import re
from collections.abc import Collection, Iterable, Mapping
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
_LISTS = (list, tuple, set)

type Fields = list[tuple[str, Any]]


@lru_cache(maxsize=4096)
def names_of(field: str) -> tuple[str, str]:
    """The name that a query can use for a field, and the shared name that it stands for, if any."""
    own = re.sub(r"\W+", "_", str(field).lower()).strip("_") or "column"
    return own, LAST_MODIFIED if field == LAST_MODIFIED else _SHARED.get(bare(field), "")


@lru_cache(maxsize=1024)
def _final_names(fields: tuple[str, ...]) -> list[tuple[str, str]]:
    """Of the fields that stand for one shared name, its namesake takes it, or else the first."""
    names = list(map(names_of, fields))
    takers = {shared: own for own, shared in reversed(names)}
    takers |= {own: own for own, shared in names if own == shared}
    return [(own, shared if takers[shared] == own else "") for own, shared in names]


def flattened(fields: Iterable[tuple[str, Any]], depth: int = 0) -> Fields:
    """Values and lists of values. The `b` of an object `a` is named `a_b`."""
    if depth > MAX_DEPTH:
        raise ValueError(f"its fields are nested more than {MAX_DEPTH} deep")
    flat: Fields = []
    for name, value in fields:
        if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
            flat.append((name, value))
        elif isinstance(value, _LISTS):
            flat += _lists(name, value, depth)
        elif isinstance(value, str) or not isinstance(value, Mapping):
            if text := _cleaned(as_text(value)):
                flat.append((name, text))
        else:
            inner = ((f"{name}_{key}" if name else str(key), one) for key, one in value.items())
            flat += flattened(inner, depth + 1)
    return flat


def _lists(name: str, items: Collection[Any], depth: int) -> Fields:
    """A list of objects becomes a list for each of their fields."""
    kinds = set(map(type, items))
    if isinstance(items, set):
        items = sorted(items, key=str)
    if kinds == {str}:
        return [(name, [*filter(None, map(_cleaned, items))])]
    if float in kinds and len(items) > MAX_NUMBERS:
        return []
    lists: dict[str, list[Value]] = {}
    for key, inner in flattened(((name, item) for item in items), depth + 1):
        lists.setdefault(key, []).extend(inner if isinstance(inner, list) else [inner])
    return [*lists.items()]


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


def dates_in(rows: list[dict[str, Any]]) -> list[str]:
    names = [name for name in set().union(*rows) if names_of(name)[1] in DATES]
    return [
        date.strip() for name in names for row in rows if isinstance(date := row.get(name), str)
    ]


def metadata_of(fields: Fields, date_order: str) -> tuple[Metadata, list[tuple[str, str]]]:
    """The metadata, and each date that was kept as mere text, with the reason."""
    metadata: Metadata = {}
    doubts = []
    names = _final_names(tuple([field for field, _ in fields]))
    for (own, shared), (_, value) in zip(names, fields, strict=True):
        if not shared:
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
    return filter(None, map(str.strip, map(str, items)))
