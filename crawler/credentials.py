"""Secrets, gathered before the first request and held only in memory. Each is for one origin."""

import os
import re
import ssl
import time
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass, field
from http.cookiejar import Cookie
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from crawler.cookies import parse_cookies
from crawler.policies.forms import LoginForm
from crawler.settings import CrawlSettings, Login
from crawler.urls import hostname, origin, resolve, seed_url, typed_url, user_and_password
from orbcore.errors import SettingsError
from orbcore.secrets import VARIABLE, secret_parameters
from orbcore.textfiles import read_lines

# Shorter ones would blot out ordinary words, and a short cookie is a preference, not a key.
MIN_SECRET_LENGTH, MIN_COOKIE_LENGTH = 8, 16

_USER_FIELD = re.compile("user|name|mail", re.IGNORECASE)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


@dataclass(repr=False)
class OriginLogin:
    headers: dict[str, str] = field(default_factory=dict)
    cookies: list[Cookie] = field(default_factory=list)
    form: LoginForm | None = None


class Credentials:
    def __init__(self, settings: CrawlSettings, typed_seeds: Iterable[str] = ()) -> None:
        self._secrets: set[bytes] = set()
        self.by_origin: dict[str, OriginLogin] = {}
        for name, login in settings.logins.items():
            site = origin(seed_url(name))
            self.by_origin[site] = self._login(site, login)
        self.secret_urls: dict[str, str] = {}  # from a seed as it is stored, to how it is sent
        for typed in typed_seeds:
            if secret_parameters(url := typed_url(typed)):
                self.by_origin.setdefault(origin(url), OriginLogin())
                self.secret_urls[seed_url(typed)] = self._with_secrets(url)
            if pair := user_and_password(typed):
                sent = self.by_origin.setdefault(origin(seed_url(typed)), OriginLogin())
                sent.headers["Authorization"] = self._basic(*pair)
        self.proxy = self._proxy(settings.proxy)
        self.authorities = _authorities(settings.ca_file) if settings.ca_file else ""

    def scrub(self, text: bytes) -> bytes:
        """Blot out any secret that a server or an error message repeats."""
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, b"*" * len(secret))
        return text

    def scrub_text(self, text: str) -> str:
        return self.scrub(text.encode(errors="replace")).decode()

    def _with_secrets(self, url: str) -> str:
        """They are not scrubbed, as links may need them. Extraction masks them instead."""
        where = f"The seed {seed_url(url)}"
        return VARIABLE.sub(lambda name: quote(self._expand(name[0], where, False), safe=""), url)

    def _login(self, site: str, login: Login) -> OriginLogin:
        where = f'crawl.logins."{site}"'
        sent = OriginLogin(
            {name: self._expand(text, where) for name, text in login.headers.items()}
        )
        if login.form or login.fields:
            sent.form = self._form(site, login, where)
        elif login.token and (login.user or login.password):
            raise SettingsError(f"{where} has both a token and a password. Give one of them.")
        if login.token:
            token = self._secret(self._expand(login.token, where))
            sent.headers["Authorization"] = f"Bearer {token}"
        elif (login.user or login.password) and not sent.form:
            user = self._expand(login.user, where, secret=False)
            sent.headers["Authorization"] = self._basic(user, self._expand(login.password, where))
        for name, value in sent.headers.items():
            if not (_HEADER_NAME.fullmatch(name) and value.isprintable()):
                raise SettingsError(f"{where}: the header {name!r} must be one name and one line.")
        if login.cookies:
            sent.cookies = parse_cookies(site, self._cookies(Path(login.cookies), site))
        return sent

    def _form(self, site: str, login: Login, where: str) -> LoginForm:
        url = resolve(f"{site}/", login.form) if login.form else ""
        if not url.startswith(f"{site}/"):
            raise SettingsError(
                f'{where} needs its login page on that origin, such as form = "/login". For a '
                "login on another origin, use a browser's cookies."
            )
        if not (login.fields or login.password):
            raise SettingsError(f"{where} has a form, so give its user and password, or fields.")
        # A name from the environment is no secret, and pages show it.
        fields = {
            name: self._expand(
                text, where, secret=not _USER_FIELD.search(name) or "pass" in name.lower()
            )
            for name, text in login.fields.items()
        }
        for name, value in fields.items():
            if "pass" in name.lower():
                self._secret(value)
        user, password = self._expand(login.user, where, False), self._expand(login.password, where)
        return LoginForm(url, fields, user, self._secret(password))

    def _expand(self, text: str, where: str, secret: bool = True) -> str:
        def value(variable: re.Match[str]) -> str:
            if not (found := os.environ.get(variable[1], "").strip("\r\n")):
                raise SettingsError(
                    f"{where} needs the environment variable {variable[1]}, which is not set. "
                    "Set it and run the same command again."
                )
            return self._secret(found) if secret else found

        return VARIABLE.sub(value, text)

    def _secret(self, text: str, shortest: int = MIN_SECRET_LENGTH) -> str:
        if len(text) >= shortest:
            self._secrets.add(os.fsencode(text))
        return text

    def _basic(self, user: str, password: str) -> str:
        pair = os.fsencode(f"{user}:{self._secret(password)}")
        return f"Basic {self._secret(b64encode(pair).decode())}"

    def _proxy(self, written: str) -> str:
        """A variable that gives the user or the password is escaped, as it may hold anything."""
        if not written:
            return ""
        user, at, place = written.rpartition("@")
        user = VARIABLE.sub(lambda name: quote(self._expand(name[0], "crawl.proxy"), safe=""), user)
        url = user + at + self._expand(place, "crawl.proxy")
        url = url if "://" in url else f"http://{url}"
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise SettingsError("crawl.proxy must be a URL like http://proxy.example.org:3128")
        self._secret(unquote(parts.password or ""))
        return url

    def _cookies(self, path: Path, site: str) -> list[str]:
        """The file's cookies for this host. `http.cookiejar` would insist on a heading that many
        exporters leave out, and quote a bad line, secret and all."""
        cookies, host, secure_only = [], hostname(f"{site}/"), False
        for number, line in enumerate(read_lines(path, "cookies"), 1):
            line = line.removeprefix("#HttpOnly_")
            if not line.strip() or line.startswith("#"):
                continue
            fields = [*line.split("\t"), ""]  # an empty value may have lost its tab
            if len(fields) < 7 or not re.fullmatch(r"[-\d.]*", fields[4]):
                raise SettingsError(
                    f"{path}, line {number}, is not in the cookies.txt format: seven fields with "
                    "tabs between them. Export the cookies again, in the Netscape format."
                )
            domain, subdomains, folder, secure, expires, name, value = fields[:7]
            wide = subdomains.upper() == "TRUE" or domain.startswith(".")
            domain = domain.lstrip(".").lower().partition(":")[0]
            ends = int("0" + expires.partition(".")[0].lstrip("-"))
            expired = 1 < ends < time.time()  # 0 and -1 mark those of a session
            if expired or not (host == domain or (wide and host.endswith(f".{domain}"))):
                continue
            if secure.upper() == "TRUE" and not site.startswith("https:"):
                secure_only = True
            else:
                cookies.append(f"{name}={self._secret(value, MIN_COOKIE_LENGTH)}; Path={folder}")
        if secure_only and not cookies:
            raise SettingsError(
                f"The cookies for {host} in {path} are marked Secure, so they cannot go to {site}. "
                "Crawl the site over https."
            )
        if not cookies:
            raise SettingsError(
                f"{path} has no cookie for {host} that is still valid. "
                "Log in with the browser, and export its cookies again."
            )
        return cookies


def _authorities(ca_file: str) -> str:
    try:
        text = Path(ca_file).read_text("ascii", "ignore")
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=text)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise SettingsError(f"ca_file {ca_file} is not a readable PEM file: {cause}.") from None
    return text
