"""Fills in a login form as a browser would, and sees when a site wants the login again."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import urlencode

from crawler.policies.logins import is_sent_to_login
from crawler.records import Download, FetchFailure
from crawler.urls import origin, resolve
from orbcore.store.crawl_records import Outcome

_PASSWORD = re.compile(rb"<input[^<>]{0,500}type=[\"']?password", re.IGNORECASE)
_LINK = re.compile(
    rb"""(?:href|action)=["']?[^"'<>\s]{0,300}?(?:log|sign)[_-]?(in|on|out|off)\b""", re.I
)


class FormError(Exception):
    """Why the login cannot be made. It never holds a secret."""


@dataclass(repr=False)
class LoginForm:
    url: str
    fields: dict[str, str]
    user: str = ""  # these two go where the form itself shows that they belong
    password: str = ""


class Submission(NamedTuple):
    url: str
    body: bytes
    names: set[str]  # of the config's fields that it holds
    has_password: bool


def asks_password(body: bytes) -> bool:
    return bool(_PASSWORD.search(body))


def refusal_sign(url: str, failure: FetchFailure) -> str:
    """The way in which a response asks for a login: "redirect", "HTTP 401" or "HTTP 403"."""
    if failure.outcome is Outcome.REDIRECTED:
        return "redirect" if is_sent_to_login(url, failure.status, failure.detail) else ""
    return failure.reason if failure.status in (401, 403) else ""


def offered_login(body: bytes) -> str:
    """The way in which a page offers a login: "form" or "link". One that offers a logout does
    neither."""
    offered = {way.lower() for way in _LINK.findall(body)}
    if offered & {b"out", b"off"}:
        return ""
    return "form" if asks_password(body) else "link" if offered else ""


def fill(page: Download, login: LoginForm) -> Submission | None:
    """The page's login form with its hidden fields, its first button and the config's values.
    None if it has no such form."""
    from scrapy.http import HtmlResponse

    response = HtmlResponse(page.url, headers=page.headers, body=page.body)
    filled = [(one.root, _values(one.root, login)) for one in response.css("form")]
    if not (filled := [(form, values) for form, values in filled if values]):
        return None
    # A form to register has more fields, and a search box may share a name with the login's.
    form, values = max(filled, key=lambda one: (len(one[1]), -len(_inputs(one[0], "password"))))
    base = resolve(page.url, response.css("base::attr(href)").get("")) or page.url
    target = resolve(base, form.get("action")) if form.get("action") else page.url
    if not target.startswith(f"{origin(page.url)}/"):
        raise FormError(f"its form goes to another origin, {target.partition('?')[0]}")
    if form.method != "POST":
        raise FormError("its form is not posted, so a script sends it. Log in with cookies instead")
    pairs = [(name, value or "") for name, value in form.form_values() if name not in values]
    buttons = form.xpath('.//button[not(@type) or @type="submit"] | .//input[@type="submit"]')
    pairs += [(one.get("name"), one.get("value", "")) for one in buttons[:1] if one.get("name")]
    body = urlencode(
        [*pairs, *values.items()], encoding=response.encoding, errors="xmlcharrefreplace"
    )
    has_password = any(one.name in values for one in _inputs(form, "password"))
    return Submission(target, body.encode(), values.keys() & login.fields.keys(), has_password)


def field_names(page: Download) -> list[str]:
    from scrapy.http import HtmlResponse

    inputs = HtmlResponse(page.url, body=page.body).css("form input:not([type=hidden])")
    return list(dict.fromkeys(inputs.xpath("@name").getall()))


def _values(form: Any, login: LoginForm) -> dict[str, str]:
    names = {one.name for one in form.inputs}
    values = {name: value for name, value in login.fields.items() if name in names}
    passwords = _inputs(form, "password")
    if login.password and passwords:
        values[passwords[0].name] = login.password
    users = _inputs(form, "text", "email", "tel")
    if passwords:  # the name is asked for just before
        earlier = set(passwords[0].xpath("preceding::input"))
        users = [one for one in users if one in earlier][-1:]
    else:  # it is asked for on a page of its own
        users = [one for one in users if re.search("user|mail|login|ident", one.name, re.I)]
    if login.user and users:
        values.setdefault(users[0].name, login.user)
    # A script may add a field that the markup lacks.
    return login.fields | values if passwords and passwords[0].name in values else values


def _inputs(form: Any, *types: str) -> list[Any]:
    return [one for one in form.iter("input") if one.name and one.type in types]
