"""From the page store to a published generation."""

import hashlib
import time
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from typing import Any

from zstandard import ZstdError

from crawler.privacy import restricted_origins
from crawler.prune import prepare_build
from indexer.analysis.embedding import fingerprint
from indexer.analysis.terms import stemmer_version
from orbcore.cluster import Cluster, connect
from orbcore.errors import DamagedIndexError, DataError, OrbseekError
from orbcore.interrupts import ReliableInterrupts
from orbcore.progress import Progress, silent
from orbcore.store import generations, history
from orbcore.store.crawldb import read_seeds
from orbcore.store.folder import DataFolder
from orbcore.store.generations import Generation, GenerationWriter
from orbcore.store.layout import FORMAT
from orbcore.store.pages import PageStore
from orbseek.config import Config, Location, load
from orbseek.ops import gate
from searcher.settings import SearchSettings


@dataclass
class BuildReport:
    outcome: str  # "published", "unchanged" or "refused"
    generation: str  # the one that is live now
    documents: int  # these three are of the new index, even if it was refused
    terms: int
    links: int
    added: int = 0
    changed: int = 0
    removed: int = 0
    objections: list[str] = field(default_factory=list)  # why the gate refused it
    seconds: float = 0

    @property
    def summary(self) -> str:
        if self.outcome == "unchanged":
            return f"Nothing has changed. Generation {self.generation} stays live."
        if self.outcome == "refused":
            reasons = " ".join(self.objections)
            return f"Not published. {reasons} Generation {self.generation} stays live."
        return (
            f"Generation {self.generation} is live: "
            f"{self.added:,} added, {self.changed:,} changed, {self.removed:,} removed."
        )


class NotPublishedError(OrbseekError):
    """The gate found the new index clearly worse than the live one."""

    def __init__(self, report: BuildReport, folder: DataFolder) -> None:
        super().__init__(f"{report.summary} To publish anyway: {folder.command('build --force')}")
        self.report = report


def build(
    data: Location = None,
    *,
    config: Location = None,
    force: bool = False,
    cluster: str | None = None,
    progress: Progress = silent,
) -> BuildReport:
    """Index and rank all stored pages, and publish the result if it passes the gate.

    With `force`, build even if nothing has changed, and publish whatever comes of it.
    `cluster` is the address of a Dask scheduler, whose workers then do the heavy passes."""
    settings = load(data, config)
    settings.folder.require()
    with (
        ReliableInterrupts(),
        history.recording(settings.folder, "build") as run,
        connect(cluster) as workers,
    ):
        report = rebuild(settings, force, progress, workers)
        run.outcome, run.detail = report.outcome, report.summary
    if report.outcome == "refused":
        raise NotPublishedError(report, settings.folder)
    return report


def rebuild(
    config: Config, force: bool, progress: Progress, cluster: Cluster | None = None
) -> BuildReport:
    """The work of `build`, for the holder of the lock. A refusal is reported, not raised."""
    started, folder = time.perf_counter(), config.folder
    live = _intact_live(folder, progress)
    with PageStore(folder, write=True) as store:
        prepare_build(store, config.crawl, progress)
        restricted = restricted_origins(store)
        inputs = {"pages": pages_stamp(store), "recipe": _recipe(config, restricted)}
        crawled = {seed.url: seed.last_success for seed in read_seeds(store) if seed.last_success}
    with generations.building(folder, config.rebuild.keep_generations) as writer:
        if live and not force and all(live.manifest.get(key) == inputs[key] for key in inputs):
            report = _report("unchanged", live)
        else:
            assemble(config, writer, progress, cluster)
            writer.facts.update(inputs, restricted=restricted)
            writer.seal()
            report = _judge(config, Generation(folder, writer.path), live, force)
    if report.outcome != "refused":
        history.note_current(folder, crawled)
        if config.rebuild.pinned:  # with nothing better to keep, a missed pin is only told of
            for missed in gate.live_missed_pins(config):
                progress(missed)
    report.seconds = time.perf_counter() - started
    return report


def assemble(
    config: Config,
    writer: GenerationWriter,
    progress: Progress = silent,
    cluster: Cluster | None = None,
) -> None:
    """Fill a writer from the page store. Once sealed, its folder opens as a `Generation`."""
    # Numba loads only now, when there is work for it.
    from indexer.corpus import analyze_corpus
    from indexer.embed import write_embeddings
    from indexer.executor import open_executor
    from indexer.invert import write_index
    from ranker.graph import write_ranks

    folder = config.folder
    with open_executor(config.index, writer.path, progress, cluster) as executor:
        with PageStore(folder) as store:
            if not store.count("documents"):
                raise DataError(
                    f"{folder.path} holds no pages to index. "
                    f"Add some with: {folder.command('run URL')}"
                )
            try:
                pages = analyze_corpus(store, executor)
            except ZstdError as error:
                raise folder.damaged_pages(f"a page cannot be unpacked ({error})") from error
        boost = write_ranks(*pages.graph, config.rank, writer, find=pages.find)
        write_index(pages, boost, writer, executor)
        if config.index.semantic_model:
            write_embeddings(pages, folder.embeddings, writer, executor)
    writer.facts["search"] = asdict(config.search or SearchSettings())


def pages_stamp(store: PageStore) -> list[int]:
    """While this stays the same, so do the documents and redirects."""
    return [store.revision(), store.count("documents"), store.count("redirects")]


def _recipe(config: Config, restricted: dict[str, str]) -> str:
    """A digest of all that a generation depends on, besides the pages."""
    parts: list[Any] = [
        FORMAT,
        version("orbseek"),
        stemmer_version(config.index.stemmer),
        replace(config.index, workers=0, shard_bytes=1),  # these change no result
        config.rank,
        config.search or SearchSettings(),
        sorted(restricted.items()),
    ]
    if config.index.semantic_model:
        parts.append(fingerprint(config.index.semantic_model))
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def _intact_live(folder: DataFolder, progress: Progress) -> Generation | None:
    """Any index is better than a damaged one."""
    if not generations.live_name(folder):
        return None
    try:
        live = Generation.live(folder)
        live.verify()
    except DamagedIndexError:
        progress("The live index is damaged, and will be replaced.")
        return None
    return live


def _judge(config: Config, new: Generation, live: Generation | None, force: bool) -> BuildReport:
    report = _report("published", new)
    report.added = new.documents
    if live:
        changes = gate.Changes(live, new)
        if not force and changes.is_empty():
            return _report("unchanged", live)
        report.added, report.changed, report.removed = changes.counts()
        report.objections = [] if force else gate.objections(config, changes)
        if report.objections:
            return replace(report, outcome="refused", generation=live.name)
    name = generations.publish(config.folder, new.path, live_is_sound=bool(live))
    return replace(report, generation=name)


def _report(outcome: str, generation: Generation) -> BuildReport:
    facts = generation.manifest
    return BuildReport(outcome, generation.name, facts["documents"], facts["terms"], facts["links"])
