"""Files, reading, facets, several indexes and old indexes, through each interface: milliseconds
of CPU over all processes, at the usual size and at ten times that. MCP remembers the last few
pages that it has read, so its figure is that of reading on.

An old index is built by the last release, whose `orbseek` command $LAST_RELEASE must name.
"""

import json
import os
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import psutil

import orbseek
from benchmarks import facets
from benchmarks.interfaces import command, interfaces
from benchmarks.measure import require
from benchmarks.samples import KINDS
from benchmarks.scale import COMMON
from crawler.extract.response import read
from crawler.records import Download, Page, Reading
from tests.web import Reply, Site

SIZES = 1, 10
DOCUMENTS, INDEXES, DOCUMENTS_EACH = 20_000, 2, 1000
ENOUGH = 0.3  # seconds of CPU; that of another process is only known to a hundredth

type Figures = Iterator[tuple[str, str, float]]  # a row, a column, and milliseconds


def main(options) -> None:
    for name in options.on or PARTS:
        rows: dict[str, dict[str, list[float]]] = {}
        for times in SIZES:
            with tempfile.TemporaryDirectory() as scratch:
                for row, column, taken in PARTS[name](Path(scratch), times):
                    rows.setdefault(row, {}).setdefault(column, []).append(taken)
        print(f"{name:24}", *(f"{column:>16}" for column in next(iter(rows.values()), ())))
        for row, cells in rows.items():
            pairs = (", ".join(f"{taken:.{taken < 10:d}f}" for taken in c) for c in cells.values())
            print(f"  {row:22}", *(f"{pair:>16}" for pair in pairs), flush=True)


def files(scratch: Path, times: int) -> Figures:
    """A process's figure includes starting it and its workers."""
    orbseek.add([{"id": "first", "text": "so that no figure includes compiling"}], scratch)
    orbseek.build(scratch)
    for kind, generate in KINDS.items():
        (path := scratch / f"sample.{kind}").write_bytes(body := generate(times))
        media = "text/html" if kind == "html" else "application/octet-stream"
        download = Download(f"http://a.test/{path.name}", {"Content-Type": media}, body)
        page = read(download, Reading())
        require(isinstance(page, Page) and len(page.document) > 2000, f"{kind} gave {page}")
        yield kind, "reader", milliseconds(partial(read, download, Reading()))
        data = f"--data={scratch / kind}"
        yield kind, "import", once(partial(command, "import", path, data))
        yield kind, "build", once(partial(command, "build", data))
        with Site({f"/{path.name}": Reply(body, type=media)}) as site:
            yield kind, "crawl", once(partial(command, "crawl", site.url(f"/{path.name}"), data))


def reading(scratch: Path, times: int) -> Figures:
    """Each file has a word of its own, so that a search quotes just that one."""
    rows = [
        {"url": f"http://a.test/only{kind}.{kind}", "content": generate(times)}
        for kind, generate in KINDS.items()
        if kind in ("html", "pdf", "xlsx", "txt")
    ]
    orbseek.add(rows, scratch)
    orbseek.build(scratch)
    with interfaces([scratch]) as ways:
        for name, way in ways.items():
            for url in (row["url"] for row in rows):
                kind = url.rpartition(".")[2]
                yield f"read {kind}", name, milliseconds(partial(way.read, url))
                query = f"only{kind} {COMMON[0]} {COMMON[1]}"
                yield f"search {kind}", name, milliseconds(partial(way.search, query, []))
            section = "http://a.test/onlypdf.pdf#page=9"
            yield "read a page of a pdf", name, milliseconds(partial(way.read, section))


def counting(scratch: Path, times: int) -> Figures:
    orbseek.add(islice(facets.documents(), DOCUMENTS * times), scratch)
    orbseek.build(scratch)
    yield from _searches([scratch], [*facets.THREE])


def several(scratch: Path, times: int) -> Figures:
    folders, rows = [scratch / str(n) for n in range(INDEXES * times)], facets.documents()
    for folder in folders:
        orbseek.add(islice(rows, DOCUMENTS_EACH), folder)
        orbseek.build(folder)
    yield from _searches(folders, [*facets.THREE])


def migration(scratch: Path, times: int) -> Figures:
    if not (release := os.environ.get("LAST_RELEASE")):
        print("Skipped: $LAST_RELEASE is not set.")
        return
    rows = ({"_id": row["url"], **row} for row in islice(facets.documents(), DOCUMENTS * times))
    (source := scratch / "rows.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    command("import", source, "--data", data := scratch / "data", program=release)
    command("build", "--data", data, program=release)
    yield from _searches([data], ["site"])
    yield "its first new build", "command", once(partial(command, "build", "--data", data))


def _searches(folders: list[Path], counted: list[str]) -> Figures:
    rows = list(islice(facets.documents(), 200))
    texts = [[one for one in row["text"].split() if one not in COMMON] for row in rows]
    queries = cycle(" ".join(text[:3]) for text in texts)
    with interfaces(folders) as ways:
        for name, way in ways.items():
            for row, names in {"search": [], "with facets": counted}.items():
                search = partial(way.search, facets=names)
                yield row, name, milliseconds(lambda search=search: search(next(queries)))
            yield "read", name, milliseconds(partial(way.read, rows[0]["url"]))


def milliseconds(call: Callable[[], object]) -> float:
    """The mean of some calls, after one that warms up."""
    call()
    calls, started, taken = 0, _cpu_seconds(), 0.0
    while taken < ENOUGH:
        for _ in range(calls + 1):
            call()
        calls, taken = 2 * calls + 1, _cpu_seconds() - started
    return 1000 * taken / calls


def once(call: Callable[[], object]) -> float:
    started = _cpu_seconds()
    call()
    return 1000 * (_cpu_seconds() - started)


def _cpu_seconds() -> float:
    ended = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    running = sum(sum(child.cpu_times()[:4]) for child in psutil.Process().children(True))
    return time.process_time() + ended + running


PARTS = {
    "files": files,
    "reading": reading,
    "facets": counting,
    "several": several,
    "migration": migration,
}
