"""The options and exit statuses that commands share."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypedDict

import click

from orbseek.terminal.output import notice

NO_HITS, ERROR, NOT_PUBLISHED, INTERRUPTED = 1, 2, 3, 130
MAX_COUNTED = 1_000_000_000_000


class Where(TypedDict):
    """What `@where` passes to a command, and what every function of the Python API takes."""

    data: Path | None
    config: Path | None


def together[F: Callable[..., Any]](*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def file_option[F: Callable[..., Any]](
    name: str, help: str, required: bool = False
) -> Callable[[F], F]:
    return click.option(name, type=Path, metavar="FILE", help=help, required=required)


def count_option[F: Callable[..., Any]](
    name: str, default: int | None, help: str, least: int = 1
) -> Callable[[F], F]:
    kind = click.IntRange(least, MAX_COUNTED)
    return click.option(name, type=kind, default=default, metavar="N", help=help)


def repeatable[F: Callable[..., Any]](*names: str, metavar: str, help: str) -> Callable[[F], F]:
    return click.option(*names, multiple=True, metavar=metavar, help=f"{help} Repeatable.")


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Those that were typed, so that the others keep what the config or the seed has."""
    return {name: value for name, value in options.items() if value not in (None, ())}


def fail_for(problems: list[str]) -> None:
    notice(*problems)
    if problems:
        sys.exit(ERROR)


where = together(
    click.option("--data", type=Path, metavar="DIR", help="The data folder: ./orbseek-data."),
    file_option("--config", "The settings: ./orbseek.toml."),
)
json_option = click.option("--json", is_flag=True, help="Print JSON.")
position_option = click.option(
    "--number-by-position", is_flag=True, help="Number the queries 1, 2, 3, whatever their ids."
)
plot_option = file_option("--plot", "Save the curves: PNG or SVG.")
