"""The ASGI application of one worker."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from time import perf_counter

import msgspec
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
from orbseek.web import api, openapi, pages, rendering, schemas
from orbseek.web.access import Access
from orbseek.web.endpoints import AppState, Endpoint, RequestContext
from orbseek.web.metrics import CountsFile, Metrics
from orbseek.web.runner import Runner
from orbseek.web.served_index import ServedIndex

ENDPOINTS = (*api.ENDPOINTS, *pages.ENDPOINTS, openapi.ENDPOINT)
_JSON_PATHS = ("/api/", "/metrics", "/openapi.json")  # their failures are JSON, and not a page
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
        b"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; "
        b"require-trusted-types-for 'script'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),  # a hit's site must not learn the query
]
_NO_CACHE = b"cache-control", b"private, no-cache"
_IMMUTABLE = b"cache-control", b"max-age=31536000, immutable"  # static files' URLs have a version


def create_app(config: Config, access: Access, counts: CountsFile) -> ASGIApp:
    metrics = Metrics(counts, [endpoint.path for endpoint in ENDPOINTS])
    state = AppState(config, access, ServedIndex(config, access), metrics)
    runner, page_store_thread = Runner(config.serve.time_limit), ThreadPoolExecutor(1)

    async def respond(endpoint: Endpoint, request: Request) -> Response:
        context = RequestContext(request, state)
        if not context.may_see(endpoint.audience):
            raise access.refusal(context.needs_token)
        params = schemas.read(request.query_params, endpoint.params_type)
        handler = partial(endpoint.handler, context, params)
        if endpoint.reads_page_store:
            result = await asyncio.wrap_future(page_store_thread.submit(handler))
        elif endpoint.searches:
            result = await runner.run(handler, context.is_warming)
        else:
            result = handler()
        response = result if isinstance(result, Response) else _json(result)
        if access.is_in_url(request):
            response.headers["Set-Cookie"] = access.cookie(request)
        return response

    async def fail(request: Request, error: Exception) -> Response:
        return _failure(RequestContext(request, state), error)

    cors = Middleware(CORSMiddleware, access.cors, allow_headers=["Authorization"])
    app = Starlette(
        routes=[
            *(Route(one.path, partial(respond, one), name=one.path) for one in ENDPOINTS),
            Mount("/static", StaticFiles(directory=rendering.STATIC)),
        ],
        middleware=[cors] if access.cors else [],
        exception_handlers={HTTPException: fail, OrbseekError: fail},
    )
    return AccessMiddleware(app, access, metrics)


class AccessMiddleware:
    """Checks each request's Host, adds security headers to its response, and counts it."""

    def __init__(self, app: ASGIApp, access: Access, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics
        self._answers_to = lru_cache(64)(access.answers_to)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, path = perf_counter(), scope["path"]

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                status = message["status"]
                caching = _IMMUTABLE if path.startswith("/static/") and status < 400 else _NO_CACHE
                message["headers"] = [*message["headers"], *_HEADERS, caching]
                self._metrics.count_request(path, status, perf_counter() - started)
            await send(message)

        app = self._app
        if not self._answers_to(Headers(scope=scope).get("host", "")):
            reason = "This server does not answer to that name. Its operator can add --allow-host."
            app = _json(api.Failure(reason), 400)
        await app(scope, receive, send_with_headers)


def _failure(context: RequestContext, error: Exception) -> Response:
    if isinstance(error, DataError):  # its message may name folders and private sites
        _log_once(str(error))
        error = HTTPException(503, "The index cannot be served now. The server's log says why.")
    elif not isinstance(error, HTTPException):
        error = HTTPException(400, str(error))
    if context.request.scope["path"].startswith(_JSON_PATHS):
        response = _json(api.Failure(error.detail), error.status_code)
    else:
        response = pages.failure(context, error)
    response.headers.update(error.headers or {})
    return response


@lru_cache(1)
def _log_once(cause: str) -> None:
    logging.getLogger("uvicorn.error").error(printable(cause))


def _json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")
