"""The options and exit statuses that commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

NO_HITS, ERROR, NOT_PUBLISHED, INTERRUPTED = 1, 2, 3, 130

Data = Annotated[
    Path | None, Option(metavar="DIR", help="The data folder.  [default: ./orbseek-data]")
]
ConfigFile = Annotated[
    Path | None, Option("--config", metavar="FILE", help="The settings.  [default: ./orbseek.toml]")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
