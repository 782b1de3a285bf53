"""Users' Scrapy components and settings in orbseek's crawl, and their spiders in its store."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from scrapy import Request
from scrapy.exceptions import DropItem, IgnoreRequest
from scrapy.http import HtmlResponse

import orbseek
from crawler.privacy import restricted_origins
from crawler.settings import Login
from orbcore.errors import CrawlError, SettingsError
from orbcore.store.folder import DataFolder
from tests.web import any_page, page, redirect, robots

DOCS = Path(__file__).parents[2] / "docs"


def follow_manual(site, manual, *files):
    """Write the manual's files, and return its shell examples. They lead only to the site."""
    text = re.sub(r"https://example\.org/\w+/", site.url(), (DOCS / manual).read_text())
    code = "".join(re.findall(r"(?s)```.*?```", text))
    assert set(re.findall(r"https?://[^/]+", code)) == {site.origin}
    for name in files:
        Path(name).write_text(re.search(rf"\n# {name}\n(.*?)```", text, re.DOTALL)[1])
    return re.findall(r"```sh\n(.*?)```", text, re.DOTALL)


def shell(script):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "PYTHONPATH": ""}
    return subprocess.run(["sh", "-ec", script], capture_output=True, text=True, env=environment)


def middleware(process_request, priority=500):
    component = type("Mine", (), {"process_request": staticmethod(process_request)})
    return {"DOWNLOADER_MIDDLEWARES": {component: priority}}


def pipeline(process_item):
    return {"ITEM_PIPELINES": {type("Mine", (), {"process_item": staticmethod(process_item)}): 1}}


def test_the_manuals_components_run_in_a_crawl(serve):
    site = serve({"/": page("Home | Example", links=["draft"]), "/b": page("B")})
    site.routes["/draft"] = page("Draft plans", links=["b"])
    script = follow_manual(site, "scrapy.md", "orbseek.toml", "mine.py")[0]
    for unasked in "orbseek", "python -m orbseek":
        refused = shell(script.replace("PYTHONPATH=. orbseek", unasked))
        assert "mine.Signer cannot be loaded" in refused.stderr and not site.hits

    done = shell(script + "orbseek export pages.jsonl")
    assert done.returncode == 0 and "2 pages passed the pipelines" in done.stdout
    assert {hit.headers["X-Signature"] for hit in site.hits} == {"team-search"}
    rows = map(json.loads, Path("pages.jsonl").read_text().splitlines())
    assert [row["title"] for row in rows] == ["Home", "B"]


def test_the_manuals_spider_fills_an_index(serve):
    site = serve({"/": page("Shop", links=["kettle"]), "/kettle": page("Steel kettle", "It boils")})
    _install, *steps = follow_manual(site, "guide-scrapy.md", "shop.py")
    done = shell("".join(steps).replace("runspider", "runspider -L WARNING"))
    assert "kitchen (1)" in done.stdout
    assert site.url("/kettle") in done.stdout and "ERROR" not in done.stderr, done.stderr


def test_a_locked_data_folder_stops_a_spider_before_its_first_request(serve):
    site = serve({"/": page("Shop")})
    follow_manual(site, "guide-scrapy.md", "shop.py")
    with DataFolder(Path("shop-data")).writing():
        done = shell("scrapy runspider -L ERROR shop.py")
    assert "shop-data" in done.stderr and "Traceback" not in done.stderr and not site.hits


@pytest.mark.usefixtures("fast_crawls")
def test_documents_of_any_shape_are_added():
    documents = [
        {"url": "https://a.test/x#top", "html": page("Marked", "zebra", ["y"]).encode()},
        {"id": 7, "url": "https://a.test/y", "html": "<p>zebra too", "title": "Given"},
        {"id": "plain", "title": ["Listed"], "text": ["zebra", None, "lines"], "price": 3},
        {"url": "https://b.test/?api_key=s3cret-0123456789", "text": "zebra", "private": True},
        {"title": "no id"},
        {"id": "empty"},
        "not a dict",
    ]
    report = orbseek.add(iter(documents))
    assert (report.added, report.bad, report.problems[0][:11]) == (4, 3, "document 5:")
    orbseek.build()
    with orbseek.open() as index:
        assert {(hit.id, hit.url, hit.title) for hit in index.search("zebra")} == {
            ("https://a.test/x", "https://a.test/x", "Marked"),
            ("7", "https://a.test/y", "Given"),
            ("plain", "", "Listed"),
            ("https://b.test/", "https://b.test/", ""),
        }
        assert "https://b.test" in index.snapshot().generation.manifest["restricted"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SCHEDULER", "scrapy.core.scheduler.Scheduler"),
        ("TWISTED_REACTOR", "twisted.internet.epollreactor.EPollReactor"),
        ("TELNETCONSOLE_ENABLED", True),
        ("ROBOTSTXT_OBEY", False),
        ("DEPTH_LIMIT", 2),
        ("JOBDIR", "job"),
        ("download_delay", 1),
        ("EXTENSIONS", ["a.B"]),
        ("EXTENSIONS", {"my": {"Extension": 1}}),
        ("ITEM_PIPELINES", {"no.such.Pipeline": 1}),
        ("ITEM_PIPELINES", {"json.JSONDecoder": "high"}),
        ("DOWNLOADER_MIDDLEWARES", {"crawler.middlewares.robots.RobotsMiddleware": False}),
    ],
)
def test_a_setting_that_cannot_work_is_refused_by_name(data, serve, name, value):
    site = serve({"/": page("Home")})
    with pytest.raises(SettingsError, match=f"crawl.scrapy.{name} "):
        data.crawl(site.url(), scrapy={name: value})
    assert not site.hits


