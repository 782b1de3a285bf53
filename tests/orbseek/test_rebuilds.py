"""Rebuilds under a reader: killed, starved of disk, raced and repeated."""

import os
import resource
import signal
import subprocess
import sys
import time
from itertools import count

import pytest

import orbseek
from benchmarks.rebuilds import Editions, disk_use, kill_builds, publish_often, reading
from tests.corpus import COMMAND, command, found
from tests.web import Reply, Site, page

pytestmark = pytest.mark.usefixtures("fast_crawls")


@pytest.fixture
def editions(tmp_path):
    return Editions(tmp_path / "orbseek-data", 40)


def test_killed_builds_and_many_publishes_never_trouble_a_reader(editions):
    with reading(editions.data) as answers:
        kill_builds(editions, 1)
        for _ in range(3):
            publish_often(editions, 1)
            while answers[-1] != editions.number:
                time.sleep(0.002)
    assert len(set(answers)) > 2
    assert orbseek.check().ok


def test_a_build_can_die_at_any_rename_or_deletion(editions):
    publish_often(editions, 3)
    deletions = count()

    def die_at(last):
        steps = count()

        def hook(event, arguments):
            matters = event in ("os.rename", "os.rmdir", "os.mkdir")
            if (matters or (event == "os.remove" and next(deletions) % 25 == 0)) and (
                next(steps) == last
            ):
                os.kill(os.getpid(), signal.SIGKILL)

        return hook

    outcomes = set()
    for last in count():
        editions.revise()
        if not (child := os.fork()):
            try:
                sys.addaudithook(die_at(last))
                orbseek.build()
            finally:
                os._exit(0)
        if os.waitpid(child, 0)[1] == 0:
            break
        behind = editions.number - editions.live()
        outcomes.add((behind, orbseek.status().runs[-1].outcome))
        editions.build()
    assert {(1, "killed"), (0, "killed")} <= outcomes
    assert {behind for behind, _ in outcomes} == {0, 1}


@pytest.mark.parametrize("room", [0, 8_000])
def test_a_full_disk_leaves_the_live_index(editions, room):
    editions.revise()
    with reading(editions.data):
        done = subprocess.run(
            [COMMAND, "build"],
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
            capture_output=True,
            text=True,
        )
        assert (done.returncode, "live index is unchanged" in done.stderr) == (2, True), done.stderr
        assert "Traceback" not in done.stderr
        assert editions.live() == 1
        editions.build()


def test_of_two_runs_at_once_the_second_names_the_first(editions):
    with Site({"/": [Reply(delay=60), page("Home", "okapi")]}) as site, reading(editions.data):
        first = subprocess.Popen([COMMAND, "run", site.url()], stderr=subprocess.DEVNULL)
        while "/" not in site.paths:
            time.sleep(0.05)
        second = command("run", site.url())
        assert (second.returncode, f"Process {first.pid} " in second.stderr) == (2, True)
        assert orbseek.status().runs[-1].outcome == "running"

        assert orbseek.backup("copy").stored == 40
        assert orbseek.check("copy").ok
        first.terminate()
        assert first.wait() == 130
        assert orbseek.run(site.url()).outcome == "published"
    assert found(orbseek.open(), "okapi") == [site.url()]
    assert [run.outcome for run in orbseek.status().runs[-2:]] == ["interrupted", "published"]


def test_disk_use_levels_off(tmp_path):
    sizes = disk_use(tmp_path / "data", cycles=7, pages=40)
    assert sizes[-1] < 1.15 * sizes[4]
