"""`import` and `export`."""

import sys
from pathlib import Path
from typing import Any, Unpack

import click

import orbseek
from orbseek.cli.options import ERROR, Where, json_option, where
from orbseek.terminal.output import notice, show_json
from orbseek.terminal.progress import watching
from orbseek.terminal.reports import show_import
from orbseek.wording import counted


@click.command("import")
@click.argument("paths", nargs=-1, required=True, type=Path, metavar="PATH...")
@click.option("--base-url", metavar="URL", help="Where a folder's files are published.")
@click.option(
    "--format",
    metavar="NAME",
    help="jsonl, json, xml, table, trec, smart, warc, edges, html, text or file: by content.",
)
@click.option("--encoding", default="utf-8", metavar="NAME", help="Of plain text files: utf-8.")
@click.option("--id-field", metavar="NAME", help="The field or column that is a row's id.")
@click.option("--title-field", metavar="NAME", help="The one that is its title.")
@click.option("--text-field", metavar="NAME", multiple=True, help="Its text; may be repeated.")
@click.option("--date-order", metavar="ORDER", help="dmy or mdy, for dates such as 01/02/2024.")
@where
@json_option
def import_(json: bool, **options: Any) -> None:
    """Add documents from files and folders to the stored pages.

    Reads rows of JSON, CSV and spreadsheets; HTML, PDF, office files, EPUB and text; and WARC,
    TREC, SMART and edge lists, gzipped or not.
    """
    from orbseek.config import load

    with watching() as progress:
        report = orbseek.import_documents(**options, progress=progress)
    notice(*report.notices, *report.problems)
    if json:
        show_json({"documents": report.documents, **vars(report)})
    else:
        show_import(report, load(options["data"], options["config"]).folder)
    if report.bad:
        sys.exit(ERROR)


@click.command()
@click.argument("file", required=False, type=Path)
@click.option(
    "--format",
    type=click.Choice(["jsonl", "edges"]),
    default="jsonl",
    help="The documents, or the link graph: jsonl.",
)
@where
def export(file: Path | None, format: str, **where: Unpack[Where]) -> None:
    """Write out the stored pages, or their links.

    Pages are JSON Lines, and links an edge list. With no FILE, they go to stdout.
    """
    target = file if file and str(file) != "-" else sys.stdout.buffer
    count = orbseek.export(target, format=format, **where)
    notice(f"Exported {counted(count, 'link' if format == 'edges' else 'document')}.")


COMMANDS = import_, export
