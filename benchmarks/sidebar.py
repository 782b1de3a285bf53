"""A generated manual whose every page repeats the whole table of contents, as many themes do.

The sidebar is never the same bytes twice: its links are relative to the page's folder, and the
current section and page are marked.
"""

import posixpath
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from benchmarks.scale import ranks, word
from benchmarks.setup import Site

CHAPTERS, SECTIONS, PAGES = 10, 10, 20  # each in the one before: 2,000 pages
PARAGRAPHS, WORDS = 8, 60

_NGINX = """daemon off; master_process off; pid {0}/nginx.pid; error_log stderr crit; events {{}}
http {{
  types {{ text/html html; }} sendfile on; keepalive_requests 100000; access_log off;
  server {{ listen 127.0.0.1:{1}; root {0}/site; }}
}}"""


@contextmanager
def sidebar_site() -> Iterator[Site]:
    """Served by an nginx of its own."""
    with tempfile.TemporaryDirectory() as scratch:
        for path, source in pages():
            (file := Path(scratch, "site", path)).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(source)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1]
        (config := Path(scratch, "nginx.conf")).write_text(_NGINX.format(scratch, port))
        with subprocess.Popen(["nginx", "-c", config]) as server:
            try:
                while server.poll() is None and not Path(scratch, "nginx.pid").exists():
                    time.sleep(0.05)  # it writes that once it listens
                yield Site("sidebar", port, "index.html")
            finally:
                server.terminate()


def pages() -> Iterator[tuple[str, str]]:
    chance = np.random.default_rng(0)

    def words(count: int) -> str:
        return " ".join(map(word, ranks(chance, count).tolist()))

    contents = {
        f"chapter-{chapter}/section-{section}": {f"page-{n}.html": words(3) for n in range(PAGES)}
        for chapter in range(CHAPTERS)
        for section in range(SECTIONS)
    }
    for folder, titles in {".": {"index.html": "Contents"}, **contents}.items():
        for name, title in titles.items():
            text = "".join(
                f'<h2 id="part-{number}">{words(3)}</h2>\n<p>{words(WORDS)}.</p>\n'
                for number in range(PARAGRAPHS)
            )
            source = (
                f'<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
                f"<title>{title}</title></head>\n<body>{_sidebar(contents, folder, name)}\n"
                f"<main><h1>{title}</h1>\n{text}</main></body></html>\n"
            )
            yield f"{folder}/{name}", source


def _sidebar(contents: dict[str, dict[str, str]], here: str, current: str) -> str:
    lines = ['<nav class="sidebar"><ul>']
    for folder, titles in contents.items():
        way = f"{posixpath.relpath(folder, here)}/".removeprefix("./")
        lines.append(f'<li class="level-1{" open" if folder == here else ""}">{folder}<ul>')
        for name, title in titles.items():
            mark = ' aria-current="page"' if (folder, name) == (here, current) else ""
            lines.append(f'  <li class="level-2"><a href="{way}{name}"{mark}>{title}</a></li>')
        lines.append("</ul></li>")
    return "\n".join([*lines, "</ul></nav>"])
