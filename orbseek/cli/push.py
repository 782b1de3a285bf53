"""`push`."""

from itertools import islice
from typing import Any

import click

import orbseek
from orbseek.cli.options import fail_for, json_option, repeatable, where
from orbseek.terminal.output import notice, show_json
from orbseek.terminal.progress import watching

MAX_LISTED = 10


@click.command(
    epilog="A login is read from OPENSEARCH_USERNAME and OPENSEARCH_PASSWORD, or OPENSEARCH_TOKEN; "
    "and a private certificate authority from OPENSEARCH_CA_FILE."
)
@click.argument("url", required=False)
@repeatable("--expose", metavar="ORIGIN", help="Send this private site's pages too.")
@click.option("--name", metavar="NAME", help="What OpenSearch knows this data folder by.")
@click.option("--full", is_flag=True, help="Send every page to a new index, then switch to it.")
@where
@json_option
def push(json: bool, **options: Any) -> None:
    """Send the live index to OpenSearch, or what has changed in it.

    URL ends in the alias that readers will search: http://localhost:9200/docs
    """
    with watching() as progress:
        report = orbseek.push(**options, progress=progress)
    if json:
        show_json(report)
    else:
        print(report.summary)
        notice(*(f"The alias also has the pages of {other}." for other in report.others))
    reasons = (f"{id} was rejected: {reason}" for id, reason in report.rejected.items())
    fail_for(list(islice(reasons, MAX_LISTED)))


COMMANDS = (push,)
