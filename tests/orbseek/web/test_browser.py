import re
import shutil
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

import orbseek
from orbcore.store.documents import Document
from orbseek.api.queries import queries
from tests.corpus import html, store
from tests.orbseek.web.nginx import NGINX, nginx
from tests.orbseek.web.serving import NOTES, SCRIPT, TOKEN, Server
from tests.web import Reply

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, ignore_default_args=["--disable-back-forward-cache"]
        )


@pytest.fixture
def page(browser):
    """Any complaint of the browser's, such as one about the policy, fails the test."""
    complaints = []
    page = browser.new_page()
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    yield page
    page.close()
    assert not complaints


def assert_accessible(page):
    violations = Axe().run(page).response["violations"]
    assert [one["id"] for one in violations if one["impact"] in ("serious", "critical")] == []


def with_widget(site, server):
    """A page whose policy is strict, and whose styles would ruin anything that they reached."""
    policy = (
        f"default-src 'none'; img-src 'self'; style-src 'self'; script-src {server.url}; "
        f"connect-src {server.url}; require-trusted-types-for 'script'"
    )
    site.routes["/favicon.ico"] = Reply(status=204)
    site.routes["/host.css"] = Reply("a, input, button, dialog { display: none }", type="text/css")
    site.routes["/host"] = Reply(
        '<!doctype html><html lang="en"><title>Host</title><link rel=stylesheet href=/host.css>'
        f'<main><h1>Host</h1><script src="{server.url}/widget.js?ver=6" defer></script></main>',
        headers={"Content-Security-Policy": policy},
    )
    return site.url("/host")


def search(page, query):
    page.fill(".box [name=q]", query)
    with page.expect_navigation():
        page.press(".box [name=q]", "Enter")


@pytest.mark.parametrize("scripts", [True, False])
def test_search_page_filter_and_follow_a_section_link(browser, server, sites, scripts):
    page = browser.new_page(java_script_enabled=scripts)
    titles = page.locator(".hits h2 a")
    page.goto(server.url)
    search(page, "silk")
    seen = []
    for number, count in enumerate([10, 10, NOTES + 1 - 20], 1):
        expect(page.locator(".paging span")).to_have_text(f"Page {number} of 3")
        expect(titles).to_have_count(count)
        seen += [title.get_attribute("href") for title in titles.all()]
        page.click("a[rel=next]" if count == 10 else "a[rel=prev]")
    assert seen == server.found("silk", k=100)

    expect(page.locator(".paging span")).to_have_text("Page 2 of 3")
    expect(page.locator(".count")).to_have_text(f"{NOTES + 1} hits")
    page.click("#filter-author summary")
    page.click("#filter-author [value=Bo]")
    page.click("text=Newest")
    expect(page.locator(".hits time").first).to_have_text("21 Mar 2022")
    expect(page.locator("#filter-year small")).to_have_text(["2", "2", "2"])
    expect(page.locator("#filter-author small")).to_have_text(["17", "6"])
    page.click("#filter-author summary")
    page.click("#filter-author >> text=Any")
    expect(titles).to_have_count(10)

    page.fill(".box [name=q]", "silk Netz")  # and no Enter
    page.click("#filter-lang summary")
    if scripts:  # the menu stays open, whether these hits come before it or after
        expect(page).to_have_title(re.compile("^silk Netz"))
    page.click("#filter-lang [value=de]")
    expect(titles).to_have_text(["Spinnen"])
    expect(page.locator(".box [name=q]")).to_have_value("silk Netz")
    expect(page.locator("#filter-lang summary .value")).to_have_text("German" if scripts else "de")
    search(page, "garden")
    page.click("text=search without the filters")
    expect(titles).to_have_count(10)

    search(page, "silk exoskelton")
    page.click(".notice a")
    expect(page.locator(".box [name=q]")).to_have_value("silk exoskeleton")
    expect(page.locator(".trail")).to_have_text("Moulting")
    expect(page.locator("mark").first).to_have_text("exoskeleton")
    titles.first.click()
    expect(page).to_have_url(sites[0].url("/guide#moulting"))
    expect(page.locator("#moulting")).to_be_in_viewport()
    assert "Referer" not in [hit for hit in sites[0].hits if hit.path == "/guide"][-1].headers
    page.close()


