"""Which proxy a request goes through. The environment is read as curl reads it."""

import re
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit
from urllib.request import getproxies_environment


class Proxies:
    def __init__(self, configured: str) -> None:
        """A proxy that the config names takes every request."""
        self._configured, self._environment = configured, getproxies_environment()
        self._exceptions = re.findall(r"[^\s,]+", self._environment.get("no", "").lower())
        self.for_origin = lru_cache(maxsize=4096)(self._find)

    def _find(self, site: str) -> str | None:
        if self._configured:
            return self._configured
        url = urlsplit(site)
        if any(_covers(one, url.hostname or "", url.netloc) for one in self._exceptions):
            return None
        proxy = self._environment.get(url.scheme) or self._environment.get("all")
        return proxy and (proxy if "://" in proxy else f"http://{proxy}")


def _covers(exception: str, host: str, host_and_port: str) -> bool:
    """Whether an item of no_proxy names a host: as *, a network, or a domain that it is in."""
    with suppress(ValueError):
        return ip_address(host) in ip_network(re.sub(r"[][]", "", exception), strict=False)
    domain = exception.removeprefix("*.").strip(".")
    return domain == "*" or any(
        f".{name}".endswith(f".{domain}") for name in (host.rstrip("."), host_and_port)
    )
