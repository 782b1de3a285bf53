from itertools import count
from urllib.parse import parse_qsl

import pytest

from crawler.settings import Login
from orbcore.errors import CrawlError, SettingsError
from tests.web import Reply, Site, page, redirect

PASSWORD = "correct horse & battery"
PAGES = [f"/p{n}" for n in range(40)]
FORM = """<title>Log in</title><form action=/search><input name=q></form>
<form method=post action=/register><input name=who><input type=password name=a>
<input type=password name=b></form>
<form method=post action=/session><input type=hidden name=csrf value={token}>
<input name=who><input type=password name=word><input type=checkbox name=remember>
<select name=realm><option>guests<option>staff</select><button name=go value=1>Go</button></form>"""
LOGGED_OUT = {
    "redirect": lambda: redirect("/login?next=x", 302),
    "refusal": lambda: Reply("", 403),
    "form": lambda: Reply(FORM.format(token=0)),
    "notice": lambda: Reply(page("Login required", links=["/login"])),
}


class Application:
    """Each session serves so many pages. A visitor without one is given a cookie too."""

    def __init__(self, logged_out="redirect", lasts=1000):
        self.logged_out, self.lasts = LOGGED_OUT[logged_out], lasts
        self.sessions, self.posts, self.ids = {}, [], count(1)

    def __call__(self, hit):
        cookie = hit.headers.get("Cookie", "").removeprefix("s=")
        if hit.body is not None:
            self.posts.append(form := dict(parse_qsl(hit.body.decode())))
            if (form.get("csrf"), form.get("who"), form.get("word")) != (cookie, "ann", PASSWORD):
                return FORM.format(token=cookie)
            self.sessions[new := f"in{next(self.ids)}"] = self.lasts
            return Reply(status=303, headers={"Location": "/done", "Set-Cookie": f"s={new}"})
        if hit.path in ("/robots.txt", "/sitemap.xml", "/done"):
            return Reply("", 404)
        if self.sessions.get(cookie, 0) > 0:
            if hit.path.startswith("/admin"):
                return Reply("", 403)
            self.sessions[cookie] -= 1
            return page(hit.path, f"Hello {PASSWORD}", ["/logout", *PAGES, *self.forbidden])
        new = f"out{next(self.ids)}"
        reply = Reply(FORM.format(token=new)) if hit.path == "/login" else self.logged_out()
        reply.headers["Set-Cookie"] = f"s={new}"
        return reply

    forbidden = ()


def crawl(data, site, **login):
    login = {"form": "/login", "user": "ann", "password": PASSWORD} | login
    return data.crawl(site.url(), logins={site.origin: Login(**login)})


def test_the_form_is_sent_as_a_browser_would_and_the_password_is_never_stored(data, monkeypatch):
    monkeypatch.setenv("WORD", PASSWORD)
    application = Application()
    with Site({"*": application}) as site:
        fields = {"who": "ann", "word": "${WORD}", "realm": "staff"}
        crawl(data, site, user="", password="", fields=fields)
        assert data.stored(site) == {"/", *PAGES}
    assert application.posts == [
        {"csrf": "out1", "who": "ann", "word": PASSWORD, "realm": "staff", "go": "1"}
    ]
    assert "/logout" not in site.paths
    assert not any("Authorization" in hit.headers for hit in site.hits)
    files = [path for path in data.folder.path.rglob("*") if path.is_file()]
    assert not any(b"horse" in path.read_bytes() for path in files)


@pytest.mark.parametrize("logged_out", LOGGED_OUT)
def test_a_session_that_ends_is_renewed(data, logged_out):
    application = Application(logged_out, lasts=12)
    with Site({"*": application}) as site:
        crawl(data, site)
        titles = {path: data.document(site.url(path)).title.decode() for path in data.stored(site)}
    assert titles == {path: path for path in ("/", *PAGES)}
    assert 4 <= len(application.posts) <= 6


def test_forbidden_pages_cause_few_logins(data):
    application = Application()
    application.forbidden = [f"/admin{n}" for n in range(15)]
    with Site({"*": application}) as site:
        crawl(data, site)
        assert data.stored(site) == {"/", *PAGES}
    assert len(application.posts) == 1
    assert site.paths.count("/login") < 8


def test_a_wrong_password_is_tried_once_and_costs_no_page(data):
    application = Application()
    with Site({"*": application}) as site:
        crawl(data, site)
        (seed,) = crawl(data, site, password="mistaken word").seeds
        assert "did not accept" in seed.error
        assert "mistaken" not in seed.error
        assert len(application.posts) == 2
        assert data.stored(site) == {"/", *PAGES}


def test_the_name_and_the_password_may_be_asked_for_apart(data):
    def login(hit):
        if hit.body == b"username=ann":
            return "<form method=post><input type=password name=secret></form>"
        if hit.body and b"horse" in hit.body:
            return Reply("Welcome", headers={"Set-Cookie": "in=1"})
        return "<form method=post><input name=username></form>"

    def home(hit):
        return page("Home") if hit.headers.get("Cookie") else Reply("", 401)

    with Site({"/login": login, "/": home}) as site:
        crawl(data, site)
        assert data.stored(site) == {"/"}


@pytest.mark.parametrize(
    ("login_page", "cause"),
    [
        ("<form method=post action={other}/x><input name=u><input type=password name=p>", "origin"),
        ("<form method=post action=/on><input name=u><input type=password name=p>", "origin"),
        ("<form><input name=u><input type=password name=p>", "not posted"),
        ("<form><input name=q>", "Its fields are: q"),
    ],
)
def test_a_password_goes_nowhere_else(data, login_page, cause):
    with Site() as other, Site({"/on": redirect(other.url("/x"), 307)}) as site:
        site.routes["/login"] = login_page.format(other=other.origin)
        with pytest.raises(CrawlError, match=cause):
            crawl(data, site)
    assert not other.hits
    assert not any("horse" in path for path in site.paths)


@pytest.mark.parametrize("login", [{"form": "https://sso.example.org/"}, {"password": ""}])
def test_a_form_that_cannot_work_is_refused_at_once(data, login):
    with Site() as site, pytest.raises(SettingsError, match="form"):
        crawl(data, site, **login)
    assert not site.hits
