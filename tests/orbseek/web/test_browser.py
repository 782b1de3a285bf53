import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import orbseek
from orbcore.store.documents import Document
from tests.corpus import store
from tests.orbseek.web.serving import NOTES, SCRIPT, TOKEN, Server

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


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


def search(page, query):
    page.fill(".box input", query)
    with page.expect_navigation():
        page.press(".box input", "Enter")


@pytest.mark.parametrize("scripts", [True, False])
def test_search_page_filter_and_follow_a_section_link(browser, server, sites, scripts):
    page = browser.new_page(java_script_enabled=scripts)
    titles = page.locator(".hits h2 a")
    page.goto(server.url)
    search(page, "silk")
    seen = []
    for number, count in enumerate([10, 10, NOTES + 1 - 20], 1):
        expect(page.locator(".paging span")).to_have_text(f"Page {number}")
        expect(titles).to_have_count(count)
        seen += [title.get_attribute("href") for title in titles.all()]
        page.click("a[rel=next]" if count == 10 else "a[rel=prev]")
    assert seen == server.found("silk", k=100)

    expect(page.locator(".paging span")).to_have_text("Page 2")
    page.click("#lang summary")
    page.click("#lang [value=de]")
    expect(titles).to_have_text(["Spinnen"])
    expect(page.locator("#lang summary")).to_have_text("German" if scripts else "de")
    page.click("#site summary")
    page.click(f"#site [value='127.0.0.1:{sites[0].server_port}']")
    page.click("text=search without the filters")
    expect(titles).to_have_count(10)

    search(page, "silk exoskelton")
    page.click(".notice a")
    expect(page.locator(".box input")).to_have_value("silk exoskeleton")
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
    assert page.inner_text("article pre") == "grow()\nshed()"
    page.click("text=Back to the hits")
    expect(page.locator(".hits > li")).to_have_count(1)


def test_the_keyboard_is_enough(page, server):
    page.goto(server.url)
    expect(page.get_by_role("combobox")).to_be_focused()
    page.keyboard.type("silk exo")
    expect(page.get_by_role("option")).to_have_text(["silk exoskeleton"])
    page.keyboard.press("ArrowDown")
    with page.expect_navigation(url=re.compile(r"q=silk\+exoskeleton")):
        page.keyboard.press("Enter")
    page.keyboard.type("jjjk")
    expect(page.locator(".hits h2 a").nth(1)).to_be_focused()
    page.keyboard.type("/moth")
    expect(page.get_by_role("combobox")).to_have_value("moth")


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


def test_nothing_overflows_a_phone(page, server, sites):
    page.set_viewport_size({"width": 320, "height": 600})
    hit = f"?q=venom&id={sites[0].url('/hostile')}"
    for path in "", "?q=venom", "?q=" + "x" * 200, f"text{hit}", f"why{hit}", "overview", "help":
        page.goto(f"{server.url}/{path}")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path


def test_a_token_works_without_scripts_and_only_web_addresses_are_links(browser):
    data = store([Document(b"odd", b"javascript:window.ran=1", b"Odd", text=b"silk")])
    orbseek.build(data)
    with Server(data, token=TOKEN) as server:
        credentials = {"username": "anyone", "password": TOKEN}
        page = browser.new_page(java_script_enabled=False, http_credentials=credentials)
        page.goto(server.url)
        search(page, "silk")
        page.click(".hits h2 a")
        expect(page.locator("article")).to_have_text("silk")
        assert page.locator("[href^=javascript]").count() == 0
        page.close()
