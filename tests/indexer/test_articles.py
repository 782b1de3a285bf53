"""What a build makes of pages that have no template, or no title of their own."""

import gzip
import json
from statistics import mean

import numpy as np
import pytest

from benchmarks.main_text import main_texts, overlap
from indexer.corpus.articles import flag_asides
from indexer.corpus.blocks import blocks_of
from indexer.shard import shard_of
from orbcore.store.pages import squeeze
from tests.corpus import SHARED, found, html, index_of


def prose(word, sentences=6):
    return f"<p>{f'The {word} is what this long sentence has to tell about. ' * sentences}</p>"


MENU = (
    "<div>" + "".join(f"<p><a href=/{n}>Another part of the site</a>" for n in range(9)) + "</div>"
)
DATED = "<meta name=date content=2025-01-02>"
STORY = f"<div><h1>Floods</h1><div>{prose('river') * 3}<p class=shareBar>Tell a friend</div></div>"
ALONE = {
    "news": f"{DATED}{MENU}<div class=with-sidebar>{STORY}<div id=comments>{prose('heron')}</div>"
    f"<div class=sidebar><p>Our walrus has more to say about this than anyone</div></div>",
    "river": f"<h1>Animals</h1>{prose('walrus')}",
    "shop": f"{MENU}<div><h1>Kettle</h1><p>19 euros</div><div>{prose('spout', 12)}</div>"
    "<table><td>Volume<td>2 litres</table><div class=cookie-bar>We use biscuits</div>",
    "forum": f"{MENU}<h1>Help</h1><p>Why?"
    + "".join(f"<div class=comment>{prose(f'reply{n}')}</div>" for n in range(4)),
    "list": f"{DATED}<main><h1>Recipes</h1>{MENU * 5}</main><div>{prose('licence', 9)}</div>",
    "manual": f"{DATED}{MENU}<div><h1>Tool</h1>{prose('tool') * 3}<aside>{prose('note')}</aside>"
    f"<section id=options-related-to-ads><h2>Ads</h2>{prose('flag')}<pre>-x</pre></section></div>",
}
NAMES = "Permits", "Licences", "Libraries", "Schools"


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    pages = [html(f"http://{name}.test/", body, name) for name, body in ALONE.items()]
    for name in NAMES:
        body = f"<meta name=description content='Your council'><h1>Town</h1><h2>{name}</h2>"
        pages.append(html(f"http://town.test/{name}", body + prose(name), "Town"))
        pages.append(html(f"http://docs.test/{name}", f"<h1>Guide {name}</h1>", f"{name} - Docs"))
        url = f"http://wiki.test/{name}"
        ending = f'<p>Taken from "<a href={url}?v=1>{url}?v=1</a>"<p><a href=/c>Shelf{name}</a>'
        head = f"<meta name=description content='All that there is to know about our {name}'>"
        body = f"<h1>{name}</h1><p>Each of us has a say in the {name}."
        body += f"<h2>{name} fees</h2><p>No {name}."
        pages.append(html(url, f"{head}<main>{body}{ending}</main>", f"{name} zz{name}"))
        news = f"{name} shut at noon on the last day of the year"
        footer = f"<footer>This was written by one of us who work at the {name}.</footer>"
        pages.append(html(f"http://wiki.test/post/{name}", f"<article>{news}{footer}</article>"))
    slides = (f"<div id='page={n}'>{prose(f'topic{n}')}</div>" for n in range(1, 4))
    pages.append(html("http://files.test/deck", "".join(slides)))
    for n in range(3):
        body = f"<h1>News</h1><h2>Week {n}</h2>"
        pages.append(html(f"http://docs.test/news{n}", body, "News"))
        pages.append(html(f"http://docs.test/{n}/mod", f"<h1>Guide {n} to mod_x</h1>", "mod_x"))
        pages.append(html(f"http://docs.test/form{n}", f"<h1>Form {n}</h1>", "Untitled Document"))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("articles"))
        with index_of(pages) as index:
            yield index


def test_what_surrounds_an_article_is_found_last_and_never_quoted(index):
    text = index.text("http://news.test/")
    assert text.count("river") == 18
    assert not any(word in text for word in ("Another", "friend", "heron", "walrus"))
    assert found(index, "heron") == ["http://news.test/"]
    assert found(index, "walrus") == ["http://river.test/", "http://news.test/"]
    assert "The river is" in index.search("heron")[0].snippet


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("shop", ["19 euros", "spout", "2 litres"]),
        ("forum", ["Why?", "reply0", "reply3"]),
        ("list", ["Another part"]),
        ("manual", ["tool", "note", "Ads", "flag", "-x"]),
    ],
)
def test_other_kinds_of_page_keep_their_content(index, name, kept):
    text = index.text(f"http://{name}.test/")
    assert [words for words in kept if words not in text] == []
    assert "biscuits" not in text


def test_a_page_is_judged_alike_whatever_its_neighbours():
    def roles(bodies):
        shard = shard_of([squeeze(html("/", body).pack()) for body in bodies])
        blocks = blocks_of(shard, np.arange(shard.pages))
        return flag_asides(shard, blocks, np.ones(shard.pages, bool)).roles.tolist()

    teaser = "<div><p><a href=/x>The long title of some other page here</a><p>About it</div>"
    bodies = [*ALONE.values(), "", DATED + STORY + teaser * 2, teaser * 2 + DATED + STORY]
    for order in bodies, bodies[::-1]:
        assert roles(order) == [role for body in order for role in roles([body])]


def test_a_shared_title_gives_way_to_the_pages_own_heading(index):
    assert sorted(hit.title for hit in index.search("sentence site:town.test")) == sorted(NAMES)
    assert found(index, "title:schools site:town.test") == ["http://town.test/Schools"]
    titles = {hit.title for hit in index.search("guide week form site:docs.test", 20)}
    assert titles >= {"Schools - Docs", "News", "mod_x", "Form 0", "Form 2"}
    assert not titles & {"Untitled Document", "Week 0"}


def test_a_description_that_every_page_has_is_template(index):
    assert found(index, '"council"') == []


@pytest.mark.parametrize(
    ("query", "snippet"),
    [
        ("shelfschools", "Each of us has a say in the Schools. … ShelfSchools"),
        ("zzschools", "All that there is to know about our Schools"),
        ("know", "All that there is to know about our Schools"),
    ],
)
def test_a_snippet_is_the_pages_own_prose(index, query, snippet):
    [hit] = index.search(f"{query} site:wiki.test/Schools")
    assert (hit.url, hit.snippet) == ("http://wiki.test/Schools", snippet)


def test_a_snippet_stops_before_the_labels_that_end_a_page(index):
    assert index.search("schools fees site:wiki.test")[0].snippet == "Schools fees No Schools."
    assert index.search("schools shut site:wiki.test")[0].snippet.endswith("of the year")


def test_a_hit_links_to_the_page_of_its_passage(index):
    urls = [index.search(f"topic{n}")[0].url for n in range(1, 4)]
    assert urls == [f"http://files.test/deck{end}" for end in ("", "#page=2", "#page=3")]


@pytest.mark.skipif(not (SHARED / "main-text").is_dir(), reason="needs the labelled pages")
def test_labelled_articles():
    folder = SHARED / "main-text"
    rows = list(map(json.loads, (folder / "truth.jsonl").read_text().splitlines()))
    pages = {row["url"]: gzip.decompress((folder / row["file"]).read_bytes()) for row in rows}
    scores = map(overlap, main_texts(pages), (row["text"] for row in rows), strict=True)
    precision, recall = map(mean, zip(*scores, strict=True))
    assert precision >= 0.9 and recall >= 0.97
