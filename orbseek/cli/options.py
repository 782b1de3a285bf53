"""The options and exit statuses that commands share."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypedDict

import click

from orbseek.terminal.output import notice

NO_HITS, ERROR, NOT_PUBLISHED, INTERRUPTED = 1, 2, 3, 130
MAX_COUNT = 1_000_000_000_000


class Where(TypedDict):
    """What `@where` passes to a command, and what every function of the Python API takes."""

    data: Path | None
    config: Path | None


class WhereSeveral(TypedDict):
    """What `@where_several` passes, and what `orbseek.open` and `config.load_all` take."""

    data: tuple[Path, ...]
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
    kind = click.IntRange(least, MAX_COUNT)
    return click.option(name, type=kind, default=default, metavar="N", help=help)


def repeatable[F: Callable[..., Any]](*names: str, metavar: str, help: str) -> Callable[[F], F]:
    return click.option(*names, multiple=True, metavar=metavar, help=f"{help} Repeatable.")


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were typed, so that the others keep what the config or the seed has."""
    return {name: value for name, value in options.items() if value not in (None, ())}


def fail_for(problems: list[str]) -> None:
    notice(*problems)
    if problems:
        sys.exit(ERROR)


def _one_folder(context: click.Context, option: click.Parameter, given: Any) -> Path | None:
    folders = _folders(context, option, given)
    if len(folders) > 1:
        raise click.UsageError(
            f"`{context.info_name}` takes one --data or --index. "
            "Only search, read, serve and mcp take several."
        )
    return folders[0] if folders else None


def _folders(context: click.Context, _: click.Parameter, given: Any) -> tuple[Path, ...]:
    return *given, *context.meta["named"]


def _note_named(context: click.Context, _: click.Parameter, names: tuple[str, ...]) -> None:
    from orbseek.config.indexes import folder_of

    context.meta["named"] = [] if context.resilient_parsing else list(map(folder_of, names))


def _complete_name(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    from orbseek.config.indexes import named_folders

    return [folder.name for folder in named_folders() if folder.name.startswith(start)]


def _where(callback: Callable[..., object], remark: str = "") -> Any:
    """`--index` stands for a folder, so commands see it as part of `data`."""
    return together(
        click.option(
            "--data",
            type=click.Path(readable=False, path_type=Path),
            multiple=True,
            callback=callback,
            metavar="DIR",
            help=f"The data folder: ./orbseek-data.{remark}",
        ),
        click.option(
            "--index",
            multiple=True,
            is_eager=True,
            expose_value=False,
            callback=_note_named,
            shell_complete=_complete_name,
            metavar="NAME",
            help=f"A data folder by name, usable from anywhere.{remark}",
        ),
        file_option("--config", "The settings: ./orbseek.toml."),
    )


def where[F: Callable[..., Any]](command: F) -> F:
    """Passes a `Where`."""
    return _where(_one_folder)(command)  # type: ignore[no-any-return]


def where_several[F: Callable[..., Any]](command: F) -> F:
    """Passes a `WhereSeveral`."""
    return _where(_folders, " Repeatable.")(command)  # type: ignore[no-any-return]


json_option = click.option("--json", is_flag=True, help="Print JSON.")
position_option = click.option(
    "--number-by-position", is_flag=True, help="Number the queries 1, 2, 3, whatever their ids."
)
plot_option = file_option("--plot", "Save the curves: PNG or SVG.")
