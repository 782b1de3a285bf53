from itertools import pairwise

import pytest

from orbcore.versions import recency, without_version
from tests.corpus import found, html, index_of

LEAST_WANTED_FIRST = """
    dev v1beta1 1.0-SNAPSHOT 2.0-rc1 2.0.0a1 2.0.0-beta.2 2.0.0-beta.10 2.0.0-M1 v2.0.0-rc1
    2.0.0.RC2 2.0.1.dev0 0.9 1.x 1.9 V1.10 1.10.1.Final v2 2.0.0 5.3.0.RELEASE 15 stable
""".split()  # noqa: SIM905


def url(folder):
    return f"https://site.test/docs/{folder}/page.html".encode()


def test_versions_share_a_place_and_a_release_beats_any_preview():
    urls = list(map(url, LEAST_WANTED_FIRST))
    assert set(map(without_version, urls)) == {url("*")}
    assert [pair for pair in pairwise(urls) if recency(pair[0]) >= recency(pair[1])] == []


@pytest.mark.parametrize(
    "folder",
    ["1.2-basics", "3.1-beta-blockers", "2.5m", "4.1a", "802.11b", "2020-01", "v8-api"],
)
def test_other_numbered_folders_are_no_versions(folder):
    assert without_version(url(folder)) == url(folder)


def test_a_release_candidate_makes_one_hit_with_its_release():
    def words(first):
        return " ".join(f"word{n}" for n in range(first, first + 100))

    old = html("/v1.9.0/x", f"zebra {words(0)}", "Stable")
    new = html("/v2.0.0-rc1/x", f"zebra zebra okapi {words(20)}", "Candidate")
    index = index_of([old, new])
    assert (found(index, "zebra"), found(index, "okapi")) == (["/v1.9.0/x"], ["/v2.0.0-rc1/x"])
