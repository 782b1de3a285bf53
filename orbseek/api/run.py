"""A crawl and then a build, under one lock and as one entry of the history."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from crawler.report import CrawlReport
from orbcore.cluster import connect
from orbcore.errors import SettingsError
from orbcore.interrupts import ReliableInterrupts
from orbcore.progress import Progress, silent
from orbcore.store import generations, history, publishing
from orbseek.api.crawl import crawl
from orbseek.config import Config, Location, Several, load
from orbseek.ops.interim.builder import Builder

if TYPE_CHECKING:  # the build is imported late, so that the crawl starts sooner
    from orbseek.api.build import BuildReport


@dataclass(frozen=True)
class RunReport:
    outcome: str  # the build's, unless it is "failed" for a seed, or "interrupted"
    summary: str
    crawl: CrawlReport
    build: BuildReport
    interim_builds: int = 0
    interim_seconds: float = 0


def run(
    urls: Several = (),
    data: Location = None,
    *,
    config: Location = None,
    force: bool = False,
    semantic: bool | None = None,
    cluster: str | None = None,
    interim_share: float | None = None,
    progress: Progress = silent,
    on_crawled: Callable[[CrawlReport], None] = lambda report: None,
    **options: Any,
) -> RunReport:
    """Crawl with the options of `crawl`, then build. A seed that fails does not hold back the
    others' changes. Such a failure is reported and not raised, and so is a refusal by the gate.

    Until the folder has a complete index, partial ones are published as the crawl goes, in at most
    `interim_share` of its time. By default that is a tenth, or less if they would slow it."""
    if interim_share is not None and not 0 <= interim_share <= 1:
        raise SettingsError(f"interim_share must be from 0 to 1, not {interim_share}.")
    settings = load(data, config)
    changed = options.get("changed", False)
    with history.recording(settings.folder, _command("run", changed), progress) as entry:
        builder = Builder(settings, progress, 0 if changed else interim_share)
        with builder.beside_crawl():
            crawled = crawl(urls, data, config=config, cluster=cluster, progress=builder, **options)
            on_crawled(crawled)
        # It connects anew, as leaving the cluster ended the crawl's last tasks.
        with ReliableInterrupts(), connect(cluster) as workers:
            from orbseek.api.build import rebuild

            build = partial(
                rebuild, force=force, progress=progress, cluster=workers, semantic=semantic
            )
            # A refresh does not finish a first crawl, so an interim index stays an interim one.
            is_unfinished = crawled.interrupted or (changed and settings.folder.live.exists())
            if is_unfinished and generations.awaits_first(settings.folder):
                from orbseek.ops.interim.build import build_interim

                built = build_interim(settings, progress=progress)
            else:
                built = _build_refresh(settings, build) if changed else build(settings)
        entry.outcome = failed_outcome(crawled) or built.outcome
        entry.detail = summary = "\n".join([*_failures(crawled), built.summary])
    spent = builder.budget
    return RunReport(entry.outcome, summary, crawled, built, spent.builds, spent.seconds)


def _build_refresh(settings: Config, build: Callable[[Config], BuildReport]) -> BuildReport:
    """Its generation takes the place of the last refresh's, so that full runs' are kept."""
    folder, kept = settings.folder, settings.rebuild.keep_generations
    built = build(replace(settings, rebuild=replace(settings.rebuild, keep_generations=kept + 1)))
    if built.outcome == "published":
        last = history.note_refreshed(folder, built.generation)
        if last != built.generation:
            publishing.discard(folder, last)
    return built


def recorded_crawl(
    data: Location = None, config: Location = None, progress: Progress = silent, **options: Any
) -> CrawlReport:
    """A crawl alone, noted in the history."""
    command = _command("crawl", options.get("changed", False))
    with history.recording(load(data, config).folder, command, progress) as entry:
        crawled = crawl(data=data, config=config, progress=progress, **options)
        entry.outcome = failed_outcome(crawled) or "done"
        entry.detail = "\n".join(_failures(crawled))
    return crawled


def _command(name: str, changed: bool) -> str:
    return name + history.REFRESH if changed else name


def failed_outcome(crawled: CrawlReport) -> str:
    """How a crawl fell short, or "" if it did not."""
    if crawled.interrupted:
        return "interrupted"
    return "failed" if _failures(crawled) else ""


def _failures(crawled: CrawlReport) -> list[str]:
    return list(dict.fromkeys(seed.error for seed in crawled.seeds if seed.error))
