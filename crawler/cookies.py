"""One origin's cookies. They last for the run, and go back as they came, as from a browser."""

from email.message import Message
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from types import SimpleNamespace
from typing import Any
from urllib.request import Request


class _AnyDomain(DefaultCookiePolicy):
    """A jar serves one origin, so no cookie crosses a host or a port, whatever its Domain."""

    def set_ok(self, cookie: Cookie, request: Request) -> bool:
        cookie.domain = ""
        return True

    def return_ok_domain(self, cookie: Cookie, request: Request) -> bool:
        return True

    def domain_return_ok(self, domain: str, request: Request) -> bool:
        return True


class Cookies:
    def __init__(self, cookies: list[Cookie]) -> None:
        self._jar = CookieJar(_AnyDomain())
        for cookie in cookies:
            self._jar.set_cookie(cookie)
        self._is_used = bool(cookies)

    def keep(self, url: str, set_cookies: list[str]) -> None:
        headers = Message()
        for line in set_cookies:
            headers["Set-Cookie"] = line
        response: Any = SimpleNamespace(info=lambda: headers)
        self._jar.extract_cookies(response, Request(url))
        self._is_used = True

    def header_for(self, url: str) -> str:
        if not self._is_used:
            return ""
        self._jar.add_cookie_header(request := Request(url))
        return request.get_header("Cookie", "")

    def export(self) -> list[Cookie]:
        return list(self._jar)


def parse_cookies(site: str, set_cookies: list[str]) -> list[Cookie]:
    jar = Cookies([])
    jar.keep(f"{site}/", set_cookies)
    return jar.export()
