"""`search`, `list` and `why`."""

import re
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import click

import orbseek
from orbseek.cli.options import (
    NO_HITS,
    Where,
    WhereSeveral,
    count_option,
    file_option,
    json_option,
    position_option,
    repeatable,
    where,
    where_several,
)
from orbseek.cli.queries import QueryCommand, as_typed, query_of
from orbseek.terminal.output import is_interactive, show_json

if TYPE_CHECKING:
    from searcher.hits import Results
    from searcher.request import Sort


@click.command(cls=QueryCommand)
@click.argument("words", nargs=-1, metavar="[QUERY]...")
@count_option("-k", None, "How many hits: 10, or what fits.")
@count_option("--offset", 0, "Skip this many hits.", least=0)
@click.option(
    "--sort", type=click.Choice(["score", "date"]), default="score", help="Best or newest first."
)
@repeatable("--filter", "filters", metavar="NAME=VALUE", help="Only pages with this value.")
@repeatable("--facet", "facets", metavar="NAME", help="Count the hits by this field.")
@click.option("--feedback", is_flag=True, help="Widen the query with the words of its best hits.")
@file_option("--queries", "Answer these as a TREC run, 1000 deep.")
@position_option
@where_several
@json_option
def search(
    words: tuple[str, ...],
    k: int | None,
    offset: int,
    sort: Sort,
    filters: tuple[str, ...],
    facets: tuple[str, ...],
    feedback: bool,
    queries: Path | None,
    number_by_position: bool,
    json: bool,
    **where: Unpack[WhereSeveral],
) -> None:
    """Search the index.

    With no query, open the prompt, or read a query from each piped line.
    """
    from orbseek.api.index import Index
    from orbseek.config import load_all

    if queries and (words or json):
        raise click.UsageError("--queries writes a TREC run, so it takes no QUERY and no --json.")
    is_narrowed = bool(offset or sort != "score" or filters or facets)
    if queries and is_narrowed:
        raise click.UsageError("--queries takes no --offset, --sort, --filter or --facet.")
    is_one_shot = bool(words or filters)
    is_prompt = not (is_one_shot or queries or json) and is_interactive()
    configs = load_all(where["data"], config=where["config"], or_named=True)
    index = Index(configs, compiled=not (is_one_shot or is_prompt))  # the prompt loads it later
    ask = partial(
        index.search, k=k or 10, offset=offset, sort=sort,
        filters=list(map(_filter, filters)), facets=facets, feedback=feedback,
    )  # fmt: skip
    if queries:
        from searcher.evaluation.queries import read_queries
        from searcher.evaluation.runs import run_lines

        texts = read_queries(queries, number_by_position)
        sys.stdout.writelines(run_lines(index.searcher(), texts, k or 1000, feedback))
    elif is_one_shot:
        _answer([ask(query_of(words))], json)
    elif is_prompt:
        if is_narrowed:
            raise click.UsageError("--offset, --sort and --facet need a QUERY or a --filter.")
        from orbseek.terminal.prompt import run_prompt

        run_prompt(index, k, feedback)
    else:
        lines = (line.lstrip("\ufeff").strip() for line in sys.stdin)
        _answer(map(ask, filter(None, lines)), json, name_queries=True)


@click.command(cls=QueryCommand)
@click.argument("url")
@click.argument("words", nargs=-1, metavar="[QUERY]...")
@where
@json_option
def why(url: str, words: tuple[str, ...], json: bool, **where: Unpack[Where]) -> None:
    """Show how a URL was found, and what became of it.

    With a query, also show how it scores.
    """
    from orbseek.terminal.crawls import show_why
    from orbseek.terminal.hits import show_explanation

    if url.startswith(" -"):  # the query has not begun
        raise click.NoSuchOption(url.strip())
    report = orbseek.why(url, query_of(words) or None, **where)
    (show_json if json else show_why)(report)
    if report.explanation and not json:
        print()
        show_explanation(report.explanation)


@click.command("list")
@json_option
def list_(json: bool) -> None:
    """List the indexes that were made with --index."""
    from orbseek.terminal.indexes import show_indexes

    indexes = orbseek.list_indexes()
    if json:
        show_json({"indexes": indexes})
    else:
        show_indexes(indexes)


COMMANDS = search, list_, why


def _filter(typed: str) -> tuple[str, str]:
    if not (parts := re.fullmatch(r"(-?\w+)[=:](.*)", typed, re.DOTALL)):
        raise click.UsageError(
            f"--filter takes NAME=VALUE, such as site=example.org, not {typed!r}."
        )
    return parts[1].lower(), as_typed(parts[2])


def _answer(answers: Iterable[Results], json: bool, name_queries: bool = False) -> None:
    from orbseek.terminal.hits import show_query, show_results

    found = False
    for results in answers:
        found |= bool(results)
        if json:
            show_json(results.as_json())
            continue
        if name_queries:
            show_query(results.query)
        show_results(results)
    if not found:
        sys.exit(NO_HITS)
