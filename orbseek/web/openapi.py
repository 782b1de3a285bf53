"""The API's description, made from its endpoints."""

from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec
from starlette.responses import Response

from orbseek.web import api, schemas
from orbseek.web.access import Audience
from orbseek.web.endpoints import Endpoint, RequestContext

_FAILURES = {
    "400": "A parameter is unknown, missing or past its limit, the query takes too long, "
    "or the Host is not one of the server's.",
    "401": "The token is missing or wrong.",
    "403": "The server has no token, and is public or was reached through a proxy.",
    "404": "The page is not in the index, or no index has that name.",
    "503": "The server is busy, or its index is damaged or has pages that may not be public.",
}
_FILTERS = {
    "site": "a host, perhaps with a folder, like example.org/docs",
    "lang": "a language, like de",
    "after": "the first day, month or year, like 2025-03",
    "before": "the day, month or year after the last, like 2026",
    "inurl": "a part of the URL",
}


def describe(context: RequestContext, params: schemas.NoParams) -> dict[str, Any]:
    """It names the filters of the index that is live."""
    contents, components = _schemas()
    filters = [] if context.outage else context.served.filters
    return {
        "openapi": "3.1.0",
        "info": {"title": "orbseek", "version": version("orbseek")},
        "servers": [{"url": context.settings.root or "/"}],
        "paths": {one.path: {"get": _operation(one, contents, filters)} for one in api.ENDPOINTS},
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


@cache
def _schemas() -> tuple[dict[Any, Any], dict[str, Any]]:
    """The content of each type of answer, and the components that those refer to."""
    kinds = [
        api.Failure,
        *(one.response_type for one in api.ENDPOINTS if one.response_type is not Response),
    ]
    references, components = msgspec.json.schema_components(
        kinds, ref_template="#/components/schemas/{name}"
    )
    contents = {
        kind: {"application/json": {"schema": reference}}
        for kind, reference in zip(kinds, references, strict=True)
    }
    return contents, components


def _parameters(kind: type[msgspec.Struct], filters: list[str]) -> list[dict[str, Any]]:
    own = schemas.parameters(kind)
    value = {"type": "string", "maxLength": schemas.MAX_FILTER_LENGTH}
    of_filters = {
        name: {"type": "array", "items": value, "description": _FILTERS.get(name, "a filter")}
        for name in filters
        if issubclass(kind, schemas.Query) and name not in own
    }
    required = {field.name for field in msgspec.structs.fields(kind) if field.required}
    return [
        {"name": name, "in": "query", "required": name in required, "schema": schema}
        for name, schema in (own | of_filters).items()
    ]


def _operation(endpoint: Endpoint, contents: dict[Any, Any], filters: list[str]) -> dict[str, Any]:
    answer = contents.get(endpoint.response_type, {"text/plain": {"schema": {"type": "string"}}})
    return {
        "operationId": endpoint.handler.__name__,
        "summary": endpoint.summary,
        "parameters": _parameters(endpoint.params_type, filters),
        "security": [] if endpoint.audience is Audience.ANYONE else [{"token": []}, {}],
        "responses": {
            "200": {"description": endpoint.summary, "content": answer},
            **{
                status: {"description": meaning, "content": contents[api.Failure]}
                for status, meaning in _FAILURES.items()
            },
        },
    }


ENDPOINT = Endpoint("/openapi.json", describe)
