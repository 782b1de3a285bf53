"""An endpoint is a plain function from a visit and what it asks to an answer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_type_hints

from starlette.exceptions import HTTPException
from starlette.requests import Request

from orbcore.errors import SettingsError
from orbcore.store.documents import Document
from orbseek.config import Config
from orbseek.web.access import Access, Audience
from orbseek.web.shared_index import SharedIndex


@dataclass
class RequestContext:
    request: Request
    config: Config
    access: Access
    index: SharedIndex

    def may_see(self, audience: Audience) -> bool:
        return self.access.admits(audience, self.request.headers.get("authorization", ""))

    def document(self, id: str) -> Document:
        snapshot = self.index.snapshot()
        try:
            return snapshot.pages.document(snapshot.page(id))
        except SettingsError as error:
            raise HTTPException(404, str(error)) from error


@dataclass
class Endpoint:
    """The function's annotations say what it asks and answers, and its docstring what it does."""

    path: str
    answer: Callable[[RequestContext, Any], Any]  # a Response, or else something to send as JSON
    audience: Audience = Audience.SEARCHER
    # It reads the page store, so it runs beside the searches and not in their turn.
    slow: bool = False

    def __post_init__(self) -> None:
        _, self.asks, self.answers = get_type_hints(self.answer).values()
        self.summary = self.answer.__doc__
