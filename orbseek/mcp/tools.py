"""The tools. Each is the struct of its arguments, and its docstring is what an agent is told."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from orbcore.store.documents import Document
from orbcore.text import printable
from orbseek.mcp.replies import WARNING, Reply, head, quoted
from orbseek.wording import counted, notices_of, section_of
from searcher import reading
from searcher.hits import Hit, Results
from searcher.request import SearchRequest, Sort
from searcher.search import Searcher

MAX_HITS, MAX_OFFSET, MAX_FACETS = 100, 10_000, 10
MAX_LISTED = 20  # values of a facet, or sites of an index
REMARK_LENGTH = 350  # characters that are kept free for the tags and the way to read on

MaxChars = Annotated[int, Meta(ge=1000, le=1_000_000, description="The reply's greatest length.")]


class Search(msgspec.Struct, forbid_unknown_fields=True):
    """Search the indexed sites and files. Each hit gives its best section: a URL to cite, a
    snippet, and an id for `read` if that differs from the URL."""

    query: Annotated[
        str,
        Meta(description='Words, a question or an error message. Also "a phrase", -not, prefix*.'),
    ]
    k: Annotated[int, Meta(ge=1, le=MAX_HITS, description="How many hits.")] = 10
    offset: Annotated[int, Meta(ge=0, le=MAX_OFFSET, description="Hits to skip.")] = 0
    sort: Annotated[Sort, Meta(extra_json_schema={"type": "string"})] = "score"
    filters: Annotated[
        dict[str, str | int | list[str]],
        Meta(
            description='All must hold, as in {"site": "example.org", "after": "2025-03"}. Names '
            'are after, before, inurl and the fields in `list_indexes`; "-site" excludes.'
        ),
    ] = {}
    facets: Annotated[
        list[str], Meta(max_length=MAX_FACETS, description="Fields to count all the hits by.")
    ] = []
    max_chars: MaxChars = 8000

    def __call__(self, searcher: Searcher) -> Reply:
        filters = tuple(
            (name, str(value))
            for name, values in self.filters.items()
            for value in (values if isinstance(values, list) else [values])
        )
        results = searcher.answer(
            SearchRequest(self.query, self.k, self.offset, self.sort, filters, tuple(self.facets))
        )
        hits = [_brief(hit, len(searcher.snapshots) > 1) for hit in results]

        def length(count: int) -> int:
            reply = self._reply(results, hits[:count])
            return max(len(reply.text), len(msgspec.json.encode(reply.structured).decode()))

        counts = range(min(len(hits), 1), len(hits) + 1)
        if fitting := bisect_right(counts, self.max_chars, key=length):
            return self._reply(results, hits[: counts[fitting - 1]])
        advice = f"Set max_chars to {length(counts[0]):d} or more, or ask for fewer facets."
        return Reply(f"Not even one hit fits. {advice}", is_error=True)

    def _reply(self, results: Results, hits: list[dict[str, str]]) -> Reply:
        following = self.offset + len(hits)
        has_more = bool(hits) and following < results.total
        facets = {name: values[:MAX_LISTED] for name, values in results.facets.items()}
        notices = [printable(notice)[:REMARK_LENGTH] for notice in notices_of(results)]
        lines = [*notices]
        for number, hit in enumerate(hits, self.offset + 1):
            lines += _lines(number, hit)
        for name, values in facets.items():
            lines.append(f"{name}: " + ", ".join(f"{v['value']} ({v['count']})" for v in values))
        remark = counted(results.total, "hit") + " in all."
        remark += f" For more, search again with offset={following}." if has_more else ""
        structured = {
            "warning": f"The text of hits, facets and notices {WARNING}",
            "total": results.total,
            "hits": hits,
            "facets": facets,
            "notices": notices,
            "next_offset": following if has_more else None,
        }
        return Reply(quoted("\n".join(lines), remark), structured)


class Read(msgspec.Struct, forbid_unknown_fields=True):
    """Read a stored page as Markdown, or with a #fragment only that section. Nothing is fetched
    from the web."""

    id: Annotated[str, Meta(description="A hit's id, or its URL if it shows no id.")]
    offset: Annotated[int, Meta(ge=0, description="Characters to skip, to read on.")] = 0
    sections: Annotated[bool, Meta(description="List the page's fragments instead.")] = False
    index: Annotated[str, Meta(description="The hit's index, if it names one.")] = ""
    max_chars: MaxChars = 16_000

    def __call__(self, searcher: Searcher) -> Reply:
        snapshot, page = searcher.locate(self.id, self.index or None)
        document, room = snapshot.pages.document(page), self.max_chars - REMARK_LENGTH
        try:
            whole = _written(document, self.id, self.sections)
        except reading.UnknownFragmentError as error:  # it quotes the page's headings
            return Reply(quoted(head(str(error), room)), is_error=True)
        if self.offset >= len(whole):
            return Reply(f"There is nothing to read: it has {counted(len(whole), 'character')}.")
        text, remark = head(whole[self.offset :], room), ""
        if (end := self.offset + len(text)) < len(whole):
            remark = f"That is {end:d} of {len(whole):d} characters. Read on with offset={end:d}"
            remark += "." if self.sections else ", or choose a section with sections=true."
        return Reply(quoted(text.removesuffix("\n"), remark))


class ListIndexes(msgspec.Struct, forbid_unknown_fields=True):
    """List what `search` covers: each index's name, size, age and sites, and the fields that hits
    can be filtered and counted by."""

    def __call__(self, searcher: Searcher) -> Reply:
        indexes = [
            {
                "name": snapshot.name,
                "pages": int((~snapshot.removed).sum()),
                "built": snapshot.generation.manifest["built"],
                "sites": sorted(filter(None, snapshot.generation.manifest["sites"]))[:MAX_LISTED],
            }
            for snapshot in searcher.snapshots
        ]
        structured: dict[str, Any] = {"indexes": indexes, "fields": searcher.fields}
        return Reply(quoted(msgspec.json.encode(structured).decode()), structured)


type Tool = Search | Read | ListIndexes
TOOLS: dict[str, type[Tool]] = {"search": Search, "read": Read, "list_indexes": ListIndexes}


@lru_cache(maxsize=4)  # a long page is read a piece at a time
def _written(document: Document, id: str, as_outline: bool) -> str:
    if as_outline:
        return "\n".join(reading.outline(reading.sections(document)))
    return reading.as_markdown(reading.read(document, id))


def _brief(hit: Hit, with_index: bool) -> dict[str, str]:
    fields = {
        "id": hit.section_id,
        "url": hit.url,
        "title": hit.title,
        "section": section_of(hit),
        "date": (hit.date or "")[:10],
        "snippet": hit.snippet,
        "index": hit.index if with_index else "",
    }
    return {name: value for name, value in fields.items() if value}


def _lines(number: int, hit: dict[str, str]) -> Iterator[str]:
    yield f"{number}. " + " › ".join(hit[name] for name in ("title", "section") if name in hit)
    for name in "url", "id", "index", "date":
        if name in hit and not (name == "id" and hit["id"] == hit.get("url")):
            yield f"   {name}: {printable(hit[name])}"
    if "snippet" in hit:
        yield f"   {hit['snippet']}"
