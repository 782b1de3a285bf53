"""The command line. A command parses, calls the Python API and prints.

Commands import what they need when they run, so that `--help` and `search` start quickly.
"""

import os
import sys

import typer

from orbseek.cli import crawling, searching, setting_up
from orbseek.cli.options import ERROR, INTERRUPTED, NO_HITS
from store.errors import OrbseekError
from store.text import printable

app = typer.Typer(
    help="Crawl a site and search it. Start with: orbseek run URL",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for commands in crawling, searching, setting_up:
    app.add_typer(commands.app)


def main() -> None:
    # Nothing here multiplies dense matrices, and OpenBLAS's idle threads slow every start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in sys.stdin, sys.stdout:
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="replace")
    try:
        try:
            app(prog_name="orbseek")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(NO_HITS)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except (OrbseekError, OSError) as error:
        print("orbseek:", *map(printable, str(error).splitlines()), file=sys.stderr)
        sys.exit(ERROR)
