"""orbseek: from a URL to a search prompt. This is the front door, and the public Python API.

    orbseek.crawl(["https://example.org/docs/"], data="docs-data")
    orbseek.build(data="docs-data")
    with orbseek.open("docs-data") as index:
        hits = index.search("connection pool")

It loads the config and joins the stages together; `cli` and `terminal` are thin layers over it.
Read `api/build.py` first. Each name is imported on first use, so that commands start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from orbcore.errors import OrbseekError as OrbseekError
    from orbseek.api.build import build as build
    from orbseek.api.crawl import crawl as crawl
    from orbseek.api.evaluate import evaluate as evaluate
    from orbseek.api.import_export import add as add
    from orbseek.api.import_export import export as export
    from orbseek.api.import_export import import_documents as import_documents
    from orbseek.api.index import Index as Index
    from orbseek.api.index import open as open
    from orbseek.api.listing import list_indexes as list_indexes
    from orbseek.api.push import push as push
    from orbseek.api.queries import queries as queries
    from orbseek.api.rank import rank as rank
    from orbseek.api.run import run as run
    from orbseek.api.terms import terms as terms
    from orbseek.api.why import why as why
    from orbseek.ops.backup import backup as backup
    from orbseek.ops.check import check as check
    from orbseek.ops.remove import remove as remove
    from orbseek.ops.rollback import rollback as rollback
    from orbseek.ops.status import status as status
    from searcher.request import SearchRequest as SearchRequest

_MODULES = {
    "Index": "orbseek.api.index",
    "OrbseekError": "orbcore.errors",
    "SearchRequest": "searcher.request",
    "add": "orbseek.api.import_export",
    "backup": "orbseek.ops.backup",
    "build": "orbseek.api.build",
    "check": "orbseek.ops.check",
    "crawl": "orbseek.api.crawl",
    "evaluate": "orbseek.api.evaluate",
    "export": "orbseek.api.import_export",
    "import_documents": "orbseek.api.import_export",
    "list_indexes": "orbseek.api.listing",
    "open": "orbseek.api.index",
    "push": "orbseek.api.push",
    "queries": "orbseek.api.queries",
    "rank": "orbseek.api.rank",
    "remove": "orbseek.ops.remove",
    "rollback": "orbseek.ops.rollback",
    "run": "orbseek.api.run",
    "status": "orbseek.ops.status",
    "terms": "orbseek.api.terms",
    "why": "orbseek.api.why",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'orbseek' has no attribute {name!r}")
    if name != "OrbseekError":  # which is what catches the error
        from orbseek.shadowing import require_own_packages

        require_own_packages()
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return sorted(_MODULES)
