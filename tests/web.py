"""A loopback web server for tests, which misbehaves on request.

    with Site({"/": page("Home", links=["a"]), "/a": page("A")}) as site:
        ...  # crawl site.url("/")
        assert site.pages_asked == ["/", "/a"]

A route is HTML text, a `Reply`, a list of those (one for each request, the last repeating), or a
function from the `Hit` to one of those. The route "*" answers for all others; without it they
are 404s. `routes` may be changed while the server runs.
"""

import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Self

import trustme


@dataclass
class Reply:
    body: str | bytes | Iterable[bytes] = b""  # an iterable is streamed, with no length given
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    type: str | None = "text/html; charset=utf-8"
    delay: float = 0  # seconds before the first byte
    truncate: bool = False  # promise the whole body and send half
    hang_up: bool = False  # close the connection without a word


@dataclass
class Hit:
    path: str
    headers: dict[str, str]
    time: float
    body: bytes | None = None  # if it was posted
    method: str = "GET"


Route = str | Reply | list[str | Reply] | Callable[[Hit], str | Reply]


def page(title: str, text: str = "", links: Iterable[str] = ()) -> str:
    anchors = " ".join(f'<a href="{escape(link)}">link</a>' for link in links)
    return f"<!doctype html><title>{title}</title><p>{text}</p><p>{anchors}</p>"


def any_page(links: Iterable[str] = ()) -> Callable[[Hit], str]:
    """A route that gives each path a page of its own. Equal pages would be duplicates."""
    hrefs = list(links)
    return lambda hit: page(f"Page {escape(hit.path)}", links=hrefs)


def redirect(location: str, status: int = 301) -> Reply:
    return Reply(status=status, headers={"Location": location})


def robots(rules: str) -> Reply:
    return Reply(rules, type="text/plain")


def closed_port() -> int:
    """A port that refuses connections for as long as this process lives."""
    _reserved.append(socket.socket())
    _reserved[-1].bind(("127.0.0.1", 0))
    return int(_reserved[-1].getsockname()[1])


_reserved: list[socket.socket] = []


class Site(ThreadingHTTPServer):
    """Serves on a free port of 127.0.0.1; over HTTPS if given an `authority` to certify it."""

    request_queue_size = 128

    def __init__(
        self,
        routes: dict[str, Route] | None = None,
        authority: trustme.CA | None = None,
        address: str = "127.0.0.1",  # Linux has all of 127.0.0.0/8 on loopback
    ) -> None:
        super().__init__((address, 0), _Handler)
        self.routes = routes if routes is not None else {}
        self.hits: list[Hit] = []
        self.busiest = 0  # the most requests that were ever waiting at once
        self.busy = 0
        self.lock = threading.Lock()
        self.closing = threading.Event()
        self.origin = f"http{'s' if authority else ''}://{address}:{self.server_port}"
        if authority:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            authority.issue_cert(address).configure_cert(context)
            self.socket = context.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # HTTPServer's own would look up the address's name
        self.server_port = self.server_address[1]

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()

    def url(self, path: str = "/") -> str:
        return self.origin + path

    @property
    def paths(self) -> list[str]:
        """What was asked for, in order."""
        return [hit.path for hit in self.hits]

    @property
    def pages_asked(self) -> list[str]:
        """The same, less what every crawl asks for."""
        return [path for path in self.paths if path not in ("/robots.txt", "/sitemap.xml")]

    def after(self, path: str, reply: str | Reply) -> Callable[[Hit], str | Reply]:
        """A route that answers once `path` has been asked for. Unlike a delay, it fixes the order
        however busy the machine is."""
        return lambda hit: self.once(lambda: path in self.paths, reply)

    def once(self, condition: Callable[[], object], reply: str | Reply) -> str | Reply:
        """Waits for a condition, or for the server to close."""
        while not (condition() or self.closing.wait(0.005)):
            pass
        return reply

    def reply(self, hit: Hit) -> Reply:
        route = self.routes.get(hit.path, self.routes.get("*", Reply("Not found", 404)))
        if isinstance(route, list):
            route = route.pop(0) if len(route) > 1 else route[0]
        elif callable(route):
            route = route(hit)
        return Reply(route) if isinstance(route, str) else route

    def handle_error(self, request: object, client_address: object) -> None:
        """Clients that hang up or refuse the certificate are part of the tests."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Site

    def do_POST(self) -> None:
        self.do_GET(self.rfile.read(int(self.headers.get("Content-Length", 0))))

    do_PUT = do_DELETE = do_POST

    def do_GET(self, body: bytes | None = None) -> None:
        site = self.server
        hit = Hit(self.path, dict(self.headers), time.monotonic(), body, self.command)
        with site.lock:
            site.hits.append(hit)
            site.busy += 1
            site.busiest = max(site.busiest, site.busy)
        reply = site.reply(hit)
        site.closing.wait(reply.delay)
        with site.lock:
            site.busy -= 1
        if reply.hang_up or site.closing.is_set():
            self.close_connection = True
            return
        with suppress(OSError):
            self._send(reply)

    def _send(self, reply: Reply) -> None:
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        headers = {"Content-Type": reply.type} if reply.type else {}
        if isinstance(body, bytes):
            headers["Content-Length"] = str(len(body))
            chunks: Iterable[bytes] = [body[: len(body) // 2] if reply.truncate else body]
        else:
            chunks = body
        self.send_response(reply.status)
        for name, value in (headers | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.close_connection = reply.truncate or not isinstance(body, bytes)
        for chunk in chunks:
            self.wfile.write(chunk)

    def log_message(self, format: str, *args: object) -> None:
        pass
