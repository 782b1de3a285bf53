"""Prints what `queries` reports."""

from orbcore.text import printable
from orbseek.api.queries import QueriesReport
from orbseek.terminal.output import BOLD, notice, styled
from orbseek.wording import counted


def show_queries(report: QueriesReport) -> None:
    if not report.searches:
        notice("No query is in the log. To keep them, run: orbseek serve --log-queries")
        return
    searches = counted(report.searches, "search", "searches")
    print(f"{searches}, of which {report.searches_without_hits:,} found nothing.")
    for heading, queries in ("Commonest", report.commonest), ("No hits", report.without_hits):
        if queries:
            print("\n" + styled(f"Searches      Hits  {heading}", BOLD))
        for one in queries:
            print(f"{one.searches:8,} {one.hits:9,}  {printable(one.query)}")
    notice(
        "",
        "Where people use another word than the pages do, add it to synonyms under [search].",
        "To put a page first for a query, name it under [search.promoted].",
    )
