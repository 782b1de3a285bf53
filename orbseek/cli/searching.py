"""`search`."""

import re
import sys
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option, Typer
from typer.core import TyperCommand

from orbseek.cli.options import NO_HITS, ConfigFile, Data, Json
from orbseek.terminal import reports

if TYPE_CHECKING:
    from searcher.hits import Results

app = Typer()


class QueryCommand(TyperCommand):
    """Takes words like `-rf` and `--dry-run` for part of the query, unless they are its options."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        names = {"--", *(name for option in self.get_params(ctx) for name in option.opts)}
        takes_value = {"-k", "--data", "--config"}

        def is_word(arg: str, following: str) -> bool:
            if arg.startswith("-k"):
                return not re.fullmatch(r"=?-?\d+", arg[2:] or following)
            return arg.startswith("-") and arg.partition("=")[0] not in names

        marked = [  # with a space before it, no parser takes it for an option
            " " * (is_word(arg, following) and before not in takes_value) + arg
            for before, arg, following in zip(["", *args], args, [*args[1:], ""], strict=False)
        ]
        return super().parse_args(ctx, marked)


@app.command(cls=QueryCommand)
def search(
    words: Annotated[list[str] | None, Argument(metavar="[QUERY]...", show_default=False)] = None,
    k: Annotated[int, Option("-k", min=1, metavar="N", help="How many hits.")] = 10,
    feedback: Annotated[
        bool, Option("--feedback", help="Widen the query with the words of its best hits.")
    ] = False,
    data: Data = None,
    config: ConfigFile = None,
    json: Json = False,
) -> None:
    """Search. With no query, open the prompt, or read a query from each piped line."""
    from orbseek.config import load
    from orbseek.index import Index

    index = Index(load(data, config), compiled=not words)
    ask = partial(index.search, k=k, feedback=feedback)
    if words:
        _answer([ask(" ".join(map(str.strip, words)))], json)
    elif sys.stdin.isatty() and sys.stdout.isatty() and not json:
        from orbseek.terminal.prompt import Prompt

        Prompt(index, k, feedback).run()
    else:
        lines = (line.lstrip("\ufeff").strip() for line in sys.stdin)
        _answer(map(ask, filter(None, lines)), json, name_queries=True)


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
        raise Exit(NO_HITS)
