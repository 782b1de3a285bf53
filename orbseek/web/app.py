"""The ASGI application of one worker."""

import logging
from functools import lru_cache, partial
from time import perf_counter

import msgspec
from anyio import CapacityLimiter, to_thread
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from orbcore.errors import DataError, OrbseekError
from orbcore.text import printable
from orbseek.config import Config
from orbseek.web import api, metrics, openapi, pages, rendering, schemas
from orbseek.web.access import Access
from orbseek.web.endpoints import Endpoint, RequestContext
from orbseek.web.shared_index import SharedIndex

ENDPOINTS = (*api.ENDPOINTS, *pages.ENDPOINTS, openapi.ENDPOINT)
_PATHS = {endpoint.path for endpoint in ENDPOINTS}
_PROGRAMS_PATHS = ("/api/", "/metrics", "/openapi.json")
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
        b"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; "
        b"require-trusted-types-for 'script'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),  # the query is no business of the site that it found
]
_FRESH = b"cache-control", b"private, no-cache"
_LASTING = b"cache-control", b"max-age=31536000, immutable"  # links to these name their version


def create_app(config: Config, access: Access) -> ASGIApp:
    index = SharedIndex(config, access)
    index.warm()
    page_store = CapacityLimiter(1)  # a process can open LMDB only once at a time

    async def respond(endpoint: Endpoint, request: Request) -> Response:
        visit = RequestContext(request, config, access, index)
        if not visit.may_see(endpoint.audience):
            raise _refusal(access)
        asked = schemas.read(request.query_params, endpoint.asks)
        if endpoint.slow:
            answer = await to_thread.run_sync(endpoint.answer, visit, asked, limiter=page_store)
        else:  # a search is over sooner than a thread could be handed it
            answer = endpoint.answer(visit, asked)
        return answer if isinstance(answer, Response) else _json(answer)

    async def fail(request: Request, error: Exception) -> Response:
        return _failure(RequestContext(request, config, access, index), error)

    cors = Middleware(CORSMiddleware, access.cors, allow_headers=["Authorization"])
    app = Starlette(
        routes=[
            *(Route(one.path, partial(respond, one), name=one.path) for one in ENDPOINTS),
            Mount("/static", StaticFiles(directory=rendering.STATIC)),
        ],
        middleware=[cors] if access.cors else [],
        exception_handlers={HTTPException: fail, OrbseekError: fail},
    )
    return AccessMiddleware(app, access)


class AccessMiddleware:
    """Every request passes here: its Host is checked, and its answer is hardened and counted."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._answers_to = app, lru_cache(64)(access.answers_to)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, path = perf_counter(), scope["path"]

        async def send_hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                status = message["status"]
                caching = _LASTING if path.startswith("/static/") and status < 400 else _FRESH
                message["headers"] = [*message["headers"], *_HEADERS, caching]
                known = path if path in _PATHS else "other"
                metrics.count_request(known, status, perf_counter() - started)
            await send(message)

        app = self._app
        if not self._answers_to(Headers(scope=scope).get("host", "")):
            reason = "This server does not answer to that name. Its operator can add --allow-host."
            app = _json(api.Failure(reason), 400)
        await app(scope, receive, send_hardened)


def _refusal(access: Access) -> HTTPException:
    if not access.token:
        return HTTPException(403, "This server is public, and offers search alone.")
    return HTTPException(
        401,
        "This needs the server's token. In a browser, reload and give it as the password, with "
        "any name. From a program, send it as: Authorization: Bearer TOKEN",
        {"WWW-Authenticate": 'Basic realm="orbseek"'},
    )


def _failure(visit: RequestContext, error: Exception) -> Response:
    if isinstance(error, DataError):  # it names folders and private sites
        _log_once(str(error))
        error = HTTPException(503, "The index cannot be served now. The server's log says why.")
    elif not isinstance(error, HTTPException):
        error = HTTPException(400, str(error))
    if visit.request.scope["path"].startswith(_PROGRAMS_PATHS):
        response = _json(api.Failure(error.detail), error.status_code)
    else:
        response = pages.failure(visit, error)
    response.headers.update(error.headers or {})
    return response


@lru_cache(1)
def _log_once(cause: str) -> None:
    logging.getLogger("uvicorn.error").error(printable(cause))


def _json(answer: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(answer), status, media_type="application/json")
