"""What rebuilds do to a reader, and to the disk. The tests run small versions of these."""

import json
import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import orbseek
from benchmarks.measure import require
from orbcore.store import generations
from orbcore.store.folder import DataFolder
from tests.web import Site, page

BUILD = [sys.executable, "-m", "orbseek", "build", "--config", "/dev/null", "--data"]
HITS = 20


class Editions:
    """A collection whose every page names its edition, so that a mixed answer shows."""

    def __init__(self, data: Path, pages: int, seed: int = 0) -> None:
        self.data, self.number, self.random = data, 0, random.Random(seed)
        words = [f"w{n}" for n in range(5000)]
        self.texts = [" ".join(self.random.choices(words, k=100)) for _ in range(pages)]
        self.revise()
        self.build()

    def revise(self) -> None:
        self.number += 1
        rows = (
            {"_id": f"d{n}", "title": f"Page p{n} edition {self.number}", "text": f"zebra {text}"}
            for n, text in enumerate(self.texts)
        )
        with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
            print(*map(json.dumps, rows), sep="\n", file=file, flush=True)
            orbseek.import_documents(file.name, self.data, config="/dev/null")

    def build(self) -> None:
        """Build, and see that the latest edition is live and nothing else is left."""
        orbseek.build(self.data, config="/dev/null")
        require(self.live() == self.number, "the build did not publish the latest edition")
        kept = generations.names(DataFolder(self.data))
        left = {path.name for path in (self.data / "generations").iterdir()} - {"LIVE", *kept}
        require(not left and len(kept) <= 3, f"the build left debris: {left or kept}")

    def live(self) -> int:
        return edition_of(orbseek.open(self.data, config="/dev/null"))


def edition_of(index: orbseek.Index) -> int:
    hits = index.search("zebra", HITS)
    editions = {hit.title.split()[-1] for hit in hits if "zebra" in hit.snippet}
    if len(hits) != HITS or len(editions) != 1:
        raise ValueError(f"{len(hits)} hits, from the editions {editions}")
    return int(editions.pop())


@contextmanager
def reading(data: Path) -> Iterator[list[int]]:
    """Query in a loop, by an open index and by fresh ones. Yields the edition of each answer."""
    index, stop = orbseek.open(data, config="/dev/null"), threading.Event()
    answers, faults = [edition_of(index)], []

    def read() -> None:
        while not stop.wait(0.002):
            try:
                fresh = len(answers) % 10 == 0
                answers.append(
                    edition_of(orbseek.open(data, config="/dev/null") if fresh else index)
                )
            except Exception as error:
                faults.append(repr(error))

    reader = threading.Thread(target=read)
    reader.start()
    try:
        yield answers
    finally:
        stop.set()
        reader.join()
    require(not faults, f"{len(faults)} queries failed, the first with {faults[:1]}")
    require(answers == sorted(answers), "an answer came from an older edition than the last")


def kill_builds(editions: Editions, kills: int) -> None:
    """Each is killed at a random moment after it starts writing, not while Python loads."""
    building = editions.data / "generations" / "building"

    def start() -> subprocess.Popen[bytes]:
        editions.revise()
        before = time.time_ns()
        process = subprocess.Popen([*BUILD, editions.data], stdout=subprocess.DEVNULL)
        while process.poll() is None and not any(
            changed > before for changed in _change_times(building)
        ):
            time.sleep(0.001)
        return process

    process, started = start(), time.monotonic()
    require(process.wait() == 0, "a build that was left alone failed")
    span = time.monotonic() - started
    while kills:
        process = start()
        time.sleep(editions.random.uniform(0, span))
        process.kill()
        require(process.wait() in (0, -9), "a build failed after an earlier one was killed")
        kills -= process.returncode == -9
    editions.build()


def _change_times(folder: Path) -> list[int]:
    try:
        return [path.stat().st_mtime_ns for path in folder.iterdir()]
    except FileNotFoundError:
        return []


def publish_often(editions: Editions, publishes: int) -> None:
    for _ in range(publishes):
        editions.revise()
        editions.build()


def fill_disk(editions: Editions) -> int:
    """Build with less and less missing from a full disk. Returns how many builds failed."""
    filler, failures = editions.data.parent / "filler", 0
    for free in 0, 4096, 50_000, 200_000, 1_000_000:
        editions.revise()
        filler.write_bytes(bytes(shutil.disk_usage(filler.parent).free - free))
        done = subprocess.run([*BUILD, editions.data], capture_output=True, text=True)
        explained = done.returncode == 2 and "space" in done.stderr
        require(explained and "Traceback" not in done.stderr, f"a full disk gave: {done.stderr}")
        require(editions.live() == editions.number - 1, "a full disk changed the live index")
        failures += 1
        filler.unlink()
        editions.build()
    return failures


def disk_use(data: Path, cycles: int, pages: int, seed: int = 0) -> list[int]:
    """The folder's bytes after each run on a site where, each time, a fifth of the pages are
    rewritten and a twentieth give way to new ones."""
    chance, sizes = random.Random(seed), []
    words = [f"w{n}" for n in range(5000)]
    with Site() as site:
        for cycle in range(cycles):
            paths = [f"/p{n + cycle * (pages // 20)}" for n in range(pages)]
            routes = {"/": page("Home", "zebra", paths)}
            for path in paths:
                if path in site.routes and chance.random() > 0.2:
                    routes[path] = site.routes[path]
                else:
                    routes[path] = page(f"Page {path}", " ".join(chance.choices(words, k=500)))
            site.routes = routes
            report = orbseek.run(site.url(), data, config="/dev/null")
            require(report.outcome == "published", f"cycle {cycle}: {report.summary}")
            sizes.append(sum(path.stat().st_size for path in data.rglob("*") if path.is_file()))
    return sizes


@contextmanager
def small_disk(path: Path) -> Iterator[bool]:
    path.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=64m", "orbseek", path]
    mounted = subprocess.run(mount, capture_output=True).returncode == 0
    try:
        yield mounted
    finally:
        if mounted:
            subprocess.run(["umount", "--lazy", path], check=True)


def main(options) -> None:
    def tell(what: str, answers: list[int]) -> None:
        seen = f"{len(answers):,} queries saw {len(set(answers))} editions"
        print(f"{what:34}{seen}; none failed, was empty or mixed them", flush=True)

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        editions = Editions(scratch / "editions", 3000, options.seed)
        with reading(editions.data) as answers:
            kill_builds(editions, 50)
        tell("50 builds killed", answers)
        with reading(editions.data) as answers:
            publish_often(editions, 100)
        tell("100 publishes", answers)
        with small_disk(scratch / "disk") as mounted:
            if mounted:
                editions = Editions(scratch / "disk" / "editions", 3000, options.seed)
                with reading(editions.data) as answers:
                    failures = fill_disk(editions)
                tell(f"{failures} builds on a full disk", answers)
            else:
                print("The full disk was skipped: mounting a tmpfs needs root.")
        sizes = disk_use(scratch / "site", 30, 400, options.seed)
        figures = (f"{sizes[n - 1] / 1e6:.2f} MB at {n}" for n in (1, 3, 5, 10, 15, 20, 25, 30))
        print(f"{'30 cycles on a changing site':34}{', '.join(figures)}")
