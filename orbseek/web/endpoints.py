"""An endpoint's handler is a plain function from a request's context and parameters to a response.

A handler may be stopped and called again (see `runner`), so side effects come last in it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_type_hints

from starlette.exceptions import HTTPException
from starlette.requests import Request

from orbcore.errors import DataError, SettingsError
from orbcore.store.documents import Document
from orbseek.config import Config
from orbseek.web.access import Access, Audience
from orbseek.web.metrics import Metrics
from orbseek.web.served_index import ServedIndex, ServedSnapshot
from searcher.snapshot import Snapshot


@dataclass
class AppState:
    """What the requests of one worker share."""

    config: Config
    access: Access
    index: ServedIndex
    metrics: Metrics


class RequestContext:
    """Pins the live generation, so that a request is authorised for the pages that it reads."""

    def __init__(self, request: Request, app: AppState) -> None:
        self.request, self.config, self.metrics = request, app.config, app.metrics
        self._access = app.access
        self._served: ServedSnapshot | str
        try:
            self._served = app.index.current()
        except DataError as error:  # the help, the status and the metrics work without an index
            self._served = str(error)
        self.needs_token = app.index.needs_token

    @property
    def served(self) -> ServedSnapshot:
        if isinstance(self._served, str):
            raise DataError(self._served)
        return self._served

    @property
    def snapshot(self) -> Snapshot:
        return self.served.snapshot

    @property
    def is_warming(self) -> bool:
        return isinstance(self._served, ServedSnapshot) and not self._served.warm.is_set()

    def may_see(self, audience: Audience) -> bool:
        return self._access.admits(audience, self.request, self.needs_token)

    def document(self, id: str) -> Document:
        try:
            return self.snapshot.pages.document(self.snapshot.page(id))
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
