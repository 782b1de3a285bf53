"""Queries on a command line, where a word may look like an option."""

import re

import click

_LONG_OPTION = re.compile(r"--\w[\w-]*(=.*)?")


class QueryCommand(click.Command):
    """Takes words like `-rf` and `-thread` for part of the query, and refuses unknown long options.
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
            elif _LONG_OPTION.fullmatch(arg) and not ctx.resilient_parsing:
                raise _unknown(arg.partition("=")[0], names, ctx)
            elif arg.startswith("-"):
                passed.append(f" {arg}")
            else:
                passed.append(arg)
        return super().parse_args(ctx, passed + rest)


def query_of(words: tuple[str, ...]) -> str:
    return as_typed(" ".join(map(str.strip, words)))


def as_typed(argument: str) -> str:
    """Bytes that the locale cannot read, as under LC_ALL=C, are taken for UTF-8."""
    return argument.encode(errors="surrogateescape").decode(errors="replace")


def _unknown(option: str, names: list[str], context: click.Context) -> click.UsageError:
    from difflib import get_close_matches

    near = get_close_matches(option.lower(), names, 1, 0.75)
    choices = f"Did you mean {near[0]}? " if near else ""
    return click.UsageError(
        f"There is no option {option}. {choices}The options are {', '.join(names)}. "
        f"To search for it, put the query last, after two dashes: -- {option}",
        context,
    )
