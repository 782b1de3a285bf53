"""Why a page is, or is not, in the results."""

from contextlib import suppress
from dataclasses import dataclass, field

from crawler.trace import Trace
from crawler.urls import seed_url
from orbcore.errors import SettingsError
from orbcore.secrets import without_secrets
from orbcore.store.generations import live_name
from orbcore.store.pages import PageStore
from orbseek.api.index import Index
from orbseek.config import Location, load
from searcher.explain import Explanation


@dataclass
class Why(Trace):
    indexed: bool = False  # it is in the live generation
    copies: list[str] = field(default_factory=list)  # the pages that share one hit with it
    explanation: Explanation | None = None


def why(
    id: str, query: str | None = None, data: Location = None, *, config: Location = None
) -> Why:
    """How a URL or an imported id was found, what became of it, and how it scores for a query."""
    settings = load(data, config)
    id = without_secrets(id.encode(errors="replace").decode())
    if not id.strip():
        raise SettingsError("Give a URL, or an imported document's id.")
    with PageStore(settings.folder) as store:
        traces = [Trace.read(store, settings.crawl, spelling) for spelling in _spellings(id)]
    report = Why(**vars(next((one for one in traces if one.outcome != "unknown"), traces[-1])))
    if query or live_name(settings.folder):
        with Index(settings, compiled=False) as index:
            pages = index.snapshot().pages
            if (page := pages.find(report.id)) is not None and not pages.removed[page]:
                report.indexed = True
                report.copies = [pages.id(other) for other in pages.group(page) if other != page]
                report.explanation = index.explain(report.id, query) if query else None
    return report


def _spellings(id: str) -> list[str]:
    """As an imported id, and as a URL if it looks like one."""
    with suppress(SettingsError):
        if "/" in id or "." in id or ":" in id:
            return [id, seed_url(f"http://{id}" if "://" not in id else id), seed_url(id)]
    return [id]
