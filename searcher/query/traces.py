"""Finds the message in a pasted stack trace or log, whose other words would drown it."""

import re

from searcher.query.pasted import reads_like_error

MIN_LENGTH = 60  # characters
MIN_LOG_LINES = 4

# A search box turns line ends into spaces, so frames are known without them.
_PYTHON_FRAME = re.compile(r'File "[^"\n]{1,500}", line \d+')
_PYTHON_EXCEPTION = re.compile(
    r"(?<!\S)(?:\w+\.){0,9}(?:[A-Z][a-z]*[A-Z]\w*|Exception|Error)(?=: |\s*\Z)"
)
# Those of Java, JavaScript and .NET, which follow the message.
_FRAME = re.compile(r"\sat (?:\S{1,300} ?\([^()\n]{0,300}\)(?= in |\s|\Z)|\S{1,300}:\d+:\d+)")


def message_and_trace(query: str) -> tuple[str, str]:
    """Any other query is all message."""
    if len(query) < MIN_LENGTH:
        return query, ""
    if frames := list(_PYTHON_FRAME.finditer(query)):
        if exception := _PYTHON_EXCEPTION.search(query, frames[-1].end()):
            return query[exception.start() :], query[: exception.start()]
    elif len(frames := list(_FRAME.finditer(query))) > 1:
        cause = query.rfind("Caused by: ", 0, frames[-1].start())
        start = cause + len("Caused by: ") if cause >= 0 else 0
        end = next((frame.start() for frame in frames if frame.start() >= start), start)
        if query[start:end].strip():
            return query[start:end], f"{query[:start]} {query[end:]}"
    *earlier, last = query.strip().split("\n")
    if len(earlier) + 1 >= MIN_LOG_LINES and reads_like_error(last):
        return last, "\n".join(earlier)
    return query, ""
