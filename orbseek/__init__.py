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
    from orbseek.index import Index as Index
    from orbseek.index import open as open
    from orbseek.reports import status as status
    from store.errors import OrbseekError as OrbseekError

_HOMES = {
    "Index": "orbseek.index",
    "OrbseekError": "store.errors",
    "import_documents": "orbseek.importing",
    "export": "orbseek.importing",
    "evaluate": "orbseek.evaluating",
    "rank": "orbseek.ranking",
    "terms": "orbseek.ranking",
    "why": "orbseek.tracing",
    "run": "orbseek.running",
    "rollback": "orbseek.operating",
    "check": "orbseek.operating",
    "backup": "orbseek.operating",
    "remove": "orbseek.operating",
    "build": "orbseek.building",
    "crawl": "orbseek.crawling",
    "open": "orbseek.index",
    "status": "orbseek.reports",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'orbseek' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
