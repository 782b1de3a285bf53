"""Queries on a command line, where a word may look like an option."""

import re

import click

from orbseek.terminal.output import notice


class QueryCommand(click.Command):
    """Takes words like `-rf` and `--dry-run` for part of the query, unless they are its options.
    Each gets a space before it, so that Click lets it pass; `query_of` takes that off."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [one for one in self.get_params(ctx) if isinstance(one, click.Option)]
        names = [name for option in options for name in option.opts]
        takes_value = {name for option in options if not option.is_flag for name in option.opts}

        def is_option(arg: str, following: str) -> bool:
            if arg.startswith("-k"):  # `curl -k` and `-kill` are words
                return "-k" in names and bool(re.fullmatch(r"=?-?\d+", arg[2:] or following))
            return arg.partition("=")[0] in names

        passed, rest = [], list(args)
        while rest and rest[0] != "--":
            arg = rest.pop(0)
            if is_option(arg, rest[0] if rest else ""):
                passed += [arg, rest.pop(0)] if arg in takes_value and rest else [arg]
            elif arg.startswith("-"):
                passed.append(f" {arg}")
                if arg.startswith("--"):
                    _warn_if_mistyped(arg, names)
            else:
                passed.append(arg)
        return super().parse_args(ctx, passed + rest)


def query_of(words: tuple[str, ...]) -> str:
    return " ".join(map(str.strip, words))


def _warn_if_mistyped(word: str, names: list[str]) -> None:
    from difflib import get_close_matches

    bare = {name.lstrip("-"): name for name in names}
    for near in get_close_matches(word.partition("=")[0].lstrip("-").lower(), bare, 1, 0.7):
        notice(f"{word} is no option, so it is part of the query. Did you mean {bare[near]}?")
