"""From URLs to the page store."""

from collections.abc import Sequence

from crawler.crawl import crawl as crawl_locked
from crawler.report import CrawlReport
from crawler.settings import SeedOptions
from orbseek.config import Location, load
from store.progress import Progress, silent


def crawl(
    urls: str | Sequence[str] = (),
    data: Location = None,
    *,
    config: Location = None,
    include: str | Sequence[str] | None = None,
    exclude: str | Sequence[str] | None = None,
    max_pages: int | None = None,
    max_depth: int | None = None,
    progress: Progress = silent,
) -> CrawlReport:
    """Crawl from these URLs and remember them; with none, from those that are remembered."""
    settings = load(data, config)
    options = SeedOptions(
        include=None if include is None else _several(include),
        exclude=None if exclude is None else _several(exclude),
        max_pages=max_pages,
        max_depth=max_depth,
    )
    with settings.folder.writing():
        return crawl_locked(settings.folder, _several(urls), settings.crawl, options, progress)


def _several(given: str | Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)
