"""What was removed or rolled back stays out, and costs nothing else."""

import itertools
import json
import shlex
from pathlib import Path

import pytest
import trustme

import orbseek
from orbcore.errors import SettingsError
from orbcore.store.folder import DataFolder
from orbcore.store.removals import Removals
from tests.corpus import SITE, found, html, invoke, store
from tests.web import Reply, any_page, page, redirect

pytestmark = pytest.mark.usefixtures("fast_crawls")
PAY = page("Pay", "salaries", ["/team"])


def paths(site, query="page OR salaries OR home", data=None):
    return {id.removeprefix(site.origin) for id in found(orbseek.open(data), query, 99)}


@pytest.fixture
def site(serve):
    routes = {"/": page("Home", links=["/a", "/hr/pay", "/old"]), "/hr/pay": PAY}
    return serve(routes | {"/old": redirect("/hr/pay"), "/a": any_page(), "/team": any_page()})


@pytest.mark.parametrize(
    ("ban", "covered", "spared"),
    [
        ("/a b", ["https://www.site.test/a%20b/", "http://site.test/%61%20b"], ["/a b/c", "/A b"]),
        ("/hr/*", ["https://site.test/hr", "http://www.site.test/hr/x?y"], ["/hrm", ":81/hr/x"]),
        ("/*", ["https://site.test/", "http://site.test/?x"], [".example/", ":81/"]),
    ],
)
def test_a_ban_covers_every_spelling(ban, covered, spared):
    name = SITE + ban.removesuffix("*")
    bans = Removals(prefixes=(name,)) if "*" in ban else Removals(frozenset([name]))
    assert all(map(bans.covers, covered))
    assert not any(bans.covers(SITE + path) for path in spared)


@pytest.mark.parametrize("named", ["/hr/pay", "/old", "/hr/pay?print=1", "/hr/pay/"])
def test_a_ban_covers_redirects_and_duplicates_and_costs_no_other_page(site, named):
    site.routes |= {"/a": page("Page", links=["/hr/pay?print=1"]), "/hr/pay?print=1": PAY}
    orbseek.run(site.url())
    assert orbseek.remove(site.url(named)).removed == 1
    site.routes["/hr/pay"] = site.routes["/hr/pay?print=1"] = PAY + "revised"
    Path("orbseek.toml").write_text("[crawl]\nexpire_after = 1")
    for _ in range(2):
        assert paths(site) == {"/", "/a", "/team"}
        assert orbseek.run().outcome in ("published", "unchanged")
    orbseek.remove(site.url(named), lift=True)
    orbseek.run()
    assert paths(site, "salaries") == {"/hr/pay"}


def test_a_banned_page_is_known_at_a_new_url(site):
    orbseek.run(site.url())
    orbseek.remove(prefixes=site.url("/hr"))
    site.routes |= {"/a": page("Page", links=["/people"]), "/people": PAY}
    orbseek.run()
    assert paths(site) == {"/", "/a", "/team"}


def test_a_ban_follows_a_site_to_https_on_another_port(site, serve, monkeypatch):
    orbseek.run(site.url())
    orbseek.remove(prefixes=site.url("/hr"))
    authority = trustme.CA()
    secure = serve(site.routes | {"/hr/pay": PAY + "revised"}, authority)
    site.routes = {"*": lambda hit: redirect(secure.url(hit.path))}
    with authority.cert_pem.tempfile() as path:
        monkeypatch.setenv("SSL_CERT_FILE", path)
        orbseek.run()
    assert paths(secure) >= {"/", "/a"}
    assert (paths(secure, "salaries"), "/hr/pay" in secure.paths) == (set(), False)


def test_a_rollback_does_not_show_a_banned_page_at_its_former_url(site):
    orbseek.run(site.url())
    site.routes |= {"/hr/pay": redirect("/people"), "/people": PAY}
    orbseek.run()
    orbseek.remove(site.url("/people"))
    orbseek.rollback()
    assert paths(site, "salaries") == set()
    with pytest.raises(SettingsError, match="is banned with"):
        orbseek.remove(site.url("/hr/pay"), lift=True)


def test_a_banned_seed_still_leads_to_the_other_pages(site):
    orbseek.run(site.url())
    assert orbseek.remove(site.url()).seeds == 0
    site.routes |= {"/": page("Home", links=["/new"]), "/new": any_page()}
    assert orbseek.run().outcome == "published"
    assert paths(site) == {"/a", "/hr/pay", "/team", "/new"}
    assert orbseek.remove(prefixes=site.url()).seeds == 1


