"""From the page store to a published generation."""

import hashlib
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from msgspec import structs
from zstandard import ZstdError

from crawler.privacy import restricted_origins
from crawler.selection import Selection
from indexer.analysis.embedding import DEFAULT_MODEL, fingerprint
from indexer.analysis.terms import stemmer_version
from orbcore.cluster import Cluster, connect
from orbcore.errors import DamagedIndexError, DataError, OrbseekError
from orbcore.interrupts import ReliableInterrupts
from orbcore.progress import Progress, silent
from orbcore.store import generations, history, publishing
from orbcore.store.crawldb import read_seeds
from orbcore.store.folder import DataFolder
from orbcore.store.generations import Generation, GenerationWriter
from orbcore.store.layout import FORMAT
from orbcore.store.pages import PageStore
from orbseek.config import Config, Location, load
from orbseek.ops import gate
from orbseek.ops.remove import hide_withdrawn
from orbseek.wording import counted
from searcher.settings import SearchSettings

if TYPE_CHECKING:
    from indexer.corpus import Source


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
    hidden: int = 0  # pages that their sites have withdrawn, though the live index has them

    @property
    def summary(self) -> str:
        if self.outcome == "unchanged":
            return f"Nothing has changed. Generation {self.generation} stays live."
        if self.outcome == "refused":
            reasons = " ".join(self.objections)
            less = f", less {counted(self.hidden, 'withdrawn page')}" if self.hidden else ""
            return f"Not published. {reasons} Generation {self.generation} stays live{less}."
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
    semantic: bool | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
) -> BuildReport:
    """Index and rank all stored pages, and publish the result if it passes the gate.

    With `force`, build even if nothing has changed, and publish whatever comes of it.
    `semantic` turns search by meaning on, for later builds too, or off.
    `cluster` is the address of a Dask scheduler, whose workers then do the embedding."""
    settings = load(data, config)
    settings.folder.require()
    with (
        ReliableInterrupts(),
        history.recording(settings.folder, "build") as run,
        connect(cluster) as workers,
    ):
        report = rebuild(settings, force, progress, workers, semantic)
        run.outcome, run.detail = report.outcome, report.summary
    if report.outcome == "refused":
        raise NotPublishedError(report, settings.folder)
    return report


def rebuild(
    config: Config,
    force: bool,
    progress: Progress,
    cluster: Cluster | None = None,
    semantic: bool | None = None,
) -> BuildReport:
    """The work of `build`, for the holder of the lock. A refusal is reported, not raised."""
    started, folder = time.perf_counter(), config.folder
    live = _intact_live(folder, progress)
    if semantic is None and live and live.manifest.get("semantic"):
        semantic = True
    if semantic is not None:
        model = (config.index.semantic_model or DEFAULT_MODEL) if semantic else ""
        config = replace(config, index=replace(config.index, semantic_model=model))
    with PageStore(folder) as store:
        selection = Selection(store, config.crawl)
        restricted = restricted_origins(store, selection.left_out)
        inputs = {
            "pages": pages_stamp(store),
            "selection": selection.digest(),
            "recipe": _recipe(config, restricted),
        }
        crawled = {seed.url: seed.last_success for seed in read_seeds(store) if seed.last_success}
    if selection.unwanted:
        progress(
            f"The scope and patterns leave out {counted(len(selection.unwanted), 'stored page')}. "
            "If that is a mistake, mend it and build again."
        )
    with publishing.building(folder, config.rebuild.keep_generations) as writer:
        if live and not force and all(live.manifest.get(key) == inputs[key] for key in inputs):
            report = _unchanged(live)
        else:
            assemble(config, writer, partial(selected, selection), progress, cluster)
            writer.facts.update(inputs, restricted=restricted, as_stored=not selection.stale)
            writer.facts["semantic"] = bool(semantic)
            writer.seal()
            new = Generation(folder, writer.path)
            report = _judge(config, new, live, selection.unwanted, force, progress)
    if report.outcome != "refused":
        hide_withdrawn(folder, [])
        history.note_current(folder, crawled)
        if config.rebuild.pinned:
            for missed in gate.live_missed_pins(config):
                progress(missed)
    report.seconds = time.perf_counter() - started
    return report


def selected(selection: Selection, store: PageStore) -> Source:
    from indexer.corpus import Source

    folder = store.folder
    if selection.unwanted and not selection.count:
        raise DataError(
            "The scope and patterns leave out every stored page, so the index stays as it is. "
            f"Mend them, and run: {folder.command('build')}"
        )
    if not selection.count:
        raise DataError(
            f"{folder.path} holds no pages to index. Add some with: {folder.command('run URL')}"
        )
    return Source(selection.count, selection.documents(store), store.redirects())


def assemble(
    config: Config,
    writer: GenerationWriter,
    source: Callable[[PageStore], Source],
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
    with open_executor(config.index, writer.path, progress) as executor:
        with PageStore(folder) as store:
            try:
                pages = analyze_corpus(source(store), executor)
            except ZstdError as error:
                raise folder.damaged_pages(f"a page cannot be unpacked ({error})") from error
        boost = write_ranks(*pages.graph, config.rank, writer, find=pages.find)
        write_index(pages, boost, writer, executor)
        if config.index.semantic_model:
            if cluster:  # the other passes are quicker here than their shards are to send
                executor = replace(executor, executor=cluster, workers=cluster.threads)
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
    if generations.awaits_first(folder) or not generations.live_name(folder):
        return None  # an interim index is no baseline
    try:
        live = Generation.live(folder)
        live.verify()
    except DamagedIndexError:
        progress("The live index is damaged, and will be replaced.")
        return None
    return live


def _judge(
    config: Config,
    new: Generation,
    live: Generation | None,
    unwanted: set[str],
    force: bool,
    progress: Progress,
) -> BuildReport:
    """Publish a generation, if it differs from the live one and passes the gate."""
    folder, report, state = config.folder, _report("published", new), gate.GateState()
    report.added = new.documents
    if live:
        changes = gate.Changes(live, new)
        report.added, report.changed, report.removed = changes.counts()
    if live and not force:
        if changes.is_empty():
            return _unchanged(live)
        objections, overruled, withdrawn, state = gate.judge(config, changes, unwanted)
        if objections:
            hide_withdrawn(folder, withdrawn)
            state.write(folder)
            report.objections, report.hidden = objections, len(withdrawn)
            return replace(report, outcome="refused", generation=live.name)
        if overruled:
            progress(f"{' '.join(overruled)} That has lasted, so it is published.")
    name = publishing.publish(folder, new.path, live_is_sound=bool(live))
    state.write(folder)
    return replace(report, generation=name)


def _unchanged(live: Generation) -> BuildReport:
    structs.replace(gate.GateState.read(live.folder), refusals=()).write(live.folder)
    return _report("unchanged", live)


def _report(outcome: str, generation: Generation) -> BuildReport:
    facts = generation.manifest
    return BuildReport(outcome, generation.name, facts["documents"], facts["terms"], facts["links"])
