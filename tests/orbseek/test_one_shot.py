"""Commands that start a process for one answer, and so must load little."""

import json
import os
import subprocess
import sys

from tests.corpus import index_of, text

TRACED = sys.executable, "-X", "importtime", "-m", "orbseek"


def imported_by(done):
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_it_reads_utf_8_in_an_ascii_locale_and_loads_no_slow_library():
    query = "a naïve view of things"  # long enough to be looked for as a phrase too
    pages = {"a": f"{query}. " * 50, "b": "na and ve", "c": "other", "d": f"{query}. " * 40}
    index = index_of([text(*page) for page in pages.items()])
    data = index.snapshot().generation.folder.path
    done = subprocess.run(
        [*TRACED, "search", query, "--json", "--data", data],
        env=os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"},
        capture_output=True, text=True, check=True,
    )  # fmt: skip
    assert {hit["id"] for hit in json.loads(done.stdout)["hits"]} == {"a", "d"}
    assert "numpy" in imported_by(done)
    assert imported_by(done).isdisjoint(["numba", "scipy", "scrapy", "lmdb", "numpy.ma"])


def test_help_does_not_even_load_numpy():
    done = subprocess.run([*TRACED, "--help"], capture_output=True, text=True, check=True)
    assert "click" in imported_by(done) and "numpy" not in imported_by(done)