def test_stored_text_and_the_score_explained(page, server):
    (hit,) = server.get("/api/search", q="exoskeleton").json["hits"]
    page.goto(f"{server.url}/?q=exoskelton")
    page.click(".actions >> text=Why")
    expect(page.locator(".total td").first).to_have_text(f"{hit['score']:.3f}")
    page.click(".tabs >> text=Stored text")
    expect(page.locator("article mark")).to_be_in_viewport()
    assert page.inner_text("article pre") == "grow()\nshed()"
    expect(page.locator("article tr").last.locator("td")).to_have_text(["Nymph", "12"])
    page.click("text=Back to the hits")
    expect(page.locator(".notice")).to_contain_text("Nothing has exoskelton")


def test_the_keyboard_is_enough(page, server):
    page.goto(server.url)
    expect(page.get_by_role("combobox")).to_be_focused()
    page.keyboard.type("silk exo")
    expect(page.get_by_role("option")).to_have_text(["silk exoskeleton"])
    expect(page.locator(".hits h2").first).to_have_text("Guide")
    assert_accessible(page)
    page.keyboard.press("Escape")
    expect(page.get_by_role("option")).to_have_count(0)
    page.keyboard.press("ArrowDown")
    expect(page.get_by_role("option")).to_have_count(1)
    page.keyboard.press("ArrowDown")
    with page.expect_navigation(url=re.compile(r"q=silk\+exoskeleton")):
        page.keyboard.press("Enter")
    page.keyboard.type("jjjk")
    expect(page.locator(".hits h2 a").nth(1)).to_be_focused()
    page.locator(".filter summary").first.press("Enter")
    page.keyboard.press("Shift+Tab")
    expect(page.locator(".filter[open]")).to_have_count(0)

    page.keyboard.type("/sp")
    expect(page.get_by_role("option")).not_to_have_count(0)
    page.evaluate("() => { window.fetch = () => new Promise(() => {}) }  // no answer ever comes")
    page.keyboard.type("ira")
    page.keyboard.press("ArrowDown")
    expect(page.get_by_role("combobox")).to_have_value("spira")


def test_back_restores_the_first_search_from_the_cache(page, server):
    page.goto(f"{server.url}/?q=exoskeleton")
    page.evaluate("window.cached = true")
    page.fill(".box [name=q]", "spir")
    expect(page.locator(".count")).to_contain_text("hits for spiral")
    search(page, "spiral")
    page.evaluate("history.back()")
    page.wait_for_function("() => window.cached")
    shown = page.evaluate("""[
        document.querySelector(".box input").value,
        document.querySelector("#completions").hidden,
        document.querySelector(".count").textContent,
    ]""")
    assert shown == ["exoskeleton", True, "1 hit"]


def test_the_widget_on_another_origin_by_keyboard_alone(page, server, sites, data):
    page.goto(with_widget(sites[0], server))
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.keyboard.type("venom")
    expect(page.get_by_role("option")).to_contain_text([f"{SCRIPT} hostile"])
    assert page.locator("dialog script, dialog img").count() == 0
    assert_accessible(page)
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Search")).to_be_focused()

    page.keyboard.type("/nymph exosk", delay=20)
    page.keyboard.press("Enter")  # before its hits have come
    expect(page).to_have_url(sites[0].url("/guide#moulting"))
    for _ in range(600):  # the page has left, but its last request is still under way
        logged = [one.query for one in queries(data, k=1000).commonest if "nym" in one.query]
        if logged:
            break
        page.wait_for_timeout(50)
    assert logged == ["nymph exosk"]


