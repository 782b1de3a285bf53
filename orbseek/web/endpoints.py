"""An endpoint's handler is a plain function from a request's context and parameters to a response.

A handler may be stopped and called again (see `runner`), so side effects come last in it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_type_hints

from starlette.exceptions import HTTPException
from starlette.requests import Request

from orbcore.errors import DataError, SettingsError
from orbseek.config import Config
from orbseek.web.access import Access, Audience
from orbseek.web.metrics import Metrics
from orbseek.web.served_index import Served, ServedIndex
from orbseek.web.settings import ServeSettings
from searcher.search import Searcher
from searcher.snapshot import Snapshot


@dataclass
class AppState:
    """What the requests of one worker share."""

    settings: ServeSettings
    configs: dict[str, Config]  # by the name of each index; the first one has the query log
    access: Access
    index: ServedIndex
    metrics: Metrics


class RequestContext:
    """Pins the live generations, so that a request is authorised for the pages that it reads."""

    def __init__(self, request: Request, app: AppState) -> None:
        self.request, self.settings, self.metrics = request, app.settings, app.metrics
        self.configs, self._access = app.configs, app.access
        self.path = request.scope["path"].removeprefix(request.scope["root_path"])
        self._served: Served | None = None
        self.outage = ""  # why nothing can be searched, for the operator alone
        try:
            self._served = app.index.current()
        except DataError as error:  # the help, the status and the metrics work without an index
            self.outage = str(error)
        self.needs_token = app.index.needs_token

    @property
    def served(self) -> Served:
        if self._served is None:
            raise DataError(self.outage)
        return self._served

    @property
    def searcher(self) -> Searcher:
        return self.served.searcher

    @property
    def is_warming(self) -> bool:
        return self._served is not None and not self._served.warm.is_set()

    def may_see(self, audience: Audience) -> bool:
        return self._access.admits(audience, self.request, self.needs_token)

    def config(self, index: str = "") -> Config:
        """Of the index with this name, or of the first."""
        if index and index not in self.configs:
            raise HTTPException(404, f"The index must be one of: {', '.join(self.configs)}.")
        return self.configs[index or next(iter(self.configs))]

    def locate(self, id: str, index: str) -> tuple[Snapshot, int]:
        try:
            return self.searcher.locate(id, index or None)
        except SettingsError as error:
            raise HTTPException(404, str(error)) from error


@dataclass
class Endpoint:
    """The handler's annotations give the types of its parameters and response, and its docstring
    is the summary in the API's description."""

    path: str
    handler: Callable[[RequestContext, Any], Any]  # returns a Response, or a value to send as JSON
    audience: Audience = Audience.SEARCHER
    searches: bool = False  # if so, `runner` holds it to the time limit
    reads_page_store: bool = False  # if so, it runs in a thread and has no time limit

    def __post_init__(self) -> None:
        _, self.params_type, self.response_type = get_type_hints(self.handler).values()
        self.summary = self.handler.__doc__
