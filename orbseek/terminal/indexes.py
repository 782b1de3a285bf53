"""Prints the named indexes."""

from orbseek.api.listing import NamedIndex
from orbseek.terminal.charts import show_table
from orbseek.terminal.output import notice

NAMED_SITES = 2


def show_indexes(indexes: list[NamedIndex]) -> None:
    if not indexes:
        notice("There are no named indexes. Make one with: orbseek run --index NAME URL")
        return
    rows = ([one.name, one.pages, (one.built or "-")[:10], _sites(one.sites)] for one in indexes)
    show_table(["Name", "Pages", "Built", "Sites"], rows)
    notice(*(one.problem for one in indexes if one.problem))


def _sites(sites: list[str]) -> str:
    more = f" and {len(sites) - NAMED_SITES:,} more" if len(sites) > NAMED_SITES else ""
    return ", ".join(sites[:NAMED_SITES]) + more
