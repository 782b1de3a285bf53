"""Prints hits."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple
from typing import TYPE_CHECKING

from orbcore.text import printable
from orbseek.terminal.output import BOLD, DIM, GREEN, MATCH, linked, notice, styled, wrapped
from orbseek.wording import counted, marked, notices_of, section_of
from searcher.hits import Hit, Results

if TYPE_CHECKING:
    from searcher.explain import Explanation

INDENT = " " * 4
NAMED_COPIES = 2
MAX_FACET_VALUES = 20  # --json has more


def show_query(query: str) -> None:
    print(styled(f"> {printable(query)}", BOLD), end="\n\n")


def show_results(results: Results) -> None:
    notice(*notices_of(results))
    first = results.request.offset + 1
    show_hits(results, first, len(results.searcher.snapshots) > 1)
    for line in facet_lines(results):
        print(wrapped(line, ""))
    if results.has_hits:
        notice(position(first, len(results), results.total))


def position(first: int, shown: int, total: int) -> str:
    if not shown:
        return f"There is nothing at that offset: the query has {counted(total, 'hit')}."
    if shown == total:
        return f"{counted(total, 'hit')}."
    if shown == 1:
        return f"Hit {first:,} of {total:,}."
    return f"Hits {first:,}-{first + shown - 1:,} of {total:,}."


def facet_lines(results: Results) -> Iterator[str]:
    for name, values in results.facets.items():
        listed = [f"{one['value']} ({one['count']:,})" for one in values[:MAX_FACET_VALUES]]
        more = ", …" if len(values) > MAX_FACET_VALUES else ""
        yield f"{printable(name)}: {', '.join(listed) or 'no hit has one'}{more}"


def show_hits(hits: Sequence[Hit], first: int, with_index: bool) -> None:
    for number, hit in enumerate(hits, first):
        address = printable(hit.url or hit.id)
        lines = [wrapped(linked(styled(hit.title or address, BOLD), address), f"{number:2}. ")]
        if trail := section_of(hit):
            lines.append(wrapped(styled(trail, DIM), INDENT))
        lines.append(INDENT + linked(styled(address, GREEN), address))  # unbroken, to be copied
        facts = filter(None, (hit.index if with_index else "", (hit.date or "")[:10]))
        label = styled(printable(" · ".join(facts)), DIM)
        snippet = "".join(plain + styled(match, MATCH) for plain, match in marked(hit))
        if label or snippet:
            lines.append(wrapped(" · ".join(filter(None, (label, snippet))), INDENT))
        if copies := hit.copies:
            more = f" and {len(copies) - NAMED_COPIES} more" if len(copies) > NAMED_COPIES else ""
            named = printable(", ".join(copies[:NAMED_COPIES]))
            lines.append(INDENT + styled(f"Also at {named}{more}", DIM))
        print(*lines, sep="\n", end="\n\n", flush=True)


def show_explanation(explained: Explanation) -> None:
    print(*explanation_lines(explained), sep="\n")


def explanation_lines(explained: Explanation) -> Iterator[str]:
    width = max((len(share.term) for share in explained.shares), default=0) + 2
    if explained.shares:
        yield styled(f"{'Term':{width + 4}}{'Field':11}{'Count':>6}{'IDF':>8}{'Share':>10}", BOLD)
    for term, field, count, idf, share in map(astuple, explained.shares):
        yield f"{printable(term):{width + 4}}{field:11}{count:6}{idf:8.2f}{share:10.4f}"
    yield f"{'Cosine':{width + 29}}{explained.cosine:10.4f}"
    yield f"{f'PageRank {explained.pagerank:.2e} adds':{width + 29}}{explained.boost:10.4f}"
    for name, meaning, value, adds in map(astuple, explained.signals):
        yield f"{name:{width + 21}}{value:8.2f}{adds:10.4f}  {styled(meaning, DIM)}"
    yield f"{'Score':{width + 29}}{explained.score:10.4f}"
    place = f"Rank {explained.rank:,} of {explained.hits:,}" if explained.rank else "Not a hit"
    shown = "" if explained.shown in ("", explained.id) else f", shown as {explained.shown}"
    yield printable(f"{place} for: {explained.query}{shown}")
