"""Runs a page's scripts in Chromium. The browser has no network of its own: each request that it
makes is fetched as any other is, past robots.txt, the host's pace and the guard on addresses."""

import asyncio
import os
import shutil
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from crawler.policies import logins
from crawler.policies.scope import MAX_REDIRECTS
from crawler.records import TOO_LARGE, Download, FetchFailure, FetchRequest
from crawler.settings import CrawlSettings
from crawler.spider import OrbseekSpider
from crawler.urls import origin, resolve
from orbcore.errors import CrawlError, SettingsError
from orbcore.extras import missing_extra
from orbcore.store.crawl_records import Outcome

TABS = 4
MAX_REQUESTS = 200  # from one page
SETTLE_SECONDS = 10  # a page that keeps polling is taken as it is by then

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_NEEDED = ("script", "xhr", "fetch")  # the rest cannot change the text
_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND",  # whatever slips past the routing goes nowhere
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
]


def find_browser(settings: CrawlSettings) -> str:
    if not find_spec("playwright"):
        raise SettingsError(missing_extra("crawl.render", "browser"))
    for name in [settings.browser] if settings.browser else _PROGRAMS:
        if program := shutil.which(name):
            return program
    raise SettingsError(
        f"crawl.render needs Chromium, and there is none at {settings.browser or 'PATH'}. "
        "Install it, or name the program with `browser` in the config."
    )


class Browser:
    """It starts with the first page that needs it."""

    def __init__(self, spider: OrbseekSpider) -> None:
        self._spider, self._settings = spider, spider.config
        self._tabs, self._starting = asyncio.Semaphore(TABS), asyncio.Lock()
        self._playwright: Any = None
        self._browser: Any = None

    async def render(self, download: Download) -> bytes | FetchFailure:
        """The page's markup once its scripts have run."""
        from playwright.async_api import Error

        seconds = self._settings.timeout
        async with self._tabs:
            browser, context = await self._start(), None
            try:
                async with asyncio.timeout(seconds + SETTLE_SECONDS):
                    agent = self._settings.user_agent
                    context = await browser.new_context(
                        user_agent=agent, service_workers="block", accept_downloads=False
                    )
                    return await self._run(context, download)
            except TimeoutError:
                return FetchFailure(Outcome.FAILED, "rendering failed", f"timeout is {seconds:g} s")
            except Error:
                return FetchFailure(
                    Outcome.FAILED, "rendering failed", "the page broke the browser"
                )
            finally:
                with suppress(Error, TimeoutError):
                    if context:
                        await asyncio.wait_for(context.close(), SETTLE_SECONDS)

    async def close(self) -> None:
        if self._playwright:
            with suppress(Exception):  # Ctrl-C reaches the browser too
                await self._browser.close()
            await self._playwright.stop()

    async def _start(self) -> Any:
        from playwright.async_api import Error, async_playwright

        async with self._starting:
            self._playwright = self._playwright or await async_playwright().start()
            if not (self._browser and self._browser.is_connected()):
                try:
                    self._browser = await self._playwright.chromium.launch(
                        executable_path=find_browser(self._settings),
                        args=_FLAGS,
                        chromium_sandbox=os.geteuid() != 0,  # it cannot start as root with one
                    )
                except Error as error:
                    raise CrawlError(f"Chromium does not start: {error.message[:500]}") from error
        return self._browser

    async def _run(self, context: Any, download: Download) -> bytes | FetchFailure:
        from playwright.async_api import Error
        from playwright.async_api import TimeoutError as NotIdle

        requests, moved = 0, ""
        failures: list[FetchFailure] = []

        async def answer(route: Any) -> None:
            nonlocal requests, moved
            request, requests = route.request, requests + 1
            reply = None
            with suppress(Error):  # the tab may have closed meanwhile
                if requests == 1:
                    reply = download
                elif request.is_navigation_request():
                    if request.frame is tab.main_frame:
                        moved = resolve(download.url, request.url)
                    await route.fulfill(status=204)  # which leaves the page where it is
                    return
                elif request.method == "GET" and request.resource_type in _NEEDED:
                    result = (
                        await self._resource(request.url, download)
                        if requests < MAX_REQUESTS
                        else None
                    )
                    if isinstance(result, Download):
                        reply = result
                    elif result:
                        failures.append(result)
                if reply:
                    declared = reply.headers.get("Content-Type", "text/html")
                    await route.fulfill(content_type=declared, body=reply.body)
                else:
                    await route.abort()

        await context.route("**/*", answer)
        await context.route_web_socket("**/*", lambda socket: None)
        tab = await context.new_page()
        await tab.goto(download.url, wait_until="commit", timeout=0)
        with suppress(NotIdle):
            await tab.wait_for_load_state("networkidle", timeout=1000 * SETTLE_SECONDS)
        if moved and moved != download.url.partition("#")[0]:
            return FetchFailure(
                Outcome.REDIRECTED, "redirected", moved, 302, private=download.private
            )
        if failures:  # without its data, it would replace a good copy with an empty one
            return failures[0]
        body: bytes = (await tab.content()).encode(errors="replace")
        if len(body) > self._settings.max_body_bytes:
            return FetchFailure(Outcome.FAILED, TOO_LARGE, "once it is rendered")
        return body

    async def _resource(self, url: str, page: Download) -> Download | FetchFailure | None:
        """Redirects are followed here, as the browser would follow them unrouted. Only a failure
        of the page's own origin is returned."""
        trusted = page.private
        for _ in range(MAX_REDIRECTS):
            url = resolve(page.url, url)
            if not url or (page.login and logins.may_act(url)):
                return None
            foreign = origin(url) != origin(page.url)
            wanted = FetchRequest(url, trusted and not foreign, any_type=True, anonymous=foreign)
            result = await self._spider.download(wanted, self._spider.hosts[origin(url)])
            if not isinstance(result, FetchFailure):
                return result if isinstance(result, Download) else None
            if result.outcome is not Outcome.REDIRECTED:
                is_transient = result.retry_after is not None and not foreign
                failure = FetchFailure(
                    Outcome.FAILED, "rendering failed", f"{url}: {result.reason}"
                )
                return failure if is_transient else None
            url, trusted = result.detail, result.private
        return None