def test_the_widget_reads_nothing_from_an_origin_that_is_not_named(browser, server, sites):
    page = browser.new_page()
    page.goto(with_widget(sites[1], server))
    page.keyboard.type("/silk")
    expect(page.get_by_role("status")).to_have_text("The search cannot be reached.")
    page.close()


def test_a_crawled_page_of_script_stays_inert(browser, server):
    page = browser.new_page(bypass_csp=True)  # the escaping must hold by itself

    def check():
        expect(page.locator("main")).to_contain_text("<script>window.ran")
        assert page.locator("main script, main img, [onerror]").count() == 0
        assert page.evaluate("window.ran") is None

    page.goto(server.url)
    search(page, f"venom {SCRIPT}")
    expect(page.locator(".hits h2").first).to_have_text(f"{SCRIPT} hostile")
    check()
    for link, view in ("Stored text", "text"), ("Why this score", "why"), ("Overview", "overview"):
        with page.expect_navigation(url=re.compile(f"/{view}")):
            page.get_by_role("link", name=link).first.click()
        check()
    page.close()


def test_the_overview(page, server, sites):
    page.goto(f"{server.url}/overview")
    expect(page.locator(".figures div").first).to_contain_text(str(NOTES + 4))
    for heading, shown in [
        ("Crawl outcomes", "HTTP 404"),
        ("Recent runs", "published"),
        ("Top pages", "×"),
        ("Broken links", f"{sites[0].server_port}/missing"),
    ]:
        expect(page.locator(f"section:has(h2:has-text('{heading}'))")).to_contain_text(shown)
    assert_accessible(page)


def test_nothing_overflows_a_phone(page, server, sites):
    page.set_viewport_size({"width": 320, "height": 600})
    hit = f"?q=venom&id={sites[0].url('/hostile')}"
    for path in "", "?q=venom", "?q=" + "x" * 200, f"text{hit}", f"why{hit}", "overview", "help":
        page.goto(f"{server.url}/{path}")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path


@pytest.mark.skipif(not NGINX, reason="nginx is not on PATH")
def test_behind_nginx_with_tls_a_prefix_and_a_token(browser):
    odd = Document(b"odd", b"javascript:window.ran=1", b"Odd", text=b"silk")
    arabic = html("/ar", "<p>العنكبوت يغزل خيطا من الحرير</p><pre>spin(1);</pre>", lang="ar")
    orbseek.build(data := store([odd, arabic]))
    with (
        Server(data, "--prefix", "search/", token=TOKEN) as server,
        nginx(Path.cwd(), server.port) as origin,
    ):
        page = browser.new_page(ignore_https_errors=True)
        assert page.request.get(f"{origin}/search/api/status").status == 401
        answers = []
        page.on("response", answers.append)
        page.goto(f"{origin}/search/?token={TOKEN}")
        page.fill(".box [name=q]", "sil")
        page.click(".hits h2 a")  # only web addresses are links, so it leads to the stored text
        expect(page.locator("article")).to_have_text("silk")
        assert page.locator("[href^=javascript]").count() == 0
        page.goto(f"{origin}/search/text?id={arabic.id.decode()}")
        expect(page.locator("article p")).to_have_css("direction", "rtl")
        expect(page.locator("article pre")).to_have_css("direction", "ltr")
        assert {one.status for one in answers} == {200}
        (cookie,) = page.context.cookies()
        assert (cookie["path"], cookie["secure"]) == ("/search", True)
        for path in "/?q=silk", "/overview", "/help":
            text = page.request.get(f"{origin}/search{path}").text()
            assert not re.findall(r'(?:href|src|action)="/(?!search/)', text)
        assert f"{origin}/search/?q=" in page.request.get(f"{origin}/search/opensearch.xml").text()
        assert page.request.get(f"http://127.0.0.1:{server.port}/api/health").status == 404
        page.close()

        credentials = {"username": "anyone", "password": TOKEN}
        page = browser.new_page(java_script_enabled=False, http_credentials=credentials)
        page.goto(f"{server.url}?q=silk")
        expect(page.locator(".hits h2")).to_have_text("Odd")
        page.close()
