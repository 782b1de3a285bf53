"""`read` and `mcp`."""

import sys
from importlib.util import find_spec
from typing import Unpack

import click

from orbcore.errors import SettingsError
from orbcore.extras import missing_extra
from orbseek.cli.options import ERROR, WhereSeveral, where_several
from orbseek.terminal.output import notice


@click.command()
@click.argument("id", metavar="ID[#FRAGMENT]")
@click.option("--sections", "list_sections", is_flag=True, help="List its sections instead.")
@where_several
def read(id: str, list_sections: bool, **where: Unpack[WhereSeveral]) -> None:
    """Print a stored page, or one section, as Markdown.

    ID is a hit's address, or the id of an imported document.
    """
    from orbseek.api.index import Index
    from orbseek.config import load_all
    from searcher.reading import UnknownFragmentError, outline, sections

    index = Index(load_all(**where, or_named=True), compiled=False)
    if list_sections:
        lines = outline(sections(index.document(id)))
        sys.stdout.writelines(f"{line}\n" for line in lines)
        if not lines:
            notice("It has no sections.")
        return
    try:
        sys.stdout.write(index.read(id))
    except UnknownFragmentError as error:  # other errors are put on one line
        print(f"orbseek: {error}", file=sys.stderr)
        sys.exit(ERROR)


@click.command()
@where_several
def mcp(**where: Unpack[WhereSeveral]) -> None:
    """Serve the index to coding agents, by MCP on stdio.

    The agent's program starts this command. Its tools only read.
    """
    if not find_spec("mcp"):
        raise SettingsError(missing_extra("`orbseek mcp`", "mcp"))
    from orbseek.api.index import Index
    from orbseek.config import load_all

    # An agent asks too seldom to win back the time that the compiled scorer takes to load.
    index = Index(load_all(**where, or_named=True), compiled=False)
    if sys.stdin.isatty():
        notice("Waiting for an MCP client on stdin; Ctrl-D ends. See agents.md in the manual.")
    from orbseek.mcp.server import serve_stdio

    serve_stdio(index)


COMMANDS = read, mcp
