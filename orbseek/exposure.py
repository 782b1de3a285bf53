"""Private pages reach a wider audience only if the operator names their origins."""

import shlex
from collections.abc import Iterable

from ada_url import URL, check_url

from crawler.privacy import NO_ORIGIN, PRIVATE_ADDRESS
from crawler.urls import is_private
from orbcore.errors import DataError, SettingsError
from orbcore.store.generations import Generation


def require_exposed(generations: Iterable[Generation], exposed: set[str], advice: str) -> None:
    """`advice` leads up to the options that would allow it."""
    restricted: dict[str, str] = {}
    for generation in generations:
        sites = filter(None, map(_web_origin, generation.manifest["sites"]))
        restricted |= dict.fromkeys(filter(is_private, sites), PRIVATE_ADDRESS)  # imported
        restricted |= generation.manifest["restricted"]
    if hidden := sorted(restricted.keys() - exposed):
        reasons = ", ".join(f"{origin} ({restricted[origin]})" for origin in hidden)
        flags = " ".join(f"--expose {shlex.quote(origin)}" for origin in hidden)
        raise DataError(
            f"The index has pages that are not public, from {reasons}. {advice}: {flags}"
        )


def origins(typed: Iterable[str]) -> set[str]:
    return {one if one == NO_ORIGIN else site_url(one).origin for one in typed}


def site_url(typed: str, scheme: str = "") -> URL:
    """An origin as the operator wrote it; with a `scheme` to assume, a host name."""
    try:
        url = URL(typed if "://" in typed else scheme + typed)
        if url.protocol in ("http:", "https:") and url.pathname == "/" and "*" not in url.hostname:
            return url
    except ValueError:
        pass
    kind = "a host name, like example.org" if scheme else "an origin, like https://example.org"
    raise SettingsError(f"{typed!r} is not {kind}.")


def _web_origin(site: str) -> str:
    """The origin of a manifest's site, which an import may spell in any way; "" if not HTTP."""
    origin = URL(site).origin if check_url(site) else ""
    return origin if origin.startswith("http") else ""
