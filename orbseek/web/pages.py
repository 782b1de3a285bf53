"""The HTML pages, robots.txt, and the description that makes a browser offer the search.

That format is called OpenSearch, but has nothing to do with the server that `push` feeds."""

from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse, Response

from crawler.status import MAX_LISTED
from orbcore.errors import OrbseekError
from orbcore.store.documents import Document
from orbseek.api.queries import queries
from orbseek.api.rank import rank
from orbseek.ops.query_log import QueryLog
from orbseek.web import api, menus, schemas, searches
from orbseek.web.access import Audience
from orbseek.web.endpoints import Endpoint, RequestContext
from orbseek.web.rendering import render
from orbseek.web.schemas import LAST_PAGE, MAX_OFFSET, PAGE_SIZE
from orbseek.web.stretches import stretches
from searcher.explain import explain_in
from searcher.hits import PARTIAL_NOTICE
from searcher.readers.pages import shown
from searcher.reading import found_for, read
from searcher.request import MAX_QUERY_LENGTH
from searcher.snippets.outlines import url_of


def search(context: RequestContext, params: schemas.SearchPage) -> Response:
    request = replace(params.request(), facets=menus.counted_fields(context.searcher.fields))
    if params.is_empty:
        results = context.searcher.every_page(request)
        built = max(one.manifest["built"] for one in context.served.generations.values())
        facts = {"pages": results.total, "built": built, "menus": menus.menus(results)}
        return render(
            context, "home.html", params=params, partial=PARTIAL_NOTICE in results.notices, **facts
        )
    results = searches.answer(context, request)
    response = render(
        context,
        "results.html",
        params=params,
        results=results,
        menus=menus.menus(results),
        first=request.offset + 1,
        last_page=min(-(-results.total // PAGE_SIZE), LAST_PAGE),
    )
    if not params.partial:
        searches.record(context, results)
    return response


def text(context: RequestContext, params: schemas.HitPage) -> Response:
    snapshot, page = context.locate(params.id, params.hit_index)
    document = snapshot.pages.document(page)
    query = searches.answer(context, params.request()).request.query
    found = found_for(context.searcher, params.id, query, snapshot.name)
    spans, place = stretches(shown(document).text), found.passage.start if found else 0
    number = min(params.stretch, len(spans)) or sum(start <= place for start, _ in spans)
    return render(
        context,
        "text.html",
        params=params,
        part=read(document, "", found, spans[number - 1]),
        stretch=number,
        stretches=len(spans),
        language=snapshot.pages.language(page),
        **_heading(document),
    )


def why(context: RequestContext, params: schemas.HitPage) -> Response:
    snapshot, page = context.locate(params.id, params.hit_index)
    results = searches.answer(context, replace(params.request(), k=MAX_OFFSET, offset=0))
    own = (hit for hit in results if (hit.id, hit.index) == (params.id, snapshot.name))
    scored = next((hit.scored_id for hit in own), params.id)  # it may be another version's
    explained = explain_in(context.searcher, scored, results.request, snapshot.name)
    heading = _heading(snapshot.pages.document(page))
    return render(context, "why.html", params=params, explained=explained, **heading)


def overview(context: RequestContext, params: schemas.OneIndex) -> Response:
    status, config = api.status(context, params), context.config(params.index)
    top = rank(config.folder.path, config=config.path).pages if status.indexed else []
    outcomes = [
        (count, outcome, reason)
        for outcome, reasons in status.outcomes.items()
        for reason, count in reasons.items()
    ]
    log_folder = context.config().folder
    return render(
        context,
        "overview.html",
        index=params.index or next(iter(context.configs)),
        report=status,
        top=top,
        outcomes=sorted(outcomes, reverse=True),
        totals={outcome: sum(reasons.values()) for outcome, reasons in status.outcomes.items()},
        max_listed=MAX_LISTED,
        queries=queries(log_folder.path, config=config.path),
        settings=context.settings,
        can_log=QueryLog(log_folder).is_writable(),
    )


def help_page(context: RequestContext, params: schemas.NoParams) -> Response:
    offered = [one for one in api.ENDPOINTS if context.may_see(one.audience)]
    return render(context, "help.html", endpoints=offered, base=context.request.base_url)


def opensearch(context: RequestContext, params: schemas.NoParams) -> Response:
    kind = "application/opensearchdescription+xml"
    return render(context, "opensearch.xml", type=kind, base=context.request.base_url)


def opensearch_suggestions(
    context: RequestContext, params: schemas.Completion
) -> tuple[str, list[str]]:
    return params.q, api.suggest(context, params).suggestions


def robots(context: RequestContext, params: schemas.NoParams) -> Response:
    return PlainTextResponse("User-agent: *\nAllow: /$\nDisallow: /\n")


def failure(context: RequestContext, error: HTTPException) -> Response:
    heading = HTTPStatus(error.status_code).phrase
    detail = "" if error.detail == heading else error.detail
    params = _last_search(context)
    return render(
        context,
        "failure.html",
        error.status_code,
        params=params,
        heading=heading,
        detail=detail,
        menus=menus.without_choices(params.filters),
    )


def _last_search(context: RequestContext) -> schemas.SearchPage:
    """As much of a failed request's search as can be kept for the next."""
    given = context.request.query_params
    with suppress(OrbseekError):
        if context.may_see(Audience.SEARCHER):
            filters = context.served.filters
            kept = [item for item in given.multi_items() if item[0] in ("q", "sort", *filters)]
            return schemas.read(kept, schemas.SearchPage, filters)
    return schemas.SearchPage(q=given.get("q", "")[-MAX_QUERY_LENGTH:])


def _heading(document: Document) -> dict[str, Any]:
    return {"title": document.title.decode(), "url": url_of(document) or document.id.decode()}


ENDPOINTS = (
    Endpoint("/", search, searches=True),
    Endpoint("/text", text, searches=True),
    Endpoint("/why", why, searches=True),
    Endpoint("/help", help_page),
    Endpoint("/overview", overview, Audience.OPERATOR, reads_page_store=True),
    # Browsers fetch this without credentials, and it holds only the server's name.
    Endpoint("/opensearch.xml", opensearch, Audience.ANYONE),
    Endpoint("/opensearch/suggest", opensearch_suggestions, searches=True),
    Endpoint("/robots.txt", robots, Audience.ANYONE),
)
