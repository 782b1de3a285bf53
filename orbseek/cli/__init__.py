"""The command line. A command parses, calls the Python API and prints.

Commands import what they need when they run, so that `--help` and `search` start quickly.
"""

import gc
import os
import sys
from functools import cached_property
from importlib import import_module

import click

from orbcore.errors import OrbseekError
from orbcore.text import printable
from orbseek.cli.options import ERROR, INTERRUPTED, NO_HITS

# In the order of use. Each has a tuple of COMMANDS.
MODULES = (
    "crawl", "import_export", "search", "read", "serve", "push", "rank", "evaluate", "ops",
    "schedule", "init",
)  # fmt: skip


class Commands(click.Group):
    """`search` is found without loading the other commands, or what they import."""

    def __init__(self, name: str, help: str) -> None:
        super().__init__(name, help=help)
        del self.commands

    @cached_property
    def commands(self) -> dict[str, click.Command]:  # type: ignore[override]
        modules = (import_module(f"orbseek.cli.{name}") for name in MODULES)
        return {command.name: command for module in modules for command in module.COMMANDS}

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name == "search":
            from orbseek.cli.search import search

            return search
        import logging

        for name in "scrapy", "aiohttp":  # what they would warn of is in the crawl's report
            logging.getLogger(name).setLevel(logging.CRITICAL)
        return self.commands.get(cmd_name)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of use, not of the alphabet

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)


app = Commands("orbseek", help="Crawl a site and search it. Start with: orbseek run URL")
click.version_option(package_name="orbseek")(app)


def main() -> None:
    # Nothing here multiplies dense matrices, and OpenBLAS's idle threads slow every start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)  # loading libraries makes many objects, and next to no garbage
    for stream in sys.stdin, sys.stdout:
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="replace")
    try:
        try:
            app(prog_name="orbseek")
        finally:
            gc.freeze()  # or the exit spends 0.3 s on collecting Scrapy and Numba
            sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(NO_HITS)
    except MemoryError:
        print("orbseek: Out of memory. Free some, or raise `ulimit -v`.", file=sys.stderr)
        sys.exit(ERROR)
    except (OrbseekError, OSError) as error:
        print("orbseek:", *map(printable, str(error).splitlines()), file=sys.stderr)
        sys.exit(ERROR)
