"""orbseek: from a URL to a search prompt. This is the front door, and the public Python API.

    orbseek.crawl(["https://example.org/docs/"], data="docs-data")
    orbseek.build(data="docs-data")
    with orbseek.open("docs-data") as index:
        hits = index.search("connection pool")

It loads the config and joins the stages together; `cli` and `terminal` are thin layers over it.
Read `building` first. Each name is imported on first use, so that commands start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from orbseek.building import build as build
    from orbseek.crawling import crawl as crawl
    from orbseek.evaluating import evaluate as evaluate
    from orbseek.importing import export as export
    from orbseek.importing import import_documents as import_documents
    from orbseek.index import Index as Index
    from orbseek.index import open as open
    from orbseek.operating.backups import backup as backup
    from orbseek.operating.checking import check as check
    from orbseek.operating.removing import remove as remove
    from orbseek.operating.rolling_back import rollback as rollback
    from orbseek.operating.status import status as status
    from orbseek.ranking import rank as rank
    from orbseek.running import run as run
    from orbseek.tracing import why as why
    from orbseek.vocabulary import terms as terms
    from store.errors import OrbseekError as OrbseekError

_HOMES = {
    "Index": "orbseek.index",
    "OrbseekError": "store.errors",
    "backup": "orbseek.operating.backups",
    "build": "orbseek.building",
    "check": "orbseek.operating.checking",
    "crawl": "orbseek.crawling",
    "evaluate": "orbseek.evaluating",
    "export": "orbseek.importing",
    "import_documents": "orbseek.importing",
    "open": "orbseek.index",
    "rank": "orbseek.ranking",
    "remove": "orbseek.operating.removing",
    "rollback": "orbseek.operating.rolling_back",
    "run": "orbseek.running",
    "status": "orbseek.operating.status",
    "terms": "orbseek.vocabulary",
    "why": "orbseek.tracing",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'orbseek' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
