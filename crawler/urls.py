"""URLs in the form that a browser sends: WHATWG-normal, http(s), with no fragment or password."""

import ipaddress
import re
from urllib.parse import urlsplit

from ada_url import URL, join_url

from store.errors import SettingsError

LONGEST_URL = 8000  # about where servers start to refuse
_LONGEST_HOST = 253

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+([/?#]|$))", re.IGNORECASE)
_USER = re.compile("^([^/]*//)[^/?#]*@")


def resolve(base: str, link: str) -> str:
    """Where a link leads, or "" if that is nothing to crawl."""
    try:
        url = join_url(base, link).partition("#")[0]
    except ValueError:
        return ""
    if not url.startswith(("http://", "https://")) or len(url) > LONGEST_URL:
        return ""
    return _USER.sub(r"\1", url) if "@" in origin(url) else url


def origin(url: str) -> str:
    return url[: url.index("/", len("https://"))]


def hostname(url: str) -> str:
    return urlsplit(url).hostname or ""


def is_loopback(url: str) -> bool:
    host = hostname(url)
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"


def is_private(url: str) -> bool:
    """Whether the URL itself says that its host is not on the public internet."""
    try:
        return not ipaddress.ip_address(hostname(url)).is_global
    except ValueError:
        return is_loopback(url)


def lacks_scheme(typed: str) -> bool:
    return not _SCHEME.match(typed.strip())


def seed_url(typed: str) -> str:
    """What an operator typed, as a URL. With no scheme it is https, or http on this machine."""
    typed = typed.strip()
    guessed = lacks_scheme(typed)
    if _USER.match(f"http://{typed}" if guessed else typed):
        raise SettingsError("A seed cannot hold a user name or password. Give the URL without it.")
    try:
        parsed = URL(f"http://{typed}" if guessed else typed)
        valid = parsed.protocol in ("http:", "https:") and len(parsed.hostname) <= _LONGEST_HOST
        if guessed and not is_loopback(parsed.href):
            parsed = URL(f"https://{typed}")
        url = resolve(parsed.href, "") if valid and not typed.startswith(("/", ".")) else ""
    except ValueError:
        url = ""
    if not url:
        raise SettingsError(
            f"{typed!r} is not an http or https URL. A seed looks like https://example.org/docs/"
        )
    return url
