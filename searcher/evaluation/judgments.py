"""Reads relevance judgments: TREC qrels, or a table of query, document and grade."""

import re
from pathlib import Path

from orbcore.errors import SettingsError
from orbcore.textfiles import TITLE_ROWS, cells, columns_named
from searcher.evaluation.files import QUERY_ID, fault, id_in, lines

Judgments = dict[str, dict[str, int]]  # query -> document -> grade

HIGHEST_GRADE = 1000
_QUERY = re.compile("query|topic|question")
_DOCUMENT = re.compile("(corpus|doc|document|passage|page|d|p)(id|no|number|url)|doc|document|url")
_GRADE = re.compile(
    "(rel|relevance)?(score|grade|label|level|judge?ment|rating)|rel(evan(ce|cy|t))?"
)
_WHOLE = re.compile(r"([-+]?\d{1,9})(?:[.,]0*)?")
_WORDS = {"true": 1, "yes": 1, "false": 0, "no": 0}

Rows = list[tuple[int, list[str]]]


def read_judgments(path: Path) -> Judgments:
    rows = [
        (number, row)
        for number, line in enumerate(lines(path), 1)
        if not line.startswith(("#", "sep=")) and any(row := _cells(line))
    ]
    judgments: Judgments = {}
    for line, row in _by_header(rows) or _by_position(rows):
        if len(row) != 3 or not all(row):
            raise fault(path, line, "a judgment is a query's id, a document's id and a grade")
        query, document, written = id_in(path, line, row[0]), id_in(path, line, row[1]), row[2]
        number = _WHOLE.fullmatch(written)
        grade = int(number[1]) if number else _WORDS.get(written.lower())
        if grade is None or grade > HIGHEST_GRADE:
            raise fault(path, line, f"{written!r} is not a whole grade up to {HIGHEST_GRADE:,}")
        if judgments.setdefault(query, {}).setdefault(document, grade) != grade:
            raise fault(path, line, f"{document} has two different grades for query {query}")
    if not judgments:
        raise SettingsError(f"{path} holds no judgments.")
    return judgments


def _cells(line: str) -> list[str]:
    words = line.split()
    return words if len(words) == 4 and words[1] in ("0", "Q0") else cells(line)


def _by_header(rows: Rows) -> Rows:
    for place, (_, header) in enumerate(rows[:TITLE_ROWS]):
        id, query, document, grade = columns_named(header, QUERY_ID, _QUERY, _DOCUMENT, _GRADE)
        query = query if id is None or (query is not None and header[id].lower() == "id") else id
        if query is not None and document is not None:
            others = [at for at, name in enumerate(header) if name and at not in (query, document)]
            columns = [query, document, *(others[-1:] if grade is None else [grade])]
            return [
                (line, [row[at] for at in columns if at < len(row)] + ["1"] * (3 - len(columns)))
                for line, row in rows[place + 1 :]
                if row != header
            ]
    return []


def _by_position(rows: Rows) -> Rows:
    rows = [(line, [cell for cell in row if cell]) for line, row in rows]
    widths = [len(row) for _, row in rows]
    width = max(set(widths), key=widths.count, default=0)
    if width == 4 and not all(row[2:3] == ["0"] and row[1] != "0" for _, row in rows):
        return [(line, row[:1] + row[2:] if len(row) == 4 else []) for line, row in rows]
    if width in (2, 4):  # SMART's are "query document 0 0", and all relevant
        return [(line, [*row[:2], "1"] if len(row) == width else []) for line, row in rows]
    return rows


def with_grades_reversed(judgments: Judgments) -> Judgments:
    """For codes in which 1 is the best. Those below 1 stay not relevant."""
    worst = max(max(grades.values()) for grades in judgments.values())
    return {
        query: {id: worst + 1 - code if code > 0 else 0 for id, code in codes.items()}
        for query, codes in judgments.items()
    }
