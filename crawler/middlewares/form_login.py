"""Logs in by a site's form before the first request, and again when the session has ended."""

from urllib.parse import quote

from scrapy import Request
from scrapy.http import Response

from crawler.exchange import Exchange, raise_if_closed
from crawler.hosts import Host
from crawler.middlewares.base import Middleware
from crawler.policies import forms
from crawler.policies.scope import MAX_REDIRECTS
from crawler.records import LOGIN_FAILED, Download, FetchFailure, FetchRequest
from crawler.responses import OK, result_of
from crawler.urls import origin
from orbcore.store.crawl_records import Outcome

MAX_STEPS = 3  # pages of one login, as when the name and the password are asked for apart
MAX_RETRIES = 5  # of one request, as sessions end


class FormLoginMiddleware(Middleware):
    def is_needed(self) -> bool:
        return any(login.form for login in self.spider.credentials.by_origin.values())

    async def process_request(self, request: Request) -> None:
        exchange = self.spider.exchange(request)
        if form := self._form(exchange):
            await self._renew(exchange, form, ended=0)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        exchange = self.spider.exchange(request)
        if not (form := self._form(exchange)):
            return response
        session = exchange.host.session
        if not (sign := self._sign_of_logout(exchange, response)):
            session.helped(exchange.renewed_for)
            return response
        is_stale = exchange.session < session.number  # another request has logged in since
        if not is_stale and sign == exchange.renewed_for and exchange.renewals > 1:
            session.did_not_help(sign)  # this user may simply not see the page
            return response
        if exchange.renewals >= MAX_RETRIES or not (is_stale or session.believes(sign)):
            return response
        exchange.renewals += 1
        exchange.renewed_for = sign
        await self._renew(exchange, form, ended=exchange.session)
        return request.replace(dont_filter=True)

    def _sign_of_logout(self, exchange: Exchange, response: Response) -> str:
        """How a response suggests that the session has ended, or "" if it does not."""
        if response.status in OK:
            return forms.offered_login(response.body)
        result = result_of(exchange, response, self.spider.credentials)
        return forms.refusal_sign(exchange.url, result) if isinstance(result, FetchFailure) else ""

    def _form(self, exchange: Exchange) -> forms.LoginForm | None:
        login = self.spider.credentials.by_origin.get(origin(exchange.url))
        is_ordinary = not (exchange.about_host or exchange.wanted.anonymous)
        return login.form if login and is_ordinary else None

    async def _renew(self, exchange: Exchange, form: forms.LoginForm, ended: int) -> None:
        """Log in, unless a later session than the one that `ended` has begun. A login that fails
        closes the host, as more tries could lock the account."""
        host = exchange.host
        async with host.logging_in:
            if host.session.number == ended and not host.closed:
                host.session.number += 1
                try:
                    await self._log_in(host, form, exchange.trusted)
                except forms.FormError as error:
                    detail = self.spider.credentials.scrub_text(f"at {form.url}, {error}")
                    host.closed = FetchFailure(Outcome.FAILED, LOGIN_FAILED, detail)
        raise_if_closed(host)

    async def _log_in(self, host: Host, form: forms.LoginForm, trusted: bool) -> None:
        page, unused = await self._visit(host, form.url, trusted), set(form.fields)
        for step in range(MAX_STEPS):
            if not (page and (submission := forms.fill(page, form))):
                if host.session.number > 1 and not step:
                    return  # the session was still alive
                names = ", ".join(forms.field_names(page)) if page else ""
                raise forms.FormError(f"no form takes the login. Its fields are: {names or 'none'}")
            unused -= submission.names
            page = await self._visit(host, submission.url, trusted, submission.body, page.url)
            if submission.has_password or not (unused or form.password):
                break
        if page and forms.offered_login(page.body) == "form":
            raise forms.FormError("the site did not accept the name and password")

    async def _visit(
        self, host: Host, url: str, trusted: bool, body: bytes = b"", referrer: str = ""
    ) -> Download | None:
        """The page at the end of any redirects. None if a form was sent, and led to no page."""
        was_sent = bool(body)
        for _ in range(MAX_REDIRECTS):
            exchange = Exchange(FetchRequest(url, trusted, any_type=True), host, about_host=True)
            request = exchange.request()
            if body:
                exchange.body, request.method, request.meta["dont_retry"] = body, "POST", True
                request.headers["Content-Type"] = "application/x-www-form-urlencoded"
                request.headers["Origin"] = host.origin
                request.headers["Referer"] = quote(referrer.partition("?")[0], safe=":/%[]")
            result = await self.spider.send(request)
            if isinstance(result, Download):
                return result
            assert isinstance(result, FetchFailure)
            if result.outcome is not Outcome.REDIRECTED:
                if was_sent and not body and result.status not in (401, 403):
                    return None
                raise forms.FormError(f"the site answers with {result.reason}")
            if origin(result.detail) != host.origin:
                if was_sent and result.status not in (307, 308):
                    return None
                raise forms.FormError(f"it redirects to another origin, {origin(result.detail)}")
            url, body = result.detail, body if result.status in (307, 308) else b""
        raise forms.FormError("it redirects without end")