def test_banned_urls_that_are_queued_are_never_fetched(serve):
    site = serve({"/": page("Home", links=["a/1", "a/2", "a/3", "b"]), "*": any_page()})
    orbseek.crawl(site.url(), max_pages=2)
    assert orbseek.remove(prefixes=site.url("/a")).removed == 1
    site.hits.clear()
    orbseek.crawl(site.url())
    assert orbseek.crawl().skipped == {"removed by the operator": 3}
    assert set(site.pages_asked) == {"/", "/b"}


def test_an_imported_document_is_removed_by_its_url():
    rows = [{"_id": n, "text": "zebra", "url": f"{SITE}/{n}"} for n in "ab"]
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    orbseek.import_documents("rows.jsonl")
    orbseek.build()
    orbseek.remove(f"{SITE}/a")
    orbseek.import_documents("rows.jsonl")
    assert orbseek.build().documents == 1


@pytest.mark.parametrize("cut_short", [False, True])
def test_no_backup_or_export_holds_removed_text(site, cut_short):
    orbseek.run(site.url())
    site.routes["/a"] = page("Spam")
    orbseek.run()
    orbseek.rollback()
    if cut_short:
        Removals(frozenset([site.url("/hr/pay")])).write(DataFolder("orbseek-data"))
    else:
        orbseek.remove(site.url("/hr/pay"))
    orbseek.backup("copy")
    orbseek.export("export.jsonl")
    files = [Path("export.jsonl"), *filter(Path.is_file, Path("copy").rglob("*"))]
    assert [path for path in files if b"salar" in path.read_bytes()] == []
    assert orbseek.run(data="copy").outcome == "refused"  # what was rolled back is still known
    Path("copy/removals.json").unlink()
    assert paths(site, data="copy") == {"/", "/a", "/team"}
    assert orbseek.check("copy").ok


NOISE = {
    "none": lambda n: "",
    "a time": lambda n: f"Made on Tue, {n % 28 + 1} Jan 2030 at 03:{n % 60:02}:00",
    "a token": lambda n: f"Request q{n * 7919:x}z took {n} ms",
}
DAMAGE = {
    "added": lambda text: text + " cheap pills",
    "cut": lambda text: text[:25],
    "replaced": lambda text: "hacked by someone",
}


@pytest.mark.parametrize(("noise", "damage"), list(itertools.product(NOISE, DAMAGE)))
def test_what_was_rolled_back_stays_out_whatever_else_changes_nightly(noise, damage):
    stamps = itertools.count()

    def night(damaged):
        texts = [
            f"Topic t{n} has words w{n} x{n} y{n} and z{n} in its first line" for n in range(20)
        ]
        texts[:damaged] = map(DAMAGE[damage], texts[:damaged])
        stamped = (f"<p>{text}<footer>{NOISE[noise](next(stamps))}" for text in texts)
        store([html(f"/{n}", body) for n, body in enumerate(stamped)], "orbseek-data")
        try:
            return orbseek.build().outcome
        except orbseek.OrbseekError as error:
            return str(error)

    assert [night(0), night(3)] == ["published"] * 2
    orbseek.rollback()
    assert all("was rolled back" in night(3) for _ in range(4))
    assert night(0) in ("published", "unchanged")


def test_commands_that_are_offered_do_what_they_say(serve):
    links = ["/hr/pay", "/drafts/1", *(f"/p{n}" for n in range(8))]
    site = serve({"*": any_page(links)})
    Path("my site.toml").write_text(
        f"data = 'd'\n[crawl]\nseeds = ['{site.url()}']\nexclude = ['/hr/']"
    )

    def paste(said, label):
        (line,) = [line for line in said.splitlines() if label in line][-1:]
        return invoke(*shlex.split(line.partition(f"{label}: orbseek ")[2]))

    first = invoke("run", "--config", "my site.toml", "--max-pages", 2, "--exclude", "/drafts/")
    assert paste(first.stderr, "To go on").returncode == 0
    assert paths(site, data="d") == {"/", *links[2:]}
    site.routes = {"*": Reply(status=403)}
    failed = invoke("run", "--config", "my site.toml")
    assert "9 pages and 1 seed" in paste(failed.stderr, "If they should go").stdout
