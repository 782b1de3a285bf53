"""What the page and the API both do around a search."""

from dataclasses import replace

from orbcore.text import printable
from orbseek import durations
from orbseek.ops.query_log import QueryLog
from orbseek.web.endpoints import RequestContext
from orbseek.web.logs import log_once
from searcher.hits import Results
from searcher.query.tree import Filter, spell
from searcher.request import SearchRequest


def answer(context: RequestContext, request: SearchRequest) -> Results:
    """A partial query with no hits gets its correction, as a visitor may never press Enter."""
    results = context.searcher.answer(request)
    if request.partial and not results.has_hits:
        return context.searcher.answer(replace(request, partial=False))
    return results


def record(context: RequestContext, results: Results) -> None:
    """Count a search and perhaps log it, unless it only turns a page. A handler calls this last."""
    settings, request = context.settings, results.request
    if request.offset:
        return
    if settings.log_queries and printable(results.query).strip():
        query = " ".join([results.query, *(spell(Filter(*one)) for one in request.filters)])
        hits = 0 if results.corrected else results.total  # a correction may hide a missing word
        log = QueryLog(context.config().folder)
        try:
            log.add(query, hits, durations.seconds(settings.keep_queries))
        except OSError as error:
            log_once(f"Queries are not logged, as {log.path} cannot be written: {error.strerror}.")
    context.metrics.count_search(results)
