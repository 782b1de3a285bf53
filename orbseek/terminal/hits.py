"""Prints hits."""

from collections.abc import Sequence
from dataclasses import astuple

from orbcore.text import printable
from orbseek.terminal.output import BOLD, DIM, GREEN, MATCH, linked, notice, styled, wrapped
from orbseek.wording import marked
from searcher.explain import Explanation
from searcher.hits import Hit, Results

INDENT = " " * 4
NAMED_COPIES = 2
MAX_TRAIL = 100  # a heading may be a function's whole signature


def show_query(query: str) -> None:
    print(styled(f"> {printable(query)}", BOLD), end="\n\n")


def show_results(results: Results) -> None:
    show_notices(results)
    show_hits(results)


def show_notices(results: Results) -> None:
    notice(*results.notices)
    if results.corrected:
        notice(f"No hits for {results.query}. Showing hits for: {results.corrected}")
    elif not results:
        notice(f"No hits for: {results.query}")
    elif results.suggestion:
        notice(f"Did you mean: {results.suggestion}")


def show_hits(hits: Sequence[Hit], first: int = 1) -> None:
    for number, hit in enumerate(hits, first):
        address = printable(hit.url or hit.id)
        lines = [wrapped(linked(styled(hit.title or address, BOLD), address), f"{number:2}. ")]
        if trail := " › ".join(heading for heading in hit.trail if heading not in hit.title):
            trail = trail if len(trail) <= MAX_TRAIL else trail[:MAX_TRAIL] + "…"
            lines.append(wrapped(styled(trail, DIM), INDENT))
        lines.append(INDENT + linked(styled(address, GREEN), address))  # unbroken, to be copied
        day = styled(printable(hit.date[:10]), DIM) if hit.date else ""
        snippet = "".join(plain + styled(match, MATCH) for plain, match in marked(hit))
        if day or snippet:
            lines.append(wrapped(" · ".join(filter(None, (day, snippet))), INDENT))
        if copies := hit.copies:
            more = f" and {len(copies) - NAMED_COPIES} more" if len(copies) > NAMED_COPIES else ""
            named = printable(", ".join(copies[:NAMED_COPIES]))
            lines.append(INDENT + styled(f"Also at {named}{more}", DIM))
        print(*lines, sep="\n", end="\n\n", flush=True)


def show_explanation(explained: Explanation) -> None:
    width = max((len(share.term) for share in explained.shares), default=0) + 2
    if explained.shares:
        print(styled(f"{'Term':{width + 4}}{'Field':11}{'Count':>6}{'IDF':>8}{'Share':>10}", BOLD))
    for term, field, count, idf, share in map(astuple, explained.shares):
        print(f"{printable(term):{width + 4}}{field:11}{count:6}{idf:8.2f}{share:10.4f}")
    print(f"{'Cosine':{width + 29}}{explained.cosine:10.4f}")
    print(f"{f'PageRank {explained.pagerank:.2e} adds':{width + 29}}{explained.boost:10.4f}")
    for name, meaning, value, adds in map(astuple, explained.signals):
        print(f"{name:{width + 21}}{value:8.2f}{adds:10.4f}  {styled(meaning, DIM)}")
    print(f"{'Score':{width + 29}}{explained.score:10.4f}")
    place = f"Rank {explained.rank:,} of {explained.hits:,}" if explained.rank else "Not a hit"
    shown = "" if explained.shown in ("", explained.id) else f", shown as {explained.shown}"
    print(printable(f"{place} for: {explained.query}{shown}"))
