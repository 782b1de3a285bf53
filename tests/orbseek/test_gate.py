import json
import random
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import orbseek
from orbcore.store.folder import DataFolder
from orbcore.store.pages import PageStore
from orbseek.api.build import NotPublishedError
from tests.corpus import SITE, command, command_json, found, html, invoke, store, text
from tests.web import Reply, Site, page

pytestmark = pytest.mark.usefixtures("fast_crawls")
DATA = "orbseek-data"
OTHER = "http://other.test"


def prose(n, words=60):
    chance = random.Random(n)
    return " ".join(f"w{chance.randrange(5000)}" for _ in range(words))


def pages(numbers, site=SITE, title="Topic t{}", words=60):
    return [html(f"{site}/{n}", f"<p>zebra {prose(n, words)}", title.format(n)) for n in numbers]


def build(documents, redirects=(), data=DATA, **options):
    """Build from just these documents."""
    folder = DataFolder(store([], data))
    with PageStore(folder, write=True) as stored, stored.transaction(write=True) as txn:
        txn.drop(stored.tables["documents"], delete=False)
        stored.touch(txn)
    store(documents, data, redirects)
    try:
        return orbseek.build(data, **options)
    except NotPublishedError as refusal:
        return refusal.report


def test_a_collapse_is_not_published_unless_forced():
    build(pages(range(100)))
    index = orbseek.open()
    assert build(pages(range(3))).outcome == "refused"
    done = invoke("build", "--json")
    assert (done.returncode, json.loads(done.stdout)["removed"]) == (3, 97)
    assert "from 100 pages to 3" in done.stderr
    assert "--force" in done.stderr
    assert len(found(index, "zebra", 100)) == 100
    assert "from 100 pages to 3" in orbseek.status().runs[-1].detail
    assert command_json("build", "--force")["outcome"] == "published"
    assert len(found(index, "zebra", 100)) == 3


MANY, FIVE = pages(range(100)), pages(range(5))
WORSE = {
    "half the pages": (MANY, MANY[:50], "from 100 pages to 50"),
    "a small host": (MANY + pages(range(10), OTHER), MANY, f"{OTHER} would go from 10 pages to 0"),
    "the text": (MANY, pages(range(100), words=2), "of its text"),
    "one host's text": (
        MANY + pages(range(10), OTHER),
        MANY + pages(range(10), OTHER, words=0),
        f"{OTHER} would lose",
    ),
    "one page everywhere": (
        MANY,
        [html(f"/{n}", f"<p>{prose(0)}", "Back soon") for n in range(100)],
        "by their titles",
    ),
    "one page everywhere, of five": (
        FIVE,
        [html(f"/{n}", f"<p>{prose(0)}", "Back soon") for n in range(5)],
        "by their titles",
    ),
    "the titles": (MANY, pages(range(100), title=""), "by their titles"),
    "four of five": (FIVE, FIVE[:1], "from 5 pages to 1"),
}
HUGE = pages([9], words=20_000)
ORDINARY = {
    "a fifth replaced": (MANY, pages(range(20, 120))),
    "a fifth deleted": (MANY, MANY[:80]),
    "tenfold growth": (pages(range(10)), MANY),
    "three of five deleted": (FIVE, FIVE[:2]),
    "five cut short": (FIVE, pages(range(5), words=20)),
    "one huge page deleted": (FIVE + HUGE, FIVE),
    "one page replaced": (FIVE[:1], pages([7], words=1)),
    "every title reworded": (MANY, pages(range(100), title="Chapter c{}")),
    "shared titles": (pages(range(8), title="Docs"), pages(range(100), title="Docs")),
    "a new shared title": (pages(range(50), title="Docs"), pages(range(50), title="Manual")),
    "no titles": (pages(range(50), title=""), pages(range(50), title="", words=70)),
    "titles like queries": (pages(range(50), title='-t{} "a'), pages(range(51), title='-t{} "a')),
    "a second version": (
        pages(range(30), SITE + "/1.0"),
        pages(range(30), SITE + "/1.0") + pages(range(30), SITE + "/2.0"),
    ),
}


