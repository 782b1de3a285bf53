"""`serve`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from orbseek.cli.options import F, json_option, where
from orbseek.terminal import reports
from orbseek.web.settings import TOKEN_VARIABLE

if TYPE_CHECKING:
    from orbseek.web.access import Access


def _repeated(flag: str, name: str, metavar: str, help: str) -> Callable[[F], F]:
    return click.option(flag, name, multiple=True, metavar=metavar, help=f"{help} Repeatable.")


@click.command(epilog=f"The token is read from --token-file, or else from {TOKEN_VARIABLE}.")
@click.option("--host", metavar="ADDRESS", help="Where to listen: 127.0.0.1.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="8080; 0 is any free one.")
@click.option("--title", metavar="TEXT", help="The name on the pages.")
@click.option("--token-file", metavar="FILE", help="Admit only those who have this file's token.")
@click.option("--public/--private", default=None, help="Let anyone search, but see no more.")
@_repeated("--allow-host", "allowed_hosts", "NAME", "A name that visitors reach the server by.")
@_repeated("--expose", "exposed_origins", "ORIGIN", "A private site that the public may search.")
@_repeated("--cors", "cors_origins", "ORIGIN", "A site whose scripts may call the API.")
@click.option("--workers", type=click.IntRange(1, 256), metavar="N", help="Processes: one a core.")
@where
@json_option
def serve(data: Path | None, config: Path | None, json: bool, **flags: Any) -> None:
    """Serve a search page and a JSON API.

    Other machines are let in only with a token, or with --public.
    """
    from orbseek.web.server import serve

    def announce(url: str, access: "Access") -> None:
        if json:
            reports.show_json({"url": url})
            return
        who = (
            "anyone"
            if access.public
            else "holders of the token"
            if access.token
            else "this machine"
        )
        print(f"Serving {url} to {who}. Ctrl-C stops it.", flush=True)

    given = {name: value for name, value in flags.items() if value not in (None, ())}
    serve(data, config=config, ready=announce, **given)


COMMANDS = (serve,)
