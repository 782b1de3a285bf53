"""From the page store to a published generation."""

import time
from dataclasses import asdict, dataclass

from indexer.invert import write_index
from indexer.survey import survey
from indexer.workshop import workshop
from orbseek.config import Config, Location, load
from ranker.graph import write_ranks
from searcher.settings import SearchSettings
from store import generations
from store.errors import DataError
from store.generations import GenerationWriter
from store.pages import PageStore
from store.progress import Progress, silent


@dataclass(frozen=True)
class BuildReport:
    generation: str
    documents: int
    terms: int
    links: int
    seconds: float


def build(
    data: Location = None, *, config: Location = None, progress: Progress = silent
) -> BuildReport:
    """Index and rank all stored pages, and publish the result."""
    settings = load(data, config)
    settings.folder.require()
    with settings.folder.writing():
        started = time.perf_counter()
        with generations.building(settings.folder) as writer:
            assemble(settings, writer, progress)
            writer.seal()
            name = generations.publish(settings.folder, writer.path, 3)
    facts, seconds = writer.facts, time.perf_counter() - started
    return BuildReport(name, facts["documents"], facts["terms"], facts["links"], seconds)


def assemble(config: Config, writer: GenerationWriter, progress: Progress = silent) -> None:
    """Fill a writer from the page store. Once sealed, its folder opens as a `Generation`."""
    folder = config.folder
    with workshop(config.index, writer.path, progress) as shop:
        with PageStore(folder) as store:
            total = store.count("documents")
            if not total:
                raise DataError(
                    f"{folder.path} holds no pages to index. "
                    f"Add some with: {folder.command('run URL')}"
                )
            pages = survey(store.packed_documents(), total, store.redirects(), shop)
        boost = write_ranks(*pages.graph, config.rank, writer)
        write_index(pages, boost, writer, shop)
    writer.facts["search"] = asdict(config.search or SearchSettings())
