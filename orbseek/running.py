"""A crawl and then a build, under one lock and as one entry of the history."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from crawler.report import CrawlReport
from orbseek import crawling
from orbseek.building import BuildReport, rebuild
from orbseek.config import Location, load
from store import history
from store.cluster import connect
from store.progress import Progress, silent


@dataclass(frozen=True)
class RunReport:
    outcome: str  # the build's, unless it is "failed" for a seed, or "interrupted"
    summary: str
    crawl: CrawlReport
    build: BuildReport


def run(
    urls: str | Sequence[str] = (),
    data: Location = None,
    *,
    config: Location = None,
    force: bool = False,
    cluster: str | None = None,
    progress: Progress = silent,
    on_crawled: Callable[[CrawlReport], None] = lambda report: None,
    **options: Any,
) -> RunReport:
    """Crawl with the options of `crawl`, then build. One seed's failure does not hold back the
    others' changes, so that, like the gate's refusal, is reported and not raised."""
    settings = load(data, config)
    with history.recording(settings.folder, "run") as entry:
        crawled = crawling.crawl(
            urls, data, config=config, cluster=cluster, progress=progress, **options
        )
        on_crawled(crawled)
        with connect(cluster) as workers:  # anew: leaving it ended the crawl's last tasks
            built = rebuild(settings, force, progress, workers)
        entry.outcome = mishap(crawled) or built.outcome
        entry.detail = summary = " ".join([*_failures(crawled), built.summary])
    return RunReport(entry.outcome, summary, crawled, built)


def crawl(data: Location = None, config: Location = None, **options: Any) -> CrawlReport:
    """A crawl alone, noted in the history."""
    with history.recording(load(data, config).folder, "crawl") as entry:
        crawled = crawling.crawl(data=data, config=config, **options)
        entry.outcome, entry.detail = mishap(crawled) or "done", " ".join(_failures(crawled))
    return crawled


def mishap(crawled: CrawlReport) -> str:
    return "interrupted" if crawled.interrupted else "failed" if _failures(crawled) else ""


def _failures(crawled: CrawlReport) -> list[str]:
    return [seed.error for seed in crawled.seeds if seed.error]
