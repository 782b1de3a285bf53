"""The operator's choices, applied to pages that are already stored."""

import pytest

from crawler.prune import forget, left_by_choice
from orbcore.errors import SettingsError
from orbcore.store.documents import CONTENT, TEMPLATE
from orbcore.store.pages import PageStore
from orbcore.store.removals import Removals
from tests import corpus
from tests.web import Reply, any_page, page

ALL = {"/", "/a/", "/a/x", "/b"}


@pytest.fixture
def site(serve):
    return serve({"*": any_page(ALL)})


def chosen(data, url):
    document = data.document(url)
    flags = (role & (CONTENT | TEMPLATE) for role in document.roles)
    return dict(zip(document.text.decode().splitlines(), flags, strict=True))


def test_changed_selectors_extract_again_with_no_crawl(real_data, serve):
    html = "<p>menu<div class=doc>text <span class=ad>advert</span></div><p id=end>end"
    site = serve({"/": html + "<a href=b></a>", "/b": "<p>other<p id=end>last"})
    real_data.crawl(site.url(), workers=1)
    site.hits.clear()
    selectors = {
        "content_selectors": (".doc",),
        "template_selectors": (".ad", "#end"),
        "workers": 1,
    }
    assert real_data.prepare(**selectors) == 2
    assert chosen(real_data, site.url()) == {
        "menu": TEMPLATE,
        "text": CONTENT,
        "advert": TEMPLATE,
        "end": TEMPLATE,
    }
    assert chosen(real_data, site.url("/b")) == {"other": 0, "last": TEMPLATE}
    assert (real_data.prepare(**selectors), site.hits) == (0, [])


def test_a_crawl_with_other_selectors_is_squared_up_too(data, serve):
    site = serve({"/": "<p>one"})
    data.crawl(site.url())
    assert data.prepare() == 0
    site.routes["/"] = "<p>two"
    data.crawl(template_selectors=("p",))
    assert (chosen(data, site.url()), data.prepare()) == ({"two": TEMPLATE}, 1)
    assert chosen(data, site.url()) == {"two": 0}
    with pytest.raises(SettingsError, match="CSS selector"):
        data.prepare(content_selectors=("p >> [",))


def test_narrowing_takes_pages_out_but_never_imported_ones(data, site):
    data.crawl(seeds=(site.url(),))
    corpus.store([corpus.text(site.url("/b"), "imported")], data.folder.path)
    assert data.prepare() == data.prepare(seeds=("http://other.test/",)) == 0
    assert data.prepare(exclude=("x$", "b$")) == 1
    assert data.reason(site.url("/a/x")) == "excluded"
    assert data.prepare(seeds=(site.url("/a/"),)) == 1
    assert data.stored(site) == {"/a/", "/b"}
    assert data.read(left_by_choice, map(site.url, ["/", "/a/x", "/b"])) == [True, True, False]
    site.routes["/b"] = Reply(status=404)
    data.crawl(site.url(), expire_after=1)
    assert data.stored(site) == ALL
    assert data.read(left_by_choice, [site.url()]) == [False]


def test_a_missing_config_narrows_nothing_and_a_flag_does(data, site):
    data.crawl(site.url("/a/"), scope="host")
    assert (data.prepare(), data.crawl().stored) == (0, 4)
    data.crawl(site.url("/a/"), flags={"scope": "folder"})
    assert (data.prepare(), data.stored(site)) == (2, {"/a/", "/a/x"})


def test_forgotten_and_banned_urls_are_never_fetched(data, serve):
    site = serve({"/": page("Home", links=["a/1", "a/2", "a/3", "b"]), "*": any_page()})
    data.crawl(site.url(), flags={"max_pages": 2})
    bans = Removals(prefixes=(site.url("/a"),))
    bans.write(data.folder)
    with PageStore(data.folder, write=True) as pages:
        assert forget(pages, bans.covers, True) == forget(pages, bans.covers, False) == (1, 0)
    site.hits.clear()
    data.crawl(site.url())
    assert data.crawl().skipped == {"removed by the operator": 3}
    assert (data.stored(site), set(site.pages_asked)) == ({"/", "/b"}, {"/", "/b"})
