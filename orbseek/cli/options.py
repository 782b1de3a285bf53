"""The options and exit statuses that commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypedDict, TypeVar

import click

NO_HITS, ERROR, NOT_PUBLISHED, INTERRUPTED = 1, 2, 3, 130

F = TypeVar("F", bound=Callable[..., Any])


class Where(TypedDict):
    """What `@where` passes to a command, and what every function of the Python API takes."""

    data: Path | None
    config: Path | None


def together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


where = together(
    click.option("--data", type=Path, metavar="DIR", help="The data folder: ./orbseek-data."),
    click.option("--config", type=Path, metavar="FILE", help="The settings: ./orbseek.toml."),
)
json_option = click.option("--json", is_flag=True, help="Print JSON.")
