"""Scope, patterns and seeds filter what is indexed. They delete nothing."""

import pytest

from orbcore.errors import SettingsError
from orbcore.store.documents import CONTENT, TEMPLATE
from tests import corpus
from tests.web import Reply, any_page

ALL = {"/", "/a/", "/a/x", "/b"}


@pytest.fixture
def site(serve):
    return serve({"*": any_page(ALL), "/typo/": Reply(status=404)})


def roles(document):
    flags = (role & (CONTENT | TEMPLATE) for role in document.roles)
    return dict(zip(document.text.decode().splitlines(), flags, strict=True))


def test_changed_selectors_extract_again_with_no_crawl(real_data, serve):
    html = "<p>menu<div class=doc>text <span class=ad>advert</span></div><p id=end>end"
    site = serve({"/": html + "<a href=b></a>", "/b": "<p>other<p id=end>last"})
    real_data.crawl(site.url(), workers=1)
    site.hits.clear()
    revision = real_data.revision()
    selected = real_data.selected(
        content_selectors=(".doc",), template_selectors=(".ad", "#end"), workers=1
    )
    assert list(map(roles, selected.values())) == [
        {"menu": TEMPLATE, "text": CONTENT, "advert": TEMPLATE, "end": TEMPLATE},
        {"other": 0, "last": TEMPLATE},
    ]
    assert (real_data.revision(), site.hits) == (revision, [])


def test_a_crawl_stores_pages_as_its_selectors_read_them(data, serve):
    site = serve({"/": "<p>one"})
    data.crawl(site.url())
    data.crawl(template_selectors=("p",))
    assert roles(data.document(site.url())) == {"one": TEMPLATE}
    assert roles(data.selected()[site.url()]) == {"one": 0}
    with pytest.raises(SettingsError, match="CSS selector"):
        data.selected(content_selectors=("p >> [",))


def test_narrowing_filters_crawled_pages_but_never_imported_ones(data, site):
    data.crawl(seeds=(site.url(),))
    corpus.store([corpus.text(site.url("/b"), "imported")], data.folder.path)
    assert data.indexed(site) == data.indexed(site, seeds=("http://other.test/",)) == ALL
    assert data.indexed(site, exclude=("x$", "b$")) == ALL - {"/a/x"}
    assert data.indexed(site, seeds=(site.url("/a/"),)) == ALL - {"/"}
    assert data.indexed(site) == data.stored(site) == ALL


@pytest.mark.parametrize("mistake", ["exclude", "include", "seeds"])
def test_what_a_mistake_leaves_out_comes_back_until_it_expires(data, site, mistake):
    right = {"seeds": (site.url(),)}
    wrong = right | {
        mistake: {"exclude": ("b$",), "include": ("/a",), "seeds": (site.url("/a/"),)}[mistake]
    }
    data.crawl(**right)
    for _ in range(2):
        data.crawl(**wrong)
        assert "/b" not in data.indexed(site, **wrong)
        assert data.indexed(site, **right) == ALL
    data.crawl(**wrong)
    assert data.stored(site) == data.indexed(site, **wrong)
    assert [seed.url for seed in data.status().seeds] == list(wrong["seeds"])


def test_a_seed_that_fails_replaces_no_other(data, site):
    data.crawl(seeds=(site.url(),))
    for seeds in [(site.url("/typo/"), site.url("/a/"))] * 3:
        assert data.indexed(site, seeds=seeds) == ALL
        data.crawl(seeds=seeds, expire_after=1)
    assert data.stored(site) == ALL


@pytest.mark.parametrize(
    "flags",
    [
        {"include": ("/a/",)},
        {"exclude": ("/a/",)},
        {"scope": "folder"},
        {"max_pages": 1},
        {"max_depth": 0},
        {"max_pages_per_host": 1},
    ],
    ids=str,
)
def test_a_flag_for_one_run_limits_that_run_alone(data, site, flags):
    seeds = (site.url("/a/"),)
    data.crawl(seeds=seeds, scope="host")
    for _ in range(2):
        site.hits.clear()
        data.crawl(seeds=seeds, flags=flags, expire_after=1)
        assert set(site.pages_asked) < ALL
        assert data.indexed(site, seeds=seeds) == ALL
    assert data.crawl(seeds=seeds).stored == len(ALL)


def test_a_missing_config_narrows_nothing_and_a_seeds_own_flag_does(data, site):
    data.crawl(site.url("/a/"), scope="host")
    assert (data.indexed(site), data.crawl().stored) == (ALL, 4)
    data.crawl(site.url("/a/"), flags={"scope": "folder"})
    assert (data.indexed(site), data.stored(site)) == ({"/a/", "/a/x"}, ALL)
