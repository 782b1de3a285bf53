"""All that the live prompt needs of a search and of a hit, read before it is drawn."""

import re
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from orbcore.text import printable
from orbseek.api.index import Index
from orbseek.terminal.lines import Line, wrap
from orbseek.terminal.output import BOLD, DIM, GREEN, MATCH
from orbseek.terminal.pages import Layout
from orbseek.terminal.prompt.opening import REACH
from orbseek.wording import marked, notices_of, section_of
from searcher.hits import PARTIAL_NOTICE, Hit, Results
from searcher.request import SearchRequest

_ENDING = re.compile(r" (?:[-–—|·] [^-–—|·]+|\([^()]+\))$")


class Answer(NamedTuple):
    request: SearchRequest
    results: Results
    total: int
    rows: list[list[Line]]
    notices: list[str]


class Preview(NamedTuple):
    head: list[Line]  # stays in sight
    lines: list[Line]
    passage: int = 0  # its line


def answer(index: Index, request: SearchRequest, with_snippets: bool) -> Answer:
    results = index.answer(request)
    is_partial = request.partial and results.has_hits
    if request.partial and not is_partial:  # it starts no word, so it may be a misspelt one
        results = index.answer(replace(request, partial=False))
    several = len(results.searcher.snapshots) > 1
    titles = _without_site_name([hit.title for hit in results])
    rows = [_row(*one, several, with_snippets) for one in zip(results, titles, strict=True)]
    notices = results.notices if is_partial else notices_of(results)
    shown = [printable(one) for one in notices if one != PARTIAL_NOTICE]  # the count says that
    return Answer(request, results, results.total, rows, shown)


def _without_site_name(titles: list[str]) -> list[str]:
    """An ending that several of them share only takes room."""
    endings = [found[0] if (found := _ENDING.search(title)) else "" for title in titles]
    counts = Counter(ending for _, ending in set(zip(titles, endings, strict=True)))
    pairs = zip(titles, endings, strict=True)
    return [title.removesuffix(end) if counts[end] > 2 else title for title, end in pairs]


def _row(hit: Hit, title: str, with_index: bool, with_snippet: bool) -> list[Line]:
    address = printable(hit.url or hit.id)
    section = section_of(hit)
    where = [(GREEN, address.partition("://")[2] or address)]
    if with_index:
        where.insert(0, (DIM, f"{printable(hit.index)} "))
    row = [[(BOLD, title or address)], [("", section)] if section else where]
    if with_snippet:
        row.append([one for plain, match in marked(hit) for one in ((DIM, plain), (MATCH, match))])
    return row


def preview(hit: Hit, width: int) -> Preview:
    layout = Layout(hit.part(reach=REACH), width)
    facts = [(GREEN, printable(hit.url or hit.id))]
    if hit.date:
        facts.append((DIM, f" · {printable(hit.date[:10])}"))
    head = [line for line, _ in wrap(facts, width)][:2]
    return Preview([*head, []], layout.lines, layout.passage)
