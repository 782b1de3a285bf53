"""A stored page, or one section of it, as a tree to show. `nodes` describes the tree, `parts`
chooses what to read, `elements` and `tree` build it, and `markdown` writes it."""

from searcher.reading.markdown import as_markdown
from searcher.reading.parts import (
    Part,
    Section,
    UnknownFragmentError,
    found_for,
    outline,
    read,
    read_found,
    sections,
)

__all__ = [
    "Part",
    "Section",
    "UnknownFragmentError",
    "as_markdown",
    "found_for",
    "outline",
    "read",
    "read_found",
    "sections",
]
