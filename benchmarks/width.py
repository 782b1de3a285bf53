"""Every command and call that no other suite times: on a small site, on the most links, and on
the most documents."""

import json
import random
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

import orbseek
from benchmarks.corpora import corpus
from benchmarks.measure import require, timed
from benchmarks.setup import ORBSEEK, SITES, served
from orbseek.api.rank import MEASURES

SAMPLES = 50
ENOUGH = 0.6  # seconds; a command that has had so many gets no further round
FOREIGN = {
    "Japanese": ["パッケージの管理", "設定ファイル", "カーネルのコンパイル", "仮想化", "認証"],
    "Russian": ["управление пакетами", "файл настроек", "сборка ядра", "сеть", "обновление"],
}


class Sample(NamedTuple):
    id: str
    words: list[str]
    query: str  # three of them, side by side


def main(options) -> None:
    names = options.on or ["python", "java", "passages"]
    commands, calls = [], []
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder)
            samples = prepare(name, scratch, random.Random(options.seed))
            calls.append(dict(time_calls(scratch / "data", samples)))
            commands.append(dict(time_commands(scratch, samples, options.rounds)))
    show("Whole processes, in seconds", names, commands)
    show("Warm calls, in ms: median, worst", names, calls)


def prepare(name: str, scratch: Path, chance: random.Random) -> list[Sample]:
    """Build the index, and write queries that are each judged to find the page they came from."""
    data = scratch / "data"
    if name in SITES:
        timed(ORBSEEK, "crawl", served([name])[0].url, "--data", data)
        timed(ORBSEEK, "export", source := scratch / "source.jsonl", "--data", data)
    else:
        timed(ORBSEEK, "import", source := corpus(name), "--data", data)
    documents = json.loads(timed(ORBSEEK, "build", "--data", data, "--json").output)["documents"]
    samples = []
    with source.open() as lines:
        for row in map(json.loads, islice(lines, 0, None, documents // (3 * SAMPLES) or 1)):
            if len(words := re.findall(r"\b[a-z]{4,}\b", row["text"])) >= 10:
                start = chance.randrange(len(words) - 2)
                samples.append(Sample(row["_id"], words, " ".join(words[start : start + 3])))
    samples = chance.sample(samples, SAMPLES)
    numbered = list(enumerate(samples, 1))
    (scratch / "queries.tsv").write_text("".join(f"{n}\t{one.query}\n" for n, one in numbered))
    (scratch / "qrels.tsv").write_text("".join(f"{n}\t{one.id}\t1\n" for n, one in numbered))
    return samples


def time_commands(scratch: Path, samples: list[Sample], rounds: int) -> Iterator[tuple[str, str]]:
    id, words, query = samples[0]
    queries, qrels = scratch / "queries.tsv", scratch / "qrels.tsv"
    commands = {
        "why": ["why", id],
        "why, with a query": ["why", id, query],
        "status": ["status"],
        **{f"rank --by {measure}": ["rank", "--by", measure] for measure in MEASURES},
        "rank --sites": ["rank", "--sites"],
        "rank --query": ["rank", "--query", query],
        f"eval, {SAMPLES} queries": ["eval", "--queries", queries, "--qrels", qrels],
        f"search --queries, {SAMPLES}": ["search", "--queries", queries],
        "export": ["export", scratch / "pages.jsonl"],
        "export --format edges": ["export", scratch / "links.tsv", "--format", "edges"],
        "check": ["check"],
        "terms": ["terms"],
        "terms WORD": ["terms", words[0]],
        "terms --page": ["terms", "--page", id],
        "backup": ["backup", scratch / "copy"],
        "rollback": ["rollback", "1"],  # to the only one, which is the same work
        "build, unchanged": ["build"],
        "remove": ["remove", id],  # last, as it changes the store
    }
    for label, command in commands.items():
        seconds: list[float] = []
        while len(seconds) < (1 if label == "remove" else rounds) and sum(seconds) < ENOUGH:
            run = timed(ORBSEEK, *command, "--data", scratch / "data")
            require(command != ["build"] or "Nothing has changed" in run.output, "it built again")
            seconds.append(run.seconds)
            shutil.rmtree(scratch / "copy", ignore_errors=True)
        yield label, f"{median(seconds):.2f}"


def time_calls(data: Path, samples: list[Sample]) -> Iterator[tuple[str, str]]:
    words = [word for one in samples for word in one.words[:100]]
    questions = [" ".join(random.Random(n).sample(words, 100)) for n in range(SAMPLES)]
    with orbseek.open(data) as index:
        calls: dict[str, tuple[Callable, list]] = {
            "search with feedback": (lambda one: index.search(one.query, feedback=True), samples),
            "like": (lambda one: index.like(one.id), samples),
            "explain": (lambda one: index.explain(one.id, one.query), samples),
            "text": (lambda one: index.text(one.id), samples),
            "a prefix query": (lambda one: index.search(f"{one.query[:3]}*"), samples),
            "a query of 100 words": (index.search, questions),
            **{f"a {name} query": (index.search, typed) for name, typed in FOREIGN.items()},
        }
        for label, (call, (first, *others)) in calls.items():
            require(bool(call(first)) or call == index.search, f"{label} found nothing")
            taken = []
            for argument in others:
                started = time.perf_counter()
                call(argument)
                taken.append(1000 * (time.perf_counter() - started))
            yield label, f"{median(taken):.2f}, {max(taken):.1f}"


def show(heading: str, names: list[str], columns: list[dict[str, str]]) -> None:
    print(f"{heading:34}" + "".join(f"{name:>16}" for name in names))
    for label in columns[0]:
        print(f"  {label:32}" + "".join(f"{column[label]:>16}" for column in columns), flush=True)
