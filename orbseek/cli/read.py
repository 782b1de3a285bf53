"""`read`."""

import sys
from typing import Unpack

import click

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


COMMANDS = (read,)