@pytest.mark.parametrize("case", WORSE)
def test_what_is_clearly_worse_is_refused(case):
    before, after, reason = WORSE[case]
    build(before)
    report = build(after)
    assert (report.outcome, report.generation) == ("refused", "000001")
    assert reason in report.summary
    assert orbseek.status().generations == ["000001"]


@pytest.mark.parametrize("case", ORDINARY)
def test_ordinary_change_passes(case):
    before, after = ORDINARY[case]
    build(before)
    report = build(after)
    assert report.outcome == "published", report.summary


@pytest.mark.parametrize(("target", "outcome"), [("{}", "published"), ("0", "refused")])
def test_a_host_may_move_but_not_to_one_page(target, outcome):
    build(MANY[:20])
    with PageStore(DataFolder(DATA), write=True) as stored, stored.transaction(write=True) as txn:
        for n in range(20):
            source = f"{SITE}/{n}".encode()
            stored.change(
                txn, "redirects", source, f"{SITE}/{n}\n{OTHER}/{target}".format(n).encode()
            )
    assert build(pages(range(20), OTHER)).outcome == outcome


def test_a_slow_decline_is_refused_but_not_for_good():
    outcomes = [build(MANY[:size]).outcome for size in (100, 80, 64, 51, 41, 40)]
    assert outcomes == ["published"] * 2 + ["refused"] * 2 + ["published"] * 2


def test_building_the_same_pages_again_does_not_wear_the_gate_down():
    build(MANY)
    build(MANY[:3])
    for _ in range(4):
        with pytest.raises(NotPublishedError):
            orbseek.build()


def test_the_limits_are_the_operators():
    Path("orbseek.toml").write_text("[rebuild]\nmax_page_loss = 1\nmax_text_loss = 1")
    build(MANY)
    assert build(MANY[:3]).outcome == "published"


def test_pinned_queries():
    Path("orbseek.toml").write_text(f'[rebuild.pinned]\n"okapi" = "{SITE.upper()}/animal#top"')
    told = []
    assert build(MANY, progress=told.append).outcome == "published"  # there is nothing better
    assert any("'okapi' does not find" in str(event) for event in told)
    assert build([*MANY, html("/animal", "An okapi")]).outcome == "published"
    assert "'okapi' does not find" in build([*MANY, html("/animal", "A horse", "Horse")]).summary
    orbseek.remove(SITE + "/animal")
    assert orbseek.build().outcome == "published"


editions = st.dictionaries(st.integers(0, 15), st.integers(0, 2), min_size=1)


@settings(max_examples=8)
@given(editions, editions)
def test_changes_are_counted(before, after):
    for edition in before, after:
        report = build([text(str(n), f"zebra {v}") for n, v in edition.items()], force=True)
    assert report.added == len(after.keys() - before.keys())
    assert report.removed == len(before.keys() - after.keys())
    assert report.changed == sum(before[n] != after[n] for n in before.keys() & after.keys())


def test_with_nothing_changed_there_is_no_work(monkeypatch):
    build(FIVE)
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = command("build")
    assert (done.returncode, done.stdout) == (
        0,
        "Nothing has changed. Generation 000001 stays live.\n",
    )
    assert "numba" not in done.stderr
    assert build(FIVE).outcome == "unchanged"  # stored anew, but the same
    Path("orbseek.toml").write_text("[index]\nworkers = 1")
    assert orbseek.build().outcome == "unchanged"


def test_whatever_an_index_depends_on_counts_as_change(monkeypatch):
    linked = [*FIVE, html("/home", "<a href=/old>stripes</a>")]
    build(linked)
    assert build(linked, [("/old", "/1")]).outcome == "published"
    for config in "[index]\nstemmer = 'none'", "[rank]\nboost = 0", "[search]\nburst = 1":
        Path("orbseek.toml").write_text(config)
        assert orbseek.build().outcome == "published"
    monkeypatch.setattr("orbseek.api.build.stemmer_version", lambda name: "another")
    assert orbseek.build().outcome == "published"
    for row in {"_id": "a", "text": "one"}, {"_id": "a", "text": "two"}:
        Path("new.jsonl").write_text(json.dumps(row))
        orbseek.import_documents("new.jsonl")
        assert orbseek.build().outcome == "published"


