"""Renders the Jinja templates, which escape every value."""

import zlib
from pathlib import Path
from urllib.parse import unquote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import Response

from orbcore.text import printable
from orbseek import durations
from orbseek.web import schemas
from orbseek.web.access import Audience
from orbseek.web.endpoints import RequestContext
from orbseek.wording import counted, is_web, marked

STATIC = Path(__file__).with_name("static")


def render(
    context: RequestContext,
    template: str,
    status: int = 200,
    type: str = "text/html",
    **variables: object,
) -> Response:
    variables = {
        "params": schemas.SearchPage(),
        "name": context.config.serve.title,
        "operator": context.may_see(Audience.OPERATOR),
        "path": context.request.scope["path"],
        **variables,
    }
    return Response(_templates.get_template(template).render(variables), status, media_type=type)


def link(path: str, params: schemas.SearchPage, **changes: object) -> str:
    """A link that keeps the visitor's query, filters and page."""
    kept = {"q": params.q, "site": params.site, "lang": params.lang, "page": params.page} | changes
    query = urlencode({name: value for name, value in kept.items() if value not in ("", 1)})
    return f"{path}?{query}" if query else path


def address(url: str) -> str:
    """A URL for display: decoded, and without its scheme."""
    return printable(unquote(url.partition("://")[2]) if is_web(url) else url)


_templates = Environment(
    loader=PackageLoader("orbseek.web"),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.tests["web"] = is_web
_templates.filters.update(
    address=address,
    age=durations.age,
    counted=counted,
    marked=marked,
    number="{:,}".format,
    printable=printable,
    spoken=durations.spoken,
)
_templates.globals.update(
    link=link,
    limits=schemas,
    version=zlib.crc32(b"".join(map(Path.read_bytes, sorted(STATIC.iterdir())))),
)
