"""`import` and `build`, as whole processes, against tantivy on the same JSON Lines.

`build` alone is set against tantivy's indexing of documents that are parsed and in memory already,
without its start-up. With `import`, it is set against a whole tantivy process that reads the file.
"""

import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks.corpora import corpus
from benchmarks.measure import compare, require, timed
from benchmarks.setup import HERE, ORBSEEK


def main(options) -> None:
    for name in options.on or ["pages", "passages"]:
        figures = defaultdict(list)
        for _ in range(options.rounds):
            with tempfile.TemporaryDirectory() as scratch:
                for label, value in one_round(corpus(name), Path(scratch)).items():
                    figures[label].append(value)
        of = {label: median(values) for label, values in figures.items()}
        compare(f"{name}, build", {"orbseek": of["build"], "tantivy": of["indexing"]})
        compare(f"{name}, import and build", {"orbseek": of["both"], "tantivy": of["tantivy"]})
        compare(f"{name}, on disk", {"orbseek": of["size"], "tantivy": of["tantivy size"]}, "MB")
        print(f"{'':34}the build's anonymous memory peaked at {of['memory']:.0f} MB")


def one_round(source: Path, scratch: Path) -> dict[str, float]:
    imported = timed(ORBSEEK, "import", source, "--data", scratch / "data")
    built = timed(ORBSEEK, "build", "--data", scratch / "data", "--json")
    peer = timed(sys.executable, HERE / "tantivy_index.py", source, scratch / "tantivy")
    parsed = timed(sys.executable, HERE / "tantivy_index.py", source, scratch / "t", "--parsed")
    counts = {int(run.output.split()[0]) for run in (peer, parsed)}
    require(counts == {json.loads(built.output)["documents"]}, "the counts differ")
    return {
        "build": built.seconds,
        "both": imported.seconds + built.seconds,
        "memory": built.megabytes,
        "size": megabytes(scratch / "data" / "generations"),
        "tantivy": peer.seconds,
        "indexing": float(parsed.output.split()[1]),
        "tantivy size": megabytes(scratch / "tantivy"),
    }


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6
