"""orbseek's own manual as a web site on loopback, for `orbseek demo`."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

_PACKAGE = Path(__file__).parents[1]
# A wheel has the manual inside the package; a checkout has it beside.
MANUAL = _PACKAGE / "manual" if (_PACKAGE / "manual").is_dir() else _PACKAGE.parent / "docs"


def render(markdown: str) -> str:
    parser = MarkdownIt("commonmark").enable("table")
    tokens = parser.parse(markdown)
    headings = []
    for token, content in pairwise(tokens):
        if token.type == "heading_open":
            headings.append(content.content)
            token.attrSet("id", re.sub(r"[^\w -]", "", content.content.lower()).replace(" ", "-"))
    body = parser.renderer.render(tokens, parser.options, {})
    return f'<!doctype html><html lang="en"><title>{escape(headings[0])}</title><main>{body}</main>'


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        pages = {f"/{page.name}": page for page in MANUAL.glob("*.md")}
        page = pages.get("/index.md" if self.path == "/" else self.path)
        if page is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(render(page.read_text(encoding="utf-8")).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def serving_manual() -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
