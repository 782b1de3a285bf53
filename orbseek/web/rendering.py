"""The templates, and how they write things. All that they are given is escaped."""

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
    visit: RequestContext,
    template: str,
    status: int = 200,
    type: str = "text/html",
    **facts: object,
) -> Response:
    facts = {
        "asked": schemas.SearchPage(),
        "name": visit.config.serve.title,
        "operator": visit.may_see(Audience.OPERATOR),
        "path": visit.request.scope["path"],
        **facts,
    }
    return Response(_templates.get_template(template).render(facts), status, media_type=type)


def link(path: str, asked: schemas.SearchPage, **changes: object) -> str:
    """A link that keeps the visitor's query, filters and page."""
    kept = {"q": asked.q, "site": asked.site, "lang": asked.lang, "page": asked.page} | changes
    query = urlencode({name: value for name, value in kept.items() if value not in ("", 1)})
    return f"{path}?{query}" if query else path


def address(url: str) -> str:
    """A URL as people read it."""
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
