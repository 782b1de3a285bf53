"""The command line. A command parses, calls the Python API and prints.

Commands import what they need when they run, so that `--help` and `search` start quickly.
"""

import gc
import logging
import os
import sys

import click

from orbcore.errors import OrbseekError
from orbcore.text import printable
from orbseek.cli import (
    crawl,
    evaluate,
    import_export,
    init,
    ops,
    push,
    rank,
    read,
    schedule,
    search,
    serve,
)
from orbseek.cli.options import ERROR, INTERRUPTED, NO_HITS


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of use, not of the alphabet

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)


app = Commands("orbseek", help="Crawl a site and search it. Start with: orbseek run URL")
click.version_option(package_name="orbseek")(app)
for module in (
    crawl,
    import_export,
    search,
    read,
    serve,
    push,
    rank,
    evaluate,
    ops,
    schedule,
    init,
):
    for command in module.COMMANDS:
        app.add_command(command)


def main() -> None:
    # Nothing here multiplies dense matrices, and OpenBLAS's idle threads slow every start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for name in "scrapy", "aiohttp":  # what they would warn of is in the crawl's report
        logging.getLogger(name).setLevel(logging.CRITICAL)
    gc.set_threshold(50_000)  # loading libraries makes many objects, and next to no garbage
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
