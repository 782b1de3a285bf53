"""The commands for a newcomer."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

from orbseek.cli.options import ConfigFile, Data
from orbseek.terminal import reports
from orbseek.terminal.progress import watching

app = Typer()

SAMPLE_QUERY = "resume a crawl"


@app.command()
def init(data: Data = None, config: ConfigFile = None) -> None:
    """Write a commented config with every setting."""
    from orbseek.config import NAME
    from orbseek.config_template import write_template

    path = config or Path(NAME)
    write_template(path, data)
    print(f"Wrote {path}")


@app.command()
def demo(
    words: Annotated[list[str] | None, Argument(metavar="[QUERY]...", show_default=False)] = None,
    data: Data = None,
    config: ConfigFile = None,
) -> None:
    """Serve orbseek's manual on this machine, crawl it and search it."""
    from tempfile import TemporaryDirectory

    import orbseek
    from orbseek.config import load
    from orbseek.manual_site import serving_manual
    from orbseek.terminal.hits import show_query, show_results

    with serving_manual() as url, TemporaryDirectory(prefix="orbseek-demo-") as scratch:
        # The user's own seeds and data have no part in it, unless they are named.
        data, config = data or Path(scratch, "data"), config or Path("/dev/null")
        with watching() as progress:
            reports.show_crawl(orbseek.crawl(url, data, config=config, progress=progress))
            reports.show_build(orbseek.build(data, config=config, progress=progress))
        index = orbseek.Index(load(data, config), compiled=False)
        query = " ".join(words or [SAMPLE_QUERY])
        show_query(query)
        show_results(index.search(query, k=3))
        if sys.stdin.isatty() and sys.stdout.isatty() and not words:
            from orbseek.terminal.prompt import Prompt

            Prompt(index).run()
