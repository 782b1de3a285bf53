"""The ASGI application of one worker."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from importlib.util import find_spec
from time import perf_counter

import msgspec
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from orbcore.errors import DataError, OrbseekError
from orbseek.config import Config
from orbseek.config.indexes import short_names
from orbseek.web import api, openapi, pages, rendering, schemas, widget
from orbseek.web.access import Access, Audience
from orbseek.web.endpoints import AppState, Endpoint, RequestContext
from orbseek.web.logs import log_once
from orbseek.web.metrics import CountsFile, Metrics
from orbseek.web.runner import Runner
from orbseek.web.served_index import ServedIndex
from orbseek.web.settings import ServeSettings

ENDPOINTS = (*api.ENDPOINTS, *pages.ENDPOINTS, openapi.ENDPOINT, widget.ENDPOINT)
# Their failures are JSON, and not a page.
_JSON_PATHS = "/api/", "/mcp", "/metrics", "/openapi.json"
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


def create_app(
    settings: ServeSettings, configs: Sequence[Config], access: Access, counts: CountsFile
) -> ASGIApp:
    metrics = Metrics(counts, [*(endpoint.path for endpoint in ENDPOINTS), "/mcp"])
    named = dict(zip(short_names([one.folder.path for one in configs]), configs, strict=True))
    state = AppState(settings, named, access, ServedIndex(configs, access), metrics)
    runner, page_store_thread = Runner(settings.time_limit), ThreadPoolExecutor(1)

    def admitted(request: Request, audience: Audience) -> RequestContext:
        context = RequestContext(request, state)
        if not context.may_see(audience):
            raise access.refusal(context.needs_token)
        return context

    async def respond(endpoint: Endpoint, request: Request) -> Response:
        context = admitted(request, endpoint.audience)
        kind = endpoint.params_type
        filters = context.served.filters if issubclass(kind, schemas.Query) else ()
        params = schemas.read(request.query_params.multi_items(), kind, filters)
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

    async def mcp(request: Request) -> ASGIApp:
        context = admitted(request, Audience.SEARCHER)
        if not find_spec("mcp"):
            raise HTTPException(404, "This server lacks orbseek's mcp extra.")
        from orbseek.mcp.server import http_app

        searcher = context.searcher
        return http_app(
            lambda tool: runner.run(partial(tool, searcher), context.is_warming), access.cors
        )

    async def fail(request: Request, error: Exception) -> Response:
        return _failure(RequestContext(request, state), error)

    cors = Middleware(CORSMiddleware, access.cors, ["GET", "POST"], allow_headers=["*"])
    app = Starlette(
        routes=[
            *(Route(one.path, partial(respond, one), name=one.path) for one in ENDPOINTS),
            Route("/mcp", mcp, methods=["POST"]),
            Mount("/static", StaticFiles(directory=rendering.STATIC)),
        ],
        middleware=[cors] if access.cors else [],
        exception_handlers={HTTPException: fail, OrbseekError: fail},
    )
    return AccessMiddleware(app, settings.root, access, metrics)


class AccessMiddleware:
    """Checks each request's Host and prefix, adds security headers, and counts it."""

    def __init__(self, app: ASGIApp, root: str, access: Access, metrics: Metrics) -> None:
        self._app, self._root, self._metrics = app, root, metrics
        self._answers_to = lru_cache(64)(access.answers_to)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, path = perf_counter(), scope["path"].removeprefix(self._root)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                status, headers = message["status"], message["headers"]
                caching = _IMMUTABLE if path.startswith("/static/") and status < 400 else _NO_CACHE
                own = [] if b"cache-control" in dict(headers) else [caching]
                message["headers"] = [*headers, *_HEADERS, *own]
                self._metrics.count_request(path, status, perf_counter() - started)
            await send(message)

        scope["root_path"] = self._root
        await (self._early_response(scope) or self._app)(scope, receive, send_with_headers)

    def _early_response(self, scope: Scope) -> Response | None:
        """The response to a request with a wrong Host, or a path outside the prefix."""
        root = self._root
        if not self._answers_to(Headers(scope=scope).get("host", "")):
            reason = "This server does not answer to that name. Its operator can add --allow-host."
            return _json(api.Failure(reason), 400)
        if scope["path"] == root:
            query = scope["query_string"].decode("latin-1")
            return RedirectResponse(f"{root}/?{query}" if query else f"{root}/")
        if not scope["path"].startswith(f"{root}/"):
            reason = f"Everything here is under {root}/. A proxy must pass on the whole path."
            return _json(api.Failure(reason), 404)
        return None


def _failure(context: RequestContext, error: Exception) -> Response:
    if isinstance(error, DataError):  # its message may name folders and private sites
        log_once(str(error))
        error = HTTPException(503, "The index cannot be served now. The server's log says why.")
    elif not isinstance(error, HTTPException):
        error = HTTPException(400, str(error))
    if context.path.startswith(_JSON_PATHS):
        response = _json(api.Failure(error.detail), error.status_code)
    else:
        response = pages.failure(context, error)
    response.headers.update(error.headers or {})
    return response


def _json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")
