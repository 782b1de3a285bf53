"""What a data folder holds, and whether it is being kept up to date."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from crawler.seed_files import configured
from crawler.status import CrawlStatus
from crawler.status import status as crawl_status
from crawler.urls import seed_url
from indexer.analysis import embedding
from orbcore.errors import DataError, SettingsError
from orbcore.store import generations, history
from orbcore.store.crawl_records import Seed
from orbcore.store.crawldb import read_seeds
from orbcore.store.generations import Generation
from orbcore.store.pages import PageStore
from orbcore.store.removals import Removals
from orbseek import durations
from orbseek.config import Config, Location, load
from orbseek.wording import counted
from searcher.readers.pages import Pages

CLOCK_SKEW = 5  # seconds by which the clocks of two machines may differ

_BUILDS = "run", "build"
_STOPPED = "was stopped before it finished, by a signal or by its time limit"
_MISHAPS = {
    "failed": "met a failure",
    "refused": "did not publish its index",
    "interrupted": _STOPPED,
    "killed": _STOPPED,
}


@dataclass
class Status(CrawlStatus):
    data: str
    runs: list[history.Run]  # oldest first
    removed: list[str]
    removed_prefixes: list[str]
    generations: list[str]  # those that are kept, oldest first
    indexed: int = 0  # pages that a search can find
    generation: str | None = None
    built: str | None = None
    partial: bool = False  # the generation is an interim one, of a first crawl
    age_seconds: float | None = None
    index_bytes: int = 0
    problems: list[str] = field(default_factory=list)  # a damaged index, or what is overdue
    warnings: list[str] = field(default_factory=list)  # what the latest runs left undone


def status(
    data: Location = None, *, config: Location = None, max_age: str | float | None = None
) -> Status:
    """The seeds, the stored pages, the live generation and the latest runs.

    With `max_age`, in seconds or like "2d", whatever is older than that is among `problems`."""
    limit = durations.seconds(max_age) if isinstance(max_age, str) else max_age
    if limit is not None and not limit >= 0:
        raise SettingsError(f"max_age must be a length of time, not {limit}.")
    settings = load(data, config)
    folder = settings.folder
    with PageStore(folder) as store:
        crawl, remembered = crawl_status(store), read_seeds(store)
    past, removals = history.read(folder), Removals.read(folder)
    report = Status(
        **vars(crawl),
        data=str(folder.path),
        runs=past.runs,
        removed=sorted(removals.ids),
        removed_prefixes=list(removals.prefixes),
        generations=generations.names(folder),
    )
    try:
        if generations.live_name(folder):
            live = Generation.live(folder)
            report.indexed = live.documents - int(Pages(live, removals).removed.sum())
            report.index_bytes, report.partial = live.size, live.is_interim
            report.generation, report.built = live.name, live.manifest["built"]
            report.age_seconds = round(durations.age(live.manifest["built"]))
            report.problems += _replaced_model(live)
    except DataError as error:
        report.problems.append(str(error))
    report.warnings = _seed_warnings(report) + _run_warnings(report)
    if report.partial:
        report.warnings.append("The index is partial, as no run has yet finished.")
    if limit is not None:
        crawled = {seed.url for seed in remembered}  # a banned one stays while it has other pages
        wanted = [
            url
            for url in _wanted(remembered, settings)
            if not removals.covers(url) or url in crawled
        ]
        report.problems += _overdue(wanted, past, limit)
    return report


def _seed_warnings(report: Status) -> list[str]:
    warnings = []
    if errors := [seed.error for seed in report.seeds if seed.error]:
        seeds = counted(len(report.seeds), "seed")
        warnings.append(f"{len(errors):,} of {seeds} failed in the last crawl. {errors[0]}")
    queued = sum(seed.queued for seed in report.seeds if not seed.error)
    if queued and not report.running:
        warnings.append(
            "The last crawl reached its time limit or was stopped, with "
            f"{counted(queued, 'URL')} still queued. The next one goes on from there."
        )
    return warnings


def _run_warnings(report: Status) -> list[str]:
    """Of the latest build, and of a crawl or a refresh since. Other commands, such as a mistyped
    `rollback`, leave nothing undone."""
    warnings, errors = [], {seed.error for seed in report.seeds if seed.error}
    ended = [run for run in report.runs if run.outcome != history.RUNNING]
    last_build = [run for run in ended if run.command in _BUILDS][-1:]
    last = [run for run in ended if run.command in (*_BUILDS, "crawl")][-1:]
    refresh = [run for run in ended[-1:] if run.is_refresh]
    for run in (last if last == last_build else last_build + last) + refresh:
        is_told = run.outcome == "failed" and any(map(run.detail.startswith, errors))
        if run.outcome in _MISHAPS and not is_told:
            warnings.append(f"The last {run.command} {_MISHAPS[run.outcome]}. {run.detail}".strip())
    return warnings


def _replaced_model(live: Generation) -> list[str]:
    """Only a model in a folder is checked, as one from the hub might have to be downloaded."""
    name = live.manifest["settings"]["semantic_model"]
    with suppress(SettingsError):  # this machine may not be one that searches
        if Path(name).is_absolute() and not embedding.is_current(live.manifest):
            return [
                f"The files of {name} have changed, so search goes by words alone. "
                f"Run: {live.folder.command('build')}"
            ]
    return []


def _wanted(remembered: list[Seed], config: Config) -> list[str]:
    """The seeds that a run would take. With no config to say, they all count."""
    listed = [seed_url(url) for url in configured(config.crawl)]
    kept = (seed.url for seed in remembered if seed.named or not listed)
    return sorted({*listed, *kept})


def _overdue(urls: list[str], past: history.History, limit: float) -> list[str]:
    """A crawl counts only once a build has made its result searchable, or found nothing new."""
    successes = {url: past.seeds.get(url) for url in urls} or {"The index": past.current}
    found = []
    for subject, success in successes.items():
        if success is None:
            found.append(f"{subject} has had no successful run.")
        elif (age := past.age(success)) > limit:
            found.append(f"{subject} has had no successful run for {durations.spoken(age)}.")
        elif age < -CLOCK_SKEW:
            found.append(
                f"{subject} last had a successful run {durations.spoken(-age)} in the future, so "
                "its age is unknown. Set the clock right, and run again."
            )
    if found and past.runs and past.runs[-1].outcome in ("failed", "refused"):
        found.append(f"The last run said: {past.runs[-1].detail}")
    return found
