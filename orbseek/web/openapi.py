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
    "400": "A parameter is missing or past its limit, the query takes too long, "
    "or the Host is not one of the server's.",
    "401": "The token is missing or wrong.",
    "403": "The server has no token, and is public or was reached through a proxy.",
    "404": "The page is not in the index.",
    "503": "The server is busy, or its index is damaged or has pages that may not be public.",
}


def describe(context: RequestContext, params: schemas.NoParams) -> dict[str, Any]:
    return description()


@cache
def description() -> dict[str, Any]:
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
    return {
        "openapi": "3.1.0",
        "info": {"title": "orbseek", "version": version("orbseek")},
        "paths": {one.path: {"get": _operation(one, contents)} for one in api.ENDPOINTS},
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(endpoint: Endpoint, contents: dict[Any, Any]) -> dict[str, Any]:
    params = schemas.schema(endpoint.params_type)
    answer = contents.get(endpoint.response_type, {"text/plain": {"schema": {"type": "string"}}})
    return {
        "operationId": endpoint.handler.__name__,
        "summary": endpoint.summary,
        "parameters": [
            {"name": name, "in": "query", "required": name in params["required"], "schema": schema}
            for name, schema in params["properties"].items()
        ],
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
