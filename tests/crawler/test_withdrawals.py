"""What a site withdraws leaves the store, unless the site or its login has failed as a whole."""

import pytest

from crawler.settings import Login
from tests.web import Reply, any_page, page, redirect, robots

KEPT = [f"/p{n}" for n in range(4)]
SECTION = [f"/hr/{n}" for n in range(6)]
ALL = {"/", *KEPT, *SECTION}
WITHDRAWALS = {
    "410": dict.fromkeys(SECTION, Reply(status=410)),
    "noindex": dict.fromkeys(SECTION, "<meta name=robots content=noindex>Withdrawn"),
    "robots.txt": {"/robots.txt": robots("User-agent: *\nDisallow: /hr/")},
}
REFUSALS = {
    **{str(status): Reply(status=status) for status in (401, 403, 404, 451)},
    "notice": page("Withdrawn", "This is no longer offered"),
    "soft 404": page("Page not found"),
    "login": redirect("/login", 302),
    "to the home page": redirect("/"),
}


def home(links):
    return page("Home", "Welcome", sorted(links))


@pytest.fixture
def site(data, serve):
    site = serve({"/": home(ALL), **dict.fromkeys([*KEPT, *SECTION], any_page())})
    data.crawl(site.url())
    return site


@pytest.mark.parametrize("linked", [ALL, KEPT], ids=["linked", "unlinked"])
@pytest.mark.parametrize("how", WITHDRAWALS)
def test_a_withdrawal_takes_effect_at_once_whatever_its_share(data, site, how, linked):
    site.routes |= WITHDRAWALS[how] | {"/": home(linked)}
    assert (data.crawl().seeds[0].error, data.stored(site)) == ("", {"/", *KEPT})


@pytest.mark.parametrize("linked", [ALL, KEPT], ids=["linked", "unlinked"])
@pytest.mark.parametrize("how", REFUSALS)
def test_a_refusal_takes_effect_once_it_has_lasted(data, site, how, linked):
    site.routes |= dict.fromkeys(SECTION, REFUSALS[how]) | {"/": home(linked)}
    assert [data.crawl().removed for _ in range(3)] == [0, 0, len(SECTION)]
    assert data.stored(site) == {"/", *KEPT}


def test_a_refusal_that_ends_is_forgotten(data, site):
    good = site.routes
    for is_refused in True, True, False, True, True:
        site.routes = good | dict.fromkeys(SECTION if is_refused else [], Reply(status=403))
        assert bool(data.crawl().seeds[0].error) == is_refused
    assert data.stored(site) == ALL


def test_errors_on_much_of_a_site_are_an_outage_that_hides_no_withdrawal(data, site):
    site.routes |= dict.fromkeys(SECTION, Reply(status=500)) | {"/p0": Reply(status=410)}
    assert "remove --prefix" in data.crawl(expire_after=1).seeds[0].error
    assert data.stored(site) == ALL - {"/p0"}


@pytest.mark.parametrize("reply", [Reply(status=404), Reply(status=410), REFUSALS["notice"]])
def test_an_outage_is_known_across_a_hosts_seeds(data, serve, reply):
    site = serve({"*": any_page()})
    data.crawl(*(site.url(f"/{name}/") for name in "abc"))
    good, site.routes = site.routes, {"*": reply}
    report = data.crawl(expire_after=1)
    assert {seed.outcome for seed in report.seeds} == {"failed"}
    assert [document.title[:4] for document in data.selected().values()] == [b"Page"] * 3
    assert len(report.notices) == 1
    site.routes = good | {"/a/": Reply(status=410)}
    data.crawl()
    assert data.stored(site) == {"/b/", "/c/"}


@pytest.mark.parametrize("budget", ["max_pages", "max_pages_per_host"])
def test_deleted_pages_leave_a_site_that_is_larger_than_its_budget(data, serve, budget):
    site = serve()
    for night in range(7):
        live = [f"/{n}" for n in range(night * 5 + 15, night * 5, -1)]
        site.routes = {"/": page("Home", links=live)} | dict.fromkeys(live, any_page())
        site.hits.clear()
        data.crawl(seeds=(site.url(),), **{budget: 8})
    numbers = {int(path[1:]) for path in data.stored(site) - {"/"}}
    assert min(numbers) > 20
    assert numbers >= set(range(31, 46))  # those that live are kept, though no run reaches them


def test_pages_that_still_answer_expire_once_nothing_links_to_them(data, site):
    site.routes["/"] = home(KEPT)
    assert [data.crawl().removed for _ in range(3)] == [0, 0, len(SECTION)]


@pytest.mark.parametrize("how", ["401", "403", "404", "notice", "login"])
@pytest.mark.parametrize("login_works", [False, True])
def test_a_failed_login_keeps_its_pages_and_a_closed_section_does_not(
    data, serve, how, login_works
):
    def guarded(hit):
        is_open = login_works and hit.path in KEPT and "Authorization" in hit.headers
        return any_page()(hit) if is_open else REFUSALS[how]

    site = serve({"/": home(ALL), "*": any_page(), "/robots.txt": robots("")})
    logins = {site.origin: Login(token="a-token")}
    data.crawl(site.url(), logins=logins)
    site.routes["*"] = guarded
    report = data.crawl(logins=logins, expire_after=1)
    assert data.stored(site) == ({"/", *KEPT} if login_works else ALL)
    assert ("remove --prefix" in report.seeds[0].error) != login_works
