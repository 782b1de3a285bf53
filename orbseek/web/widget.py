"""/widget.js: one plain script with its style inside, so that a site needs only one tag."""

import json
from functools import cache

from starlette.responses import Response

from orbseek.web import schemas
from orbseek.web.access import Audience
from orbseek.web.endpoints import Endpoint, RequestContext
from orbseek.web.rendering import STATIC

_HEADERS = {
    "Cache-Control": "max-age=3600",  # its address cannot carry a version
    "Access-Control-Allow-Origin": "*",
    "Cross-Origin-Resource-Policy": "cross-origin",
}


def widget(context: RequestContext, params: schemas.AnyParams) -> Response:
    return Response(_script(), headers=_HEADERS, media_type="text/javascript")


@cache
def _script() -> str:
    typing, style, dialog = (
        (STATIC / name).read_text("utf-8") for name in ("typing.js", "widget.css", "widget.js")
    )
    # The function keeps its names out of the site's global scope.
    return (
        f'(() => {{\n"use strict";\n{typing}\nconst STYLE = {json.dumps(style)};\n{dialog}}})();\n'
    )


# It is the same for every index, and tells nothing of one.
ENDPOINT = Endpoint("/widget.js", widget, Audience.ANYONE)
