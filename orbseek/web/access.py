"""Who may see what: the server's host names, its token, and which pages may be public."""

import os
import re
import secrets
import socket
from base64 import b64decode
from collections.abc import Sequence
from enum import Enum, auto
from hashlib import sha256
from hmac import compare_digest
from ipaddress import ip_address
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request

from crawler.urls import is_loopback
from orbcore.errors import SettingsError
from orbcore.store.generations import Generation
from orbseek.exposure import origins, require_exposed, site_url
from orbseek.web.settings import TOKEN_VARIABLE, ServeSettings

MIN_TOKEN_LENGTH, MAX_TOKEN_LENGTH = 16, 512
_MAKE_TOKEN = "Make one with: openssl rand -hex 16"
# The names of headers that proxies, tunnels and CDNs add.
_PROXY_HEADER = re.compile(
    rb"forwarded|^via$|^cdn-loop$|(real|client|connecting|remote|originating|proxyuser)-?(ip|addr)"
    rb"|^(x-original|x-envoy|x-arr|x-amzn-trace|x-proxy|cf|tailscale|ngrok)-|^x-(host|scheme)$"
)


class Audience(Enum):
    ANYONE = auto()
    SEARCHER = auto()
    OPERATOR = auto()


class Access:
    """Refuses settings that would share the index by accident. `address` is the host, resolved."""

    def __init__(self, settings: ServeSettings, address: str) -> None:
        self.public, given = settings.public, _read_token(settings.token_file)
        self.token_is_given = bool(given)
        # A generated token is required only while the index has pages from behind a login.
        self.token = given or secrets.token_hex(16)
        self._root = settings.root
        self._on_network = not ip_address(address).is_loopback
        named = {site_url(host, "http://").hostname for host in settings.allowed_hosts}
        self._hosts = {settings.host.lower(), *named}
        self._exposed = origins(settings.exposed_origins)
        self.cors = [one if one == "*" else site_url(one).origin for one in settings.cors_origins]

        # A host name other than loopback means that a proxy forwards other machines' requests.
        outside = [host for host in named if not is_loopback(f"http://{host}/")]
        if self._on_network:
            own = socket.gethostname().lower()
            self._hosts |= {own, f"{own}.local"}
            outside.insert(0, settings.host)
        if outside and not (given or self.public):
            raise SettingsError(
                f"Serving on {outside[0]} lets other machines in, so it needs a token in "
                f"{TOKEN_VARIABLE} or --token-file, or else --public. {_MAKE_TOKEN}"
            )
        if "*" in self.cors and not (given or self.public):
            raise SettingsError(
                "--cors '*' would let any site that you visit read the index. "
                "Name the origins, or add a token or --public."
            )

    def answers_to(self, header: str) -> bool:
        """Checks the Host header, against DNS rebinding."""
        host = (header if header.endswith("]") else header.rsplit(":", 1)[0]).lower()
        if host in self._hosts or host == "localhost":
            return True
        try:
            address = ip_address(host.removeprefix("[").removesuffix("]"))
        except ValueError:
            return False
        return address.is_loopback or self._on_network

    def needs_token(self, generations: Sequence[Generation]) -> bool:
        """Whether they have pages that this machine's other users may not read. Those can fetch a
        page on a private address themselves, but not one behind a login."""
        return any(
            reason == "login" and origin not in self._exposed
            for generation in generations
            for origin, reason in generation.manifest["restricted"].items()
        )

    def check_exposure(self, generations: Sequence[Generation]) -> None:
        """Refuses to make private pages public."""
        if self.public:
            advice = "Serve it with a token instead of --public, or let anyone read them with"
            require_exposed(generations, self._exposed, advice)

    def admits(self, audience: Audience, request: Request, needs_token: bool) -> bool:
        if audience is Audience.ANYONE or (self.public and audience is Audience.SEARCHER):
            return True
        if not (self.public or self.token_is_given or needs_token or _is_forwarded(request)):
            return True
        cookie = request.cookies.get(_cookie_name(request), "")
        return (
            any(map(self._is_token, _credentials(request.headers.get("authorization", ""))))
            or self.is_in_url(request)
            or compare_digest(cookie.encode(), self._cookie_value.encode())
        )

    def refusal(self, needs_token: bool) -> HTTPException:
        """Why a request was not admitted."""
        if self.token_is_given:
            advice = "In a browser, reload and give it as the password, with any name."
        elif self.public:
            return HTTPException(403, "This server is public, and offers search alone.")
        elif needs_token:
            advice = (
                "The index has pages from behind a login. "
                "In a browser, open the address that orbseek serve printed."
            )
        else:
            return HTTPException(
                403,
                "This request came through a proxy, and the server is for its own machine only. "
                f"Its operator can start it with a token in {TOKEN_VARIABLE}, or with --public.",
            )
        return HTTPException(
            401,
            f"This needs the server's token. {advice} "
            "From a program, send it as: Authorization: Bearer TOKEN",
            {"WWW-Authenticate": 'Basic realm="orbseek"'},
        )

    def is_in_url(self, request: Request) -> bool:
        return self._is_token(request.query_params.get("token", "").encode(errors="ignore"))

    def cookie(self, request: Request) -> str:
        """A Set-Cookie value that admits a browser's later requests."""
        flags = f"Path={self._root or '/'}; HttpOnly; SameSite=Lax"
        if request.scope["scheme"] == "https":
            flags += "; Secure"
        return f"{_cookie_name(request)}={self._cookie_value}; {flags}"

    @property
    def _cookie_value(self) -> str:
        return sha256(self.token.encode()).hexdigest()  # a cookie cannot hold every token

    def _is_token(self, offered: bytes) -> bool:
        return compare_digest(self.token.encode(), offered)


def _is_forwarded(request: Request) -> bool:
    if any(_PROXY_HEADER.search(name) for name, _ in request.scope["headers"]):
        return True
    # A bare `proxy_pass` in nginx adds no header, but sends this pair, which is redundant.
    closes = request.headers.get("connection") == "close"
    return closes and request.scope["http_version"] == "1.0"


def _cookie_name(request: Request) -> str:
    return f"orbseek-{request.scope['server'][1]}"  # browsers share cookies between ports


def _credentials(authorization: str) -> list[bytes]:
    """A browser asks for a name and a password with no hint, so either may be the token."""
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() == "bearer":
        return [value.strip().encode()]
    try:
        return b64decode(value).split(b":", 1) if scheme.lower() == "basic" else []
    except ValueError:
        return []


def _read_token(file: str) -> str:
    if not file and TOKEN_VARIABLE not in os.environ:
        return ""
    try:
        token = Path(file).read_text("utf-8-sig", "replace") if file else os.environ[TOKEN_VARIABLE]
    except OSError as error:
        raise SettingsError(f"The token file {file} cannot be read: {error.strerror}.") from error
    token = token.strip()
    if not (
        MIN_TOKEN_LENGTH <= len(token) <= MAX_TOKEN_LENGTH
        and token.isascii()
        and token.isprintable()
    ):
        raise SettingsError(
            f"The token in {file or TOKEN_VARIABLE} must be one line of {MIN_TOKEN_LENGTH} to "
            f"{MAX_TOKEN_LENGTH} ASCII characters, and not saved as UTF-16. {_MAKE_TOKEN}"
        )
    return token
