"""How counts become weights. The indexer compiles this, and the searcher explains with it."""

from typing import Any

from orbcore.store.layout import Field

TITLE, HEADINGS, BODY = int(Field.TITLE), int(Field.HEADINGS), int(Field.BODY)


def field_weight(counts: Any, field: int, title_repeats: float, k: float, field_k: float) -> Any:
    """A term's weight in one field of a page, before the norm, given its count in each field."""
    count = float(counts[field])
    if field == BODY:
        count += counts[HEADINGS] + title_repeats * counts[TITLE]
    else:
        k = field_k
    return count * (1 + 1 / k) / (1 + count / k)  # (k + 1) tf / (tf + k), or tf if k is infinite


def is_significant(count: Any, least: int, most: int) -> Any:
    """Whether a term that occurs so often is within Luhn's cut-offs."""
    return (count >= least) & ((count <= most) | (most == 0))
