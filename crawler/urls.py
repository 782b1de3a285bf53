"""URLs in the form that a browser sends: WHATWG-normal, http(s), with no fragment or password.

Known session ids and tracking parameters are dropped. All else reaches the server as it was
written, secret parameters included: `orbcore.secrets` takes those out of whatever is stored.
"""

import ipaddress
import re
from contextlib import suppress
from functools import lru_cache
from urllib.parse import unquote

from ada_url import URL, join_url

from orbcore.errors import SettingsError
from orbcore.secrets import redact, without_secrets

MAX_URL_LENGTH = 8000  # about where servers start to refuse
_MAX_ORIGIN_LENGTH = len("https://:65535") + 253

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+([/?#]|$))", re.IGNORECASE)
_USER = re.compile("^([^/]*//)[^/?#]*@")
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid)=[^/?]*|/\(S\(\w{24}\)\)", re.IGNORECASE)
_NOISE = re.compile(
    r"(?:utm_\w+|[gd]clid|[gw]braid|fbclid|msclkid|yclid|twclid|igshid|mc_[ce]id|_ga|_gl|_hsenc"
    r"|_hsmi|mkt_tok|jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|oscsid|zenid)=.*",
    re.IGNORECASE,
)
_ROUTE = re.compile(r"!/?[^/]|/.")
_HEADING = re.compile(r"#.*|\?id=[^&]*[^&\d][^&]*$")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def resolve(base: str, link: str, routes: bool = False) -> str:
    """Where a link leads, or "" if that cannot be crawled. With `routes`, a fragment that names a
    page of a single-page application stays."""
    try:
        url, _, fragment = join_url(base, link).partition("#")
    except ValueError:
        return ""
    if not url.startswith(("http://", "https://")) or len(url) > MAX_URL_LENGTH:
        return ""
    if "@" in origin(url):
        url = _USER.sub(r"\1", url)
    if len(origin(url)) > _MAX_ORIGIN_LENGTH:
        return ""
    url = _without_noise(url) if "=" in url or "(" in url else url
    return url + _route(fragment) if routes else url


def _route(fragment: str) -> str:
    """Docsify names a heading by `?id=`, and the bare `#/` is the page itself."""
    route = _HEADING.sub("", fragment)[:MAX_URL_LENGTH]
    return f"#{route}" if _ROUTE.match(route) else ""


def _without_noise(url: str) -> str:
    place, mark, query = url.partition("?")
    kept = [pair for pair in query.split("&") if not _NOISE.fullmatch(pair)]
    return _PATH_SESSION.sub("", place) + (mark + "&".join(kept) if kept else "")


def origin(url: str) -> str:
    return url[: url.index("/", len("https://"))]


def hostname(url: str) -> str:
    host = url.split("/", 3)[2]
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """An IPv4 address that is wrapped in an IPv6 one is unwrapped."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return None
    if isinstance(address, ipaddress.IPv4Address):
        return address
    if address in _NAT64:
        return ipaddress.IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


@lru_cache(maxsize=4096)
def is_public(host: str) -> bool:
    """Whether this is an IP address on the public internet."""
    address = _address(host)
    return bool(address and address.is_global and not (address.is_multicast or address.is_reserved))


def is_loopback(url: str) -> bool:
    address = _address(host := hostname(url))
    return address.is_loopback if address else host.rstrip(".").rpartition(".")[2] == "localhost"


def is_link_local(url: str) -> bool:
    return bool((address := _address(hostname(url))) and address.is_link_local)


def is_private(url: str) -> bool:
    """Whether the URL itself says that its host is not on the public internet."""
    host = hostname(url)
    is_name = not (host[-1].isdigit() or ":" in host) or not _address(host)
    return is_loopback(url) if is_name else not is_public(host)


def lacks_scheme(typed: str) -> bool:
    return not _SCHEME.match(typed.strip())


def user_and_password(typed: str) -> tuple[str, str] | None:
    parsed = _parse(typed)
    if parsed.username or parsed.password:
        return unquote(parsed.username), unquote(parsed.password)
    return None


def on_each_origin(url: str, origins: list[str]) -> list[str]:
    """The URL on every origin of a site that has moved, if it is on one of them."""
    paths = [url[len(one) :] for one in origins if url.startswith(f"{one}/")]
    return [other + path for path in paths for other in origins]


def typed_url(typed: str) -> str:
    """What an operator typed, as a URL. With no scheme it is https, or http on this machine."""
    return resolve(_parse(typed).href, "")


def seed_url(typed: str) -> str:
    """The same, as it is stored and shown."""
    return without_secrets(typed_url(typed))


def _parse(typed: str) -> URL:
    typed = typed.strip()
    guessed = lacks_scheme(typed)
    with suppress(ValueError):
        parsed = URL(f"http://{typed}" if guessed else typed)
        if resolve(parsed.href, "") and not typed.startswith(("/", ".")):
            return URL(f"https://{typed}") if guessed and not is_loopback(parsed.origin) else parsed
    shown = re.sub("^([a-z]+://)?.*@", r"\1", typed, flags=re.DOTALL)  # never a password
    raise SettingsError(
        f"{redact(shown)!r} is not an http or https URL. A seed looks like https://example.org/docs/"
    )
