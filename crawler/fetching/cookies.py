"""Sites' cookies. They last for the run, in a jar for each origin, so that none crosses a port."""

from aiohttp import CookieJar
from yarl import URL

from crawler.urls import origin


class Cookies:
    def __init__(self) -> None:
        self._jars: dict[str, CookieJar] = {}

    def keep(self, url: str, set_cookies: list[str]) -> None:
        if (site := origin(url)) not in self._jars:
            self._jars[site] = CookieJar(
                unsafe=True, quote_cookie=False, treat_as_secure_origin=[URL(site)]
            )
        self._jars[site].update_cookies_from_headers(set_cookies, URL(url, encoded=True))

    def to_send(self, url: str) -> list[str]:
        jar = self._jars.get(origin(url))
        cookies = jar.filter_cookies(URL(url, encoded=True)).values() if jar else ()
        return [f"{cookie.key}={cookie.coded_value}" for cookie in cookies]

    def export(self, site: str) -> list[str]:
        return [cookie.OutputString() for cookie in self._jars.get(site, ())]

    def replace(self, site: str, set_cookies: list[str]) -> None:
        self._jars.pop(site, None)
        if set_cookies:
            self.keep(f"{site}/", set_cookies)
