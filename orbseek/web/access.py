"""Who may ask what: the names that the server answers to, the token, and the public switch."""

import os
import socket
from base64 import b64decode
from enum import Enum, auto
from hmac import compare_digest
from ipaddress import ip_address
from pathlib import Path

from ada_url import URL

from crawler.urls import is_loopback
from orbcore.errors import SettingsError
from orbseek.web.settings import TOKEN_VARIABLE, ServeSettings

MIN_TOKEN_LENGTH, MAX_TOKEN_LENGTH = 16, 512
_MAKE_TOKEN = "Make one with: openssl rand -hex 16"


class Audience(Enum):
    ANYONE = auto()
    SEARCHER = auto()
    OPERATOR = auto()


class Access:
    """It refuses settings that would share the index unasked. `address` is the host, resolved."""

    def __init__(self, settings: ServeSettings, address: str) -> None:
        self.public, self.token = settings.public, _token(settings.token_file)
        self._wide = not ip_address(address).is_loopback
        named = {_url(host, "http://").hostname for host in settings.allowed_hosts}
        self._hosts = {settings.host.lower(), *named}
        self.exposed = {_url(origin).origin for origin in settings.exposed_origins}
        self.cors = [one if one == "*" else _url(one).origin for one in settings.cors_origins]

        # A name of its own means that a proxy passes other machines' requests on.
        outside = [host for host in named if not is_loopback(f"http://{host}/")]
        if self._wide:
            own = socket.gethostname().lower()
            self._hosts |= {own, f"{own}.local"}
            outside.insert(0, settings.host)
        if outside and not (self.token or self.public):
            raise SettingsError(
                f"Serving on {outside[0]} lets other machines in, so it needs a token in "
                f"{TOKEN_VARIABLE} or --token-file, or else --public. {_MAKE_TOKEN}"
            )
        if "*" in self.cors and not (self.token or self.public):
            raise SettingsError(
                "--cors '*' would let any site that you visit read the index. "
                "Name the origins, or add a token or --public."
            )

    def answers_to(self, header: str) -> bool:
        """A stranger's name may be pointed at this machine, for a page of theirs to read it."""
        host = (header if header.endswith("]") else header.rsplit(":", 1)[0]).lower()
        if host in self._hosts or host == "localhost":
            return True
        try:
            return ip_address(host.removeprefix("[").removesuffix("]")).is_loopback or self._wide
        except ValueError:
            return False

    def admits(self, audience: Audience, authorization: str) -> bool:
        if audience is Audience.ANYONE or (self.public and audience is Audience.SEARCHER):
            return True
        if not self.token:
            return not self.public
        return any(compare_digest(self.token, offer) for offer in _offers(authorization))


def _offers(authorization: str) -> list[bytes]:
    """A browser asks for a name and a password, and gives no hint: either may be the token."""
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() == "bearer":
        return [value.strip().encode()]
    try:
        return b64decode(value).split(b":", 1) if scheme.lower() == "basic" else []
    except ValueError:
        return []


def _token(file: str) -> bytes:
    if not file and TOKEN_VARIABLE not in os.environ:
        return b""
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
    return token.encode()


def _url(typed: str, scheme: str = "") -> URL:
    try:
        url = URL(typed if "://" in typed else scheme + typed)
        if url.protocol in ("http:", "https:") and url.pathname == "/" and "*" not in url.hostname:
            return url
    except ValueError:
        pass
    kind = "a host name, like example.org" if scheme else "an origin, like https://example.org"
    raise SettingsError(f"{typed!r} is not {kind}.")
