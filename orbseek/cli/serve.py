"""`serve` and `queries`."""

from typing import TYPE_CHECKING, Any, Unpack

import click

from orbseek.cli.options import (
    Where,
    count_option,
    given,
    json_option,
    repeatable,
    where,
    where_several,
)
from orbseek.terminal.output import show_json
from orbseek.terminal.progress import explaining_compilation
from orbseek.web.settings import TOKEN_VARIABLE

if TYPE_CHECKING:
    from orbseek.web.server import Announcement


@click.command(epilog=f"The token is read from --token-file, or else from {TOKEN_VARIABLE}.")
@click.option("--host", metavar="ADDRESS", help="Where to listen: 127.0.0.1.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="8080; 0 is any free one.")
@click.option("--title", metavar="TEXT", help="The name on the pages.")
@click.option("--prefix", metavar="PATH", help="Serve everything under this folder: /search.")
@click.option("--token-file", metavar="FILE", help="Admit only those who have this file's token.")
@click.option("--public/--private", default=None, help="Let anyone search, but see no more.")
@repeatable("--allow-host", "allowed_hosts", metavar="NAME", help="Another name to answer to.")
@repeatable("--expose", "exposed_origins", metavar="ORIGIN", help="Make this private site public.")
@repeatable("--cors", "cors_origins", metavar="ORIGIN", help="Let this site's scripts use the API.")
@click.option("--log-queries/--no-log-queries", default=None, help="Keep what is searched for.")
@click.option("--workers", type=click.IntRange(1, 256), metavar="N", help="Processes: one a core.")
@click.option(
    "--time-limit", type=click.FloatRange(0.001, 3600), metavar="SECONDS", help="For a query: 0.8."
)
@where_several
@json_option
def serve(json: bool, **flags: Any) -> None:
    """Serve a search page and a JSON API.

    Other machines are let in only with a token, or with --public.
    """
    from orbseek.web.server import serve

    def announce(server: Announcement) -> None:
        explanation.cancel()
        if not json:
            print(f"Serving {server.url} to {server.audience}. Ctrl-C stops it.", flush=True)
        elif server.token:
            show_json({"url": server.url, "token": server.token})
        else:
            show_json({"url": server.url})

    with explaining_compilation() as explanation:
        serve(**given(flags), announce=announce)


@click.command()
@count_option("-k", 20, "How many of each kind to show: 20.")
@where
@json_option
def queries(k: int, json: bool, **where: Unpack[Where]) -> None:
    """Show the commonest queries, and those that found nothing.

    They are kept only by `serve --log-queries`.
    """
    from orbseek.api.queries import queries
    from orbseek.terminal.query_log import show_queries

    (show_json if json else show_queries)(queries(**where, k=k))


COMMANDS = serve, queries