def test_a_setting_of_the_wrong_type_is_explained(data, serve):
    with pytest.raises(SettingsError, match=r"crawl.scrapy.*fast"):
        data.crawl(serve().url(), scrapy={"CONCURRENT_REQUESTS": "fast"})


def test_scrapys_own_options_work(data, serve, tmp_path):
    site = serve({"*": any_page(map(str, range(30)))})
    settings = {
        "ROBOTSTXT_OBEY": True,
        "DEFAULT_REQUEST_HEADERS": {"accept-language": "de"},
        "FEEDS": {str(tmp_path / "feed.jsonl"): {"format": "jsonlines"}},
        "FEED_MODE": "append",
        "CONCURRENT_REQUESTS": 1,
    }
    first = data.crawl(site.url(), scrapy=settings | {"CLOSESPIDER_ITEMCOUNT": 1})
    assert 0 < first.stored < 31 and site.busiest == 1
    data.crawl(site.url(), scrapy=settings)
    assert len(data.stored(site)) == len((tmp_path / "feed.jsonl").read_text().splitlines()) == 31
    sent = {(hit.headers["Accept-Language"], hit.headers["User-Agent"][:7]) for hit in site.hits}
    assert sent == {("de", "orbseek")}


def test_a_components_fault_costs_one_page(data, serve):
    def process_request(request):
        if request.url.endswith("/ignored"):
            raise IgnoreRequest
        if request.url.endswith("/lost"):
            return Request(site.url("/other"))
        assert not request.url.endswith("/broken")
        return None

    def process_item(item):
        if item["url"].endswith("/dropped"):
            raise DropItem("unwanted")
        assert not item["url"].endswith("/bad")
        return {} if item["url"].endswith("/renamed") else item

    failing = ["lost", "broken", "bad", "renamed"]
    site = serve({"*": any_page(["good", "ignored", "dropped", *failing])})
    report = data.crawl(site.url(), scrapy=middleware(process_request) | pipeline(process_item))
    assert (data.stored(site), report.seeds[0].outcome) == ({"/", "/good"}, "complete")
    assert {data.reason(site.url(f"/{path}")) for path in failing} == {"Scrapy component failed"}
    assert data.reason(site.url("/ignored")) == "ignored by a middleware"
    assert data.reason(site.url("/dropped")) == "dropped by a pipeline"


def test_text_that_a_pipeline_takes_out_is_stored_nowhere(data, serve):
    site = serve({"/": page("Staff", "Salary 123456", ["a"]), "/a": page("A")})
    blot = pipeline(lambda item: item | {"text": item["text"].replace("123456", "-")})
    data.crawl(site.url(), scrapy=blot)
    assert data.stored(site) == {"/", "/a"}
    for document in data.document(site.url()), data.selected(content_selectors=("p",))[site.url()]:
        assert document.text.startswith(b"Salary -\n")


def test_a_redirected_request_leaves_its_login_behind_and_obeys_robots(data, serve):
    site = serve({"/": page("Home", links=["a", "closed"])})
    mirror = serve({"*": any_page(), "/robots.txt": robots("User-agent: *\nDisallow: /closed")})
    seen = []

    def to_mirror(request):
        seen.append(repr((request.url, request.headers)))
        if request.url in (site.url("/a"), site.url("/closed")):
            return request.replace(url=request.url.replace(site.origin, mirror.origin))
        return None

    logins = {site.origin: Login(headers={"X-Api-Key": "s3cret-0123456789"})}
    data.crawl(site.url(), logins=logins, scrapy=middleware(to_mirror, 900))
    assert (data.stored(site), mirror.paths) == ({"/", "/a"}, ["/robots.txt", "/a"])
    assert "s3cret" not in repr((seen, mirror.hits)) and "s3cret" in repr(site.hits)


def test_scrapys_redirect_middleware_does_not_get_past_the_guard(data, serve, public):
    inner = serve({"*": any_page()})
    site = serve({"/": redirect(inner.url("/inside"))}, address=public)
    stock = {"scrapy.downloadermiddlewares.redirect.RedirectMiddleware": 600}
    with pytest.raises(CrawlError, match="private address"):
        data.crawl(site.url(), scrapy={"DOWNLOADER_MIDDLEWARES": stock})
    assert not inner.hits


def test_a_page_that_a_middleware_makes_up_is_private(data, serve, public):
    site = serve(address=public)
    answer = middleware(lambda request: HtmlResponse(request.url, body=page("Made").encode()))
    data.crawl(site.url(), scrapy=answer)
    assert not site.hits and site.origin in data.read(restricted_origins)


def test_a_crawl_works_after_a_spider_has_installed_a_reactor(serve):
    site = serve({"/": page("Home")})
    script = f"""
import orbseek, scrapy.crawler
process = scrapy.crawler.CrawlerProcess({{"LOG_LEVEL": "ERROR", "REMOTE_CONTROL_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False}})
process.crawl(scrapy.Spider, name="first")
process.start()
print(orbseek.crawl({site.url()!r}).stored)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("1\n", "")
