"""Renders the Jinja templates, which escape every value."""

import zlib
from functools import cache, partial
from pathlib import Path
from urllib.parse import unquote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import Response

from orbcore.dates import parse_date
from orbcore.text import printable
from orbseek import durations
from orbseek.web import schemas
from orbseek.web.access import Audience
from orbseek.web.endpoints import RequestContext
from orbseek.wording import counted, is_web, marked

STATIC = Path(__file__).with_name("static")
_DEFAULTS = {"q": "", "sort": "score", "page": 1, "partial": False}


def render(
    context: RequestContext,
    template: str,
    status: int = 200,
    type: str = "text/html",
    **variables: object,
) -> Response:
    variables = {
        "params": schemas.SearchPage(),
        "name": context.settings.title,
        "operator": context.may_see(Audience.OPERATOR),
        "path": context.path,
        "indexes": list(context.configs),
        **variables,
    }
    text = _templates(context.settings.root).get_template(template).render(variables)
    return Response(text, status, media_type=type)


def link(root: str, path: str, params: schemas.SearchPage, **changes: object) -> str:
    """A link that keeps the visitor's query, filters, order and page."""
    kept = {name: getattr(params, name) for name in _DEFAULTS} | dict(params.filters) | changes
    given = {name: value for name, value in kept.items() if value not in ("", _DEFAULTS.get(name))}
    return f"{root}{path}?{urlencode(given, safe=':/')}" if given else f"{root}{path}"


def day(moment: str) -> str:
    """Such as 3 Mar 2025."""
    date = parse_date(moment[:10])
    return f"{date.day} {date:%b %Y}" if date else printable(moment)


def address(url: str) -> str:
    """A URL for display: decoded, and without its scheme."""
    return printable(unquote(url.partition("://")[2]) if is_web(url) else url)


@cache
def _templates(root: str) -> Environment:
    templates = Environment(
        loader=PackageLoader("orbseek.web"),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.tests["web"] = is_web
    templates.filters.update(
        address=address,
        age=durations.age,
        counted=counted,
        day=day,
        marked=marked,
        number="{:,}".format,
        printable=printable,
        spoken=durations.spoken,
    )
    version = zlib.crc32(b"".join(map(Path.read_bytes, sorted(STATIC.iterdir()))))
    templates.globals.update(
        root=root,
        link=partial(link, root),
        static=lambda name: f"{root}/static/{name}?v={version}",
    )
    return templates
