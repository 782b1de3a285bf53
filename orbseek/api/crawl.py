"""From URLs to the page store."""

from dataclasses import replace

from crawler.crawl import crawl as crawl_locked
from crawler.report import CrawlReport
from crawler.seed_files import read_seeds_file
from orbcore.cluster import connect
from orbcore.progress import Progress, silent
from orbcore.store.crawl_records import SeedOptions
from orbseek.config import Location, Several, load, several


def crawl(
    urls: Several = (),
    data: Location = None,
    *,
    config: Location = None,
    seeds_file: Location = None,
    scope: str | None = None,
    hosts: Several | None = None,
    include: Several | None = None,
    exclude: Several | None = None,
    max_pages: int | None = None,
    max_depth: int | None = None,
    max_pages_per_host: int | None = None,
    max_seconds: float | None = None,
    changed: bool = False,
    cluster: str | None = None,
    progress: Progress = silent,
) -> CrawlReport:
    """Crawl from these URLs and remember them; with none, from those that are remembered.

    With `changed`, only what sitemaps and feeds say is new, changed or gone is fetched.
    `cluster` is the address of a Dask scheduler, whose workers then fetch and extract."""
    loaded = load(data, config)
    settings = (
        loaded.crawl if max_seconds is None else replace(loaded.crawl, max_seconds=max_seconds)
    )
    seeds = (*several(urls), *(read_seeds_file(seeds_file) if seeds_file else ()))
    options = SeedOptions(
        include=several(include),
        exclude=several(exclude),
        max_pages=max_pages,
        max_depth=max_depth,
        scope=scope,
        hosts=several(hosts),
        max_pages_per_host=max_pages_per_host,
    )
    with connect(cluster) as workers, loaded.folder.writing():
        return crawl_locked(loaded.folder, seeds, settings, options, progress, workers, changed)
