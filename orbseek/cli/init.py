"""`init` and `demo`."""

import os
from pathlib import Path

import click

from orbseek.cli.options import where
from orbseek.terminal import crawls, reports
from orbseek.terminal.output import is_interactive
from orbseek.terminal.progress import explaining_compilation, watching

SAMPLE_QUERY = "resume a crawl"
NO_CONFIG = Path(os.devnull)


@click.command()
@where
def init(data: Path | None, config: Path | None) -> None:
    """Write a commented config with every setting."""
    from orbseek.config import NAME
    from orbseek.config.template import write_template

    path = config or Path(NAME)
    write_template(path, data)
    print(f"Wrote {path}")


@click.command()
@click.argument("words", nargs=-1, metavar="[QUERY]...")
@where
def demo(words: tuple[str, ...], data: Path | None, config: Path | None) -> None:
    """Serve orbseek's manual on this machine, crawl it and search it."""
    from tempfile import TemporaryDirectory

    import orbseek
    from orbseek.config import load
    from orbseek.terminal.hits import show_query, show_results
    from orbseek.web.manual import serving_manual

    with serving_manual() as url, TemporaryDirectory(prefix="orbseek-demo-") as scratch:
        # The user's own seeds and data have no part in it, unless they are named.
        data, config = data or Path(scratch, "data"), config or NO_CONFIG
        # The manual is on this machine, so neither the environment's proxy nor a config's is used.
        os.environ["no_proxy"] = "*"
        with watching() as progress:
            crawled = orbseek.crawl(url, data, config=NO_CONFIG, progress=progress)
        crawls.show_crawl(crawled)
        with watching() as progress, explaining_compilation():
            built = orbseek.build(data, config=config, progress=progress)
        reports.show_build(built)
        index = orbseek.Index(load(data, config), compiled=False)
        query = " ".join(words or [SAMPLE_QUERY])
        show_query(query)
        show_results(index.search(query, k=3))
        if is_interactive() and not words:
            from orbseek.terminal.prompt import run_prompt

            run_prompt(index)


COMMANDS = init, demo
