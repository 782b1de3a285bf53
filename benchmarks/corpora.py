"""The corpora, as JSON Lines. They are made once, and kept beside the sites.

pages       the text of every HTML file of all the sites
passages    that text, cut into documents of 50 words
"""

import json
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from benchmarks.setup import SITES, SITES_DIR, served

PASSAGE = 50  # words


@cache
def corpus(name: str) -> Path:
    path = SITES_DIR / f"{name}.jsonl"
    if not path.exists():
        with path.with_suffix(".new").open("w") as file:
            for id, title, text in {"pages": _pages, "passages": _passages}[name]():
                print(
                    json.dumps({"_id": id, "title": title, "text": text}, ensure_ascii=False),
                    file=file,
                )
        path.with_suffix(".new").rename(path)
    return path


def rows(name: str) -> Iterator[dict[str, str]]:
    with corpus(name).open() as file:
        yield from map(json.loads, file)


def _pages() -> Iterator[tuple[str, str, str]]:
    files = [path for site in served(list(SITES)) for path in site.folder.rglob("*.html")]
    with ProcessPoolExecutor() as pool:
        yield from pool.map(_page, sorted(filter(Path.is_file, files)), chunksize=100)


def _page(path: Path) -> tuple[str, str, str]:
    tree = LexborHTMLParser(path.read_text(errors="replace"))
    tree.strip_tags(["script", "style"])
    title, body = (
        node.text(separator=" ") if node else "" for node in (tree.css_first("title"), tree.body)
    )
    return f"http://{path.relative_to(SITES_DIR)}", " ".join(title.split()), " ".join(body.split())


def _passages() -> Iterator[tuple[str, str, str]]:
    count = 0
    for page in rows("pages"):
        words = page["text"].split()
        for start in range(0, len(words), PASSAGE):
            yield f"p{count:07}", "", " ".join(words[start : start + PASSAGE])
            count += 1
