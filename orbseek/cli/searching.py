"""`search`."""

import re
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import click

from orbseek.cli.evaluating import position_option
from orbseek.cli.options import NO_HITS, Where, json_option, where
from orbseek.terminal import reports

if TYPE_CHECKING:
    from searcher.hits import Results


class QueryCommand(click.Command):
    """Takes words like `-rf` and `--dry-run` for part of the query, unless they are its options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [one for one in self.get_params(ctx) if isinstance(one, click.Option)]
        names = {"--", *(name for option in options for name in option.opts)}
        takes_value = {name for option in options if not option.is_flag for name in option.opts}

        def is_word(before: str, arg: str, following: str) -> bool:
            if before in takes_value and before != "-k":
                return False
            if arg.startswith("-k"):
                return not re.fullmatch(r"=?-?\d+", arg[2:] or following)
            return arg.startswith("-") and arg.partition("=")[0] not in names

        marked = [  # with a space before it, no parser takes it for an option
            " " * is_word(before, arg, following) + arg
            for before, arg, following in zip(["", *args], args, [*args[1:], ""], strict=False)
        ]
        return super().parse_args(ctx, marked)


@click.command(cls=QueryCommand)
@click.argument("words", nargs=-1, metavar="[QUERY]...")
@click.option("-k", type=click.IntRange(1), metavar="N", help="How many hits: 10, or what fits.")
@click.option("--feedback", is_flag=True, help="Widen the query with the words of its best hits.")
@click.option("--queries", type=Path, metavar="FILE", help="Answer these as a TREC run, 1000 deep.")
@position_option
@where
@json_option
def search(
    words: tuple[str, ...],
    k: int | None,
    feedback: bool,
    queries: Path | None,
    number_by_position: bool,
    json: bool,
    **where: Unpack[Where],
) -> None:
    """Search the index.

    With no query, open the prompt, or read a query from each piped line.
    """
    from orbseek.config import load
    from orbseek.index import Index

    if queries and (words or json):
        raise click.UsageError("--queries writes a TREC run, so it takes no QUERY and no --json.")
    index = Index(load(**where), compiled=not words)
    ask = partial(index.search, k=k or 10, feedback=feedback)
    if queries:
        from orbseek.evaluating import trec_run

        sys.stdout.writelines(trec_run(index, queries, k or 1000, feedback, number_by_position))
    elif words:
        _answer([ask(" ".join(map(str.strip, words)))], json)
    elif sys.stdin.isatty() and sys.stdout.isatty() and not json:
        from orbseek.terminal.prompt import Prompt

        Prompt(index, k, feedback).run()
    else:
        lines = (line.lstrip("\ufeff").strip() for line in sys.stdin)
        _answer(map(ask, filter(None, lines)), json, name_queries=True)


COMMANDS = (search,)


def _answer(answers: Iterable["Results"], json: bool, name_queries: bool = False) -> None:
    from orbseek.terminal.hits import show_query, show_results

    found = False
    for results in answers:
        found |= bool(results)
        if json:
            reports.show_json(results.as_json())
            continue
        if name_queries:
            show_query(results.query)
        show_results(results)
    if not found:
        sys.exit(NO_HITS)