def test_a_page_store_made_afresh_is_not_taken_for_the_old_one():
    orbseek.build(store([text("a", "zebra")], DATA))
    shutil.rmtree(Path(DATA, "pages"))
    assert orbseek.build(store([text("a", "okapi")], DATA)).changed == 1


def routes(count=30):
    paths = [f"/{'ab'[n % 2]}/{n}" for n in range(count)]
    return {"/": page("Home", "zebra", paths)} | {
        path: page(f"Topic t{n}", f"zebra {prose(n)}") for n, path in enumerate(paths)
    }


def test_the_operators_own_removals_and_narrowed_scope_pass():
    with Site(routes()) as site:
        orbseek.run(site.url())
        narrowed = orbseek.run(site.url(), exclude="/a/")
        assert (narrowed.outcome, narrowed.build.removed) == ("published", 15)
        orbseek.remove(prefixes=site.url("/b"))
        assert orbseek.build().documents == 1


def test_a_mistaken_pattern_costs_one_build():
    with Site(routes(20)) as site:
        orbseek.run(site.url())
    stored = Path(DATA, "pages/data.mdb").read_bytes()
    Path("orbseek.toml").write_text("[crawl]\nexclude = ['p']")
    assert orbseek.build().documents == 1
    assert (orbseek.why(site.url("/a/0")).wanted, orbseek.check().ok) == (False, True)
    Path("orbseek.toml").unlink()
    assert orbseek.build().documents == 21
    assert Path(DATA, "pages/data.mdb").read_bytes() == stored


@pytest.mark.parametrize(("status", "runs"), [(410, 1), (403, 3), (404, 3)])
@pytest.mark.parametrize("hold", ["none", "pin", "rollback"])
def test_what_a_site_withdraws_leaves_search_whatever_the_gate_says(status, runs, hold):
    with Site(routes(10)) as site:
        pins = {"t0": site.url("/a/0"), **({"t9": site.url("/b/9")} if hold == "pin" else {})}
        lines = (f"{query} = '{url}'" for query, url in pins.items())
        Path("orbseek.toml").write_text("\n".join(["[rebuild.pinned]", *lines]))
        orbseek.run(site.url())
        site.routes["/b/9"] = page("Spam", "zebra")
        if hold == "rollback":
            orbseek.run()
            orbseek.rollback()
        site.routes |= dict.fromkeys(list(site.routes)[1:7], Reply(status=status))
        reports = [orbseek.run().build for _ in range(runs)]
        assert reports[-1].outcome == ("published" if hold == "none" else "refused")
        assert len(found(orbseek.open(), "zebra", 50)) == 5


OUTAGES = {
    "down": lambda good: {"*": Reply(hang_up=True)},
    "half down": lambda good: good | {path: Reply(status=500) for path in good if "/a/" in path},
    "half missing": lambda good: {path: good[path] for path in good if "/a/" not in path},
    "maintenance": lambda good: {"*": page("Maintenance", "We will be back soon")},
}


@pytest.mark.parametrize("outage", OUTAGES)
def test_an_outage_leaves_search_as_it_was_and_fails_the_job(outage):
    with Site(routes()) as site:
        orbseek.run(site.url())
        before = [hit.as_json() for hit in orbseek.open().search("zebra", 50)]
        site.routes = OUTAGES[outage](routes())
        assert invoke("run").returncode in (2, 3)
        assert [hit.as_json() for hit in orbseek.open().search("zebra", 50)] == before
        site.routes = routes()
        assert orbseek.run().outcome == "unchanged"


def test_a_failed_seed_does_not_hold_back_the_others():
    with Site(routes(4)) as good, Site(routes(4)) as bad:
        orbseek.run([good.url(), bad.url()])
        good.routes["/a/0"], bad.routes = page("New", "okapi"), {"*": Reply(status=403)}
        done = invoke("run")
        named = [line for line in done.stderr.splitlines() if "403" in line]
        assert (done.returncode, bad.origin in "".join(named)) == (2, True), done.stderr
        assert found(orbseek.open(), "okapi") == [good.url("/a/0")]
        assert orbseek.status().indexed == 10

        orbseek.rollback()
        report = orbseek.run()
        assert (report.outcome, report.build.outcome) == ("failed", "refused")
