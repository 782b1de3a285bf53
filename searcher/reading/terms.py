"""The vocabulary of a generation."""

from dataclasses import dataclass
from zlib import crc32

from store.generations import Generation


@dataclass(slots=True)
class Term:
    number: int
    spelling: str
    words: list[str]  # as pages write it, commonest first
    pages: int
    occurrences: float


class Terms:
    def __init__(self, generation: Generation) -> None:
        # Single items come out of a memoryview several times faster than out of an array.
        self._text = generation["terms"].data
        self._offsets = generation["term_offsets"].data
        self._buckets = generation["buckets"].data
        self._bucket_offsets = generation["bucket_offsets"].data
        self._runs = generation["term_runs"].data
        self._run_postings = generation["run_postings"].data
        self._counts = generation["term_counts"].data

    def __len__(self) -> int:
        return len(self._buckets)

    def __getitem__(self, number: int) -> Term:
        entry = self._text[self._offsets[number] : self._offsets[number + 1] - 1]
        spelling, *words = str(entry, "utf-8", "ignore").split("\0")
        postings, runs = self._run_postings, self._runs
        pages = postings[runs[number + 1]] - postings[runs[number]]
        return Term(number, spelling, words, pages, self._counts[number])

    def find(self, spelling: str) -> Term | None:
        wanted, edges = spelling.encode(), self._bucket_offsets
        bucket = crc32(wanted) % (len(edges) - 1)
        wanted += b"\0"
        for number in self._buckets[edges[bucket] : edges[bucket + 1]]:
            start = self._offsets[number]
            if self._text[start : start + len(wanted)] == wanted:
                return self[number]
        return None
