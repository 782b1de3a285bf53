"""`run --changed` beside full runs."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue

import pytest

import orbseek
from orbcore.store import history
from orbcore.store.folder import DataFolder
from orbseek.ops.gate import GateState
from tests.corpus import command
from tests.web import Reply, page

pytestmark = pytest.mark.usefixtures("fast_crawls")
PAGES = [f"/{n}" for n in range(10)]


def publish(site, day, paths):
    site.routes.update({path: page(f"Page {path}", f"zebra {path} of day{day}") for path in paths})
    site.days.update(dict.fromkeys(paths, day))
    entries = (
        f"<url><loc>{site.url(path)}</loc><lastmod>2025-01-{day:02}</lastmod></url>"
        for path, day in site.days.items()
    )
    site.routes["/sitemap.xml"] = Reply(f"<urlset>{''.join(entries)}</urlset>", type="text/xml")


@pytest.fixture
def site(serve):
    site = serve({"/": page("Home", "Welcome", PAGES)})
    site.days = {}
    publish(site, 1, PAGES)
    orbseek.run(site.url())
    return site


def test_refreshes_crowd_out_nothing_of_the_full_runs(site):
    good, site.routes = site.routes, {"*": Reply(status=403)}
    assert orbseek.run().outcome == "failed"
    site.routes = good
    for day in range(2, 6):
        publish(site, day, ["/0"])
        assert orbseek.run(changed=True).outcome == "published"
    status = orbseek.status()
    assert status.generations == ["000001", "000005"]
    assert [run.command for run in status.runs] == ["run", "run", *["run --changed"] * 2]
    assert any("fail" in warning for warning in status.warnings)


def test_a_loss_does_not_last_by_being_met_in_refreshes(site):
    Path("orbseek.toml").write_text("[rebuild]\nmax_page_loss = 0")
    for path in PAGES[1:4]:
        del site.routes[path]
    assert orbseek.run().build.outcome == "refused"
    for day in range(2, 5):
        publish(site, day, ["/0"])
        assert orbseek.run(changed=True).build.outcome == "refused"


def test_refreshes_losses_add_up_as_one_recent_build():
    state = GateState().published({"*": (5, 50)})
    for _ in range(20):
        state = state.published({"*": (1, 10), "a": (1, 1)}, with_last=True)
    assert state.losses == ({"*": (25, 250), "a": (20, 20)},)


def test_a_refresh_gives_way_to_any_writer_and_the_others_wait_for_it(site):
    folder, events = DataFolder("orbseek-data"), SimpleQueue()
    with ThreadPoolExecutor(1) as thread:
        with folder.writing():
            done = command("run", "--changed")
            assert (done.returncode, done.stderr.startswith("Skipped. Process")) == (0, True)
        with history.recording(folder, "run --changed"):
            nightly = thread.submit(orbseek.run, progress=events.put)
            assert "Waiting for it to finish" in events.get(timeout=60)
        assert nightly.result().outcome == "unchanged"
