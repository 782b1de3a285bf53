"""The fragment that a pushed section is given."""

import pytest

from orbcore.store.sections import sections_of as table_of
from orbseek.opensearch.sections import sections_of
from tests.corpus import html
from tests.crawler.test_files import document_of
from tests.files import pdf


def fragments(document):
    sections = sections_of(document, table_of(document))
    return {section.heading: section.fragment for section in sections if section.heading}


@pytest.mark.parametrize(
    ("markup", "fragment"),
    [
        (
            "<div id=content><h2><span id=Fake_Packages>Fake packages</span></h2>",
            "Fake_Packages",
        ),
        ("<span id=index-3></span><h2 id=fake-packages>Fake packages</h2>", "fake-packages"),
        ("<h2 id='50% off'>Fake packages</h2>", "50%25%20off"),
        ("<h1 id=top>Fake packages</h1>", ""),
    ],
)
def test_a_heading_gets_its_own_fragment_ready_for_a_url(markup, fragment):
    assert fragments(html("/", f"{markup}<p>Text")) == {"Fake packages": fragment}


def test_a_route_is_not_given_a_second_fragment():
    page = html("/", "<h2 id=a>Leave</h2><p>Text")._replace(url=b"http://site.test/#/leave")
    assert fragments(page) == {"Leave": ""}


def test_a_pdfs_section_leads_to_the_page_that_it_starts_on():
    prose = [f"Some plain words that fill line {number} of the page." for number in range(20)]
    pages = (
        [(24, "Manual"), *prose[:5]],
        [(18, "Tools"), *prose[5:10]],
        [*prose[10:15], (14, "Spanners and wrenches"), *prose[15:]],
    )
    found = fragments(document_of("manual.pdf", pdf(*pages)))
    assert (found["Tools"], found["Spanners and wrenches"]) == ("page=2", "page=3")
