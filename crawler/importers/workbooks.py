"""A workbook's rows. They are read in a process of their own, under a page's limits, as a small
file can ask for any amount of memory, and the library then ends its process."""

import signal
import subprocess
import sys
from collections.abc import Iterator

import msgspec

from crawler.extract import workers
from crawler.extract.files.content import UnreadableError, joined
from crawler.extract.forkserver import LARGE_TIME_FACTOR, limit_memory
from crawler.importers import tables
from crawler.importers.formats import Options
from crawler.importers.items import ItemReader
from crawler.importers.records import Notice, Record, Unparsed, plain

type Sheets = dict[str, list[tuple[int, list[str]]]]


def read(whole: Unparsed, name: str, options: Options) -> Iterator[Record | Unparsed]:
    """Its rows, if any sheet has columns for them. Else it is one document."""
    sheets, choices = _sheets(whole.download.body), options.choices
    named = [one for one in sheets if tables.layout_in(tables.top_of(iter(sheets[one])), choices)]
    if not (named or options.wants_rows):
        yield tables.ONE_DOCUMENT
        yield whole
        return
    for number, (sheet, rows) in enumerate(sheets.items()):
        if sheet in named or not named:
            reader = ItemReader(choices, f"{name}:{sheet}" if number else name)
            yield from reader.read_all(tables.named_rows(iter(rows), choices))
        else:
            yield Notice(0, f"the sheet {sheet!r} has other columns, so it is one document")
            text = joined(" | ".join(filter(None, row)) + "\n" for _, row in rows)
            yield plain(0, f"{name}:{sheet}", sheet, text)


def _sheets(body: bytes) -> Sheets:
    command = [sys.executable, "-P", "-m", __name__]
    done = subprocess.run(command, input=body, capture_output=True, env=workers.environment())
    if done.returncode:
        raise UnreadableError("it is unreadable: it hung or crashed the parser")
    result: Sheets | str = msgspec.msgpack.decode(done.stdout)
    if isinstance(result, str):
        raise UnreadableError(result)
    return result


def _main() -> None:
    from crawler.extract.files.sheets import sheets_of

    limit_memory()
    signal.setitimer(signal.ITIMER_VIRTUAL, workers.PAGE_CPU_SECONDS * LARGE_TIME_FACTOR)
    result: Sheets | str
    try:
        result = {name: list(rows) for name, rows in sheets_of(sys.stdin.buffer.read())}
    except UnreadableError as error:
        result = str(error)
    sys.stdout.buffer.write(msgspec.msgpack.encode(result))


if __name__ == "__main__":
    _main()
