"""`why`, `status`, `filetype:` and rendering, from the outside."""

import json
import shutil
from importlib.util import find_spec

import pytest
from click.testing import CliRunner

import orbseek
from crawler.settings import Login
from crawler.status import status
from orbcore.progress import Step
from orbseek.cli import app
from orbseek.config import load
from tests import corpus
from tests.files import pdf
from tests.web import Reply, any_page, page, redirect, robots


def printed(*words):
    return CliRunner().invoke(app, [*map(str, words)], catch_exceptions=False).stdout


def test_why_tells_six_fates_apart_with_the_rule_and_the_referrer(data, serve):
    links = ["blocked", "hidden", "a", "a-copy", "moved", "missing", "get?id=1", "n.txt", "m.md"]
    site = serve(
        {
            "/robots.txt": robots("User-agent: *\nDisallow: /blo*d"),
            "/": page("Home", links=links),
            "/hidden": "<meta name=robots content=noindex>Hidden",
            "/moved": redirect("/a"),
            "/get?id=1": Reply(pdf(["Apples in print"]), type="application/pdf"),
            "/n.txt": Reply("Apples, noted", type="text/plain"),
            "/m.md": Reply("# Apples marked", type="text/markdown"),
            **dict.fromkeys(["/a", "/a-copy"], page("A", "Apples \x1b[31m", ["deep"])),
        }
    )
    data.crawl(site.url(), max_depth=1)
    folder = data.folder.path
    expected = {
        "/blocked": ("disallowed by robots.txt", "Disallow: /blo*d", ["/"]),
        "/hidden": ("noindex", '<meta name="robots">', ["/"]),
        "/a-copy": ("duplicate", site.url("/a"), ["/"]),
        "/moved": ("redirected", site.url("/a"), ["/"]),
        "/never": ("never linked", "no page or sitemap", []),
    }
    for path, (reason, rule, referrers) in expected.items():
        why = orbseek.why(site.url(path), data=folder)
        assert (why.reason, why.path) == (reason, [*map(site.url, referrers)])
        assert rule in why.detail
    deep = orbseek.why(site.url("/deep#x").removeprefix("http://"), data=folder)
    assert (deep.reason, deep.detail, len(deep.path)) == ("too deep", "max_depth is 1", 2)

    twins = [corpus.html(f"/{v}/x", "the very same words " * 50, "Twin") for v in ("1.9", "2.0")]
    orbseek.build(corpus.store([*twins, corpus.text("d1", "Plain")], folder))
    assert orbseek.why("d1", "plain", folder).explanation.rank == 1
    twin = orbseek.why(f"{corpus.SITE}/1.9/x", data=folder)
    assert (twin.outcome, twin.copies) == ("imported", [f"{corpus.SITE}/2.0/x"])
    shown = printed("why", site.url("/a"), "apples", "--data", folder)
    assert "Found by  " + site.url() in shown and "Cosine" in shown
    assert (
        json.loads(printed("why", site.url("/missing"), "--data", folder, "--json"))["outcome"]
        == "gone"
    )
    assert f"linked from {site.url()}" in printed("status", "--data", folder)
    with orbseek.open(folder) as index:
        for kind, path in {
            "pdf": "/get?id=1",
            "txt": "/n.txt",
            "md": "/m.md",
            "html": "/a",
        }.items():
            assert corpus.found(index, f"apples filetype:{kind}") == [site.url(path)]


def test_links_to_a_page_that_moved_count_for_its_new_place(data, serve):
    site = serve({"/": "<a href=old>zebra</a>", "/old": page("Stripes", "Horses")})
    data.crawl(site.url())
    site.routes |= {"/new": site.routes["/old"], "/old": redirect("/new")}
    data.crawl()
    orbseek.build(data.folder.path)
    with orbseek.open(data.folder.path) as index:
        assert corpus.found(index, "horses") == [site.url("/new")]
        assert site.url("/new") in corpus.found(index, "zebra")


def test_status_shows_a_crawl_from_another_process(data, serve):
    site = serve({"/": page("Home", links=["slow", "bad"]), "/bad": Reply(status=500)})
    site.routes["/slow"] = Reply(delay=60)
    seen = []

    def watch(event):
        if isinstance(event, Step) and event.done:
            seen.append(corpus.command("status", "--data", data.folder.path).stdout)
            if "/bad: HTTP 500" in seen[-1] and "2 queued" not in seen[-1]:
                raise KeyboardInterrupt

    data.crawl(site.url(), progress=watch)
    assert "/bad: HTTP 500" in seen[-1]
    assert "1 stored, 1 queued" in seen[-1].partition("Crawling for")[2]
    assert data.read(status).running is None


@pytest.mark.parametrize("name", ["docs-site", "intranet", "broad-crawl"])
def test_the_example_configs_load(name):
    assert load(config=corpus.ROOT / "configs" / f"{name}.toml").crawl.seeds


@pytest.mark.skipif(
    not (find_spec("playwright") and shutil.which("chromium")), reason="needs the browser extra"
)
def test_rendering_runs_scripts_behind_the_same_guards(data, serve, public):
    inner, other = (
        serve({"*": any_page()}),
        serve({"*": Reply("", type="text/javascript")}, address=public),
    )
    script = f"""
        new WebSocket("{inner.url("/socket").replace("http", "ws")}");
        for (const url of ["{inner.url("/a")}", "/bounce", "/private"]) fetch(url).catch(() => 0);
        fetch("/act", {{method: "POST"}}).catch(() => 0);
        fetch("/data").then(r => r.text()).then(t => root.innerHTML = t + "<a href=/next></a>");
    """
    shell = f"<div id=root></div><script src={other.url()}></script><script src=/app.js></script>"
    routes = {
        "/": shell + f"<iframe src={inner.url()}></iframe><img src={inner.url()}>",
        "/app.js": Reply(script, type="text/javascript"),
        "/data": [Reply("Drawn by script", type="text/plain"), Reply(status=503)],
        "/bounce": redirect(inner.url("/b")),
        "/robots.txt": robots("User-agent: *\nDisallow: /private"),
        "/next": page("Next"),
    }
    site = serve(routes, address=public)
    logins = {one.origin: Login(token="t") for one in (site, other)}
    for _ in range(2):  # the second time, its data fails
        report = data.crawl(site.url(), render=("/$",), logins=logins)
        assert "`render`" not in " ".join(report.notices)
        assert "Drawn by script" in data.text(site.url())
    assert data.stored(site) == {"/", "/next"}
    assert not inner.hits and not {"/private", "/act"} & set(site.paths)
    assert ["Authorization" in hit.headers for hit in other.hits if hit.path == "/"] == [False] * 2
