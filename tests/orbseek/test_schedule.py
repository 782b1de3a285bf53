import json
import os
import shlex
import shutil
import signal
import subprocess
import time
from datetime import datetime
from itertools import islice
from pathlib import Path

import psutil
import pytest
from cronsim import CronSim

import orbseek
from orbcore.errors import SettingsError
from orbseek.config import load
from orbseek.ops.schedule import jobs, times, units
from orbseek.terminal.termination import Termination
from tests.corpus import COMMAND, ROOT, command, found, invoke
from tests.web import Reply, Site, page


def configure(site, more=""):
    Path("orbseek.toml").write_text(f"[crawl]\nseeds = ['{site.url()}']\n[rebuild]\n{more}")


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_schedule_outlives_failures_and_crashes_and_stops_on_sigterm():
    stall = Reply(delay=60)
    with Site({"/": [Reply(status=403), stall, page("Home", "zebra"), stall]}) as site:
        configure(site, """on_failure = '(echo $ORBSEEK_STATUS; cat) >> told; exit 7'""")
        schedule = subprocess.Popen([COMMAND, "schedule", "0.1s", "--json"], stdout=subprocess.PIPE)
        events = []

        def until(event):
            while not events or events[-1]["event"] != event:
                events.append(json.loads(schedule.stdout.readline()))

        def stalled_run(requests):
            while site.paths.count("/") < requests:
                time.sleep(0.02)
            (run,) = psutil.Process(schedule.pid).children()  # so runs do not overlap
            return [run, *run.children(recursive=True)]

        try:
            crashed = stalled_run(2)
            crashed[0].kill()
            until("succeeded")
            stopped = stalled_run(4)
        finally:
            schedule.send_signal(signal.SIGTERM)
        until("stopped")
        assert schedule.wait() == 0
    deadline = time.monotonic() + 30
    while any(map(is_alive, crashed + stopped)):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    assert [event["event"] for event in events if event["event"] not in ("output", "waiting")] == [
        *["started", "failed", "hook failed"] * 2,
        *["started", "succeeded", "started", "stopped"],
    ]
    status, first, _, second = Path("told").read_text().splitlines()
    assert (status, "403" in first, second) == ("2", True, "The run was killed by signal 9.")
    outcomes = [run.outcome for run in orbseek.status().runs]
    assert outcomes == ["failed", "killed", "published", "interrupted"]
    assert found(orbseek.open(), "zebra") == [site.url()]


def test_a_sigterm_that_comes_twice_counts_once():
    before = signal.getsignal(signal.SIGTERM)
    try:
        with pytest.raises(KeyboardInterrupt), Termination():
            signal.raise_signal(signal.SIGTERM)
        assert signal.getsignal(signal.SIGTERM) != before
        signal.raise_signal(signal.SIGTERM)
    finally:
        signal.signal(signal.SIGTERM, before)


def test_a_run_that_hangs_is_stopped():
    with Site({"/": Reply(delay=60)}) as site:
        configure(site)
        done = command("schedule", "--once", "--time-limit", "1s")
    assert (done.returncode, "stopped at its limit of 1s" in done.stdout) == (2, True)


def test_the_crontab_line_runs_from_anywhere(tmp_path):
    data = tmp_path / "it's 100% $HOME"
    with Site({"/": page("Home", "zebra")}) as site:
        configure(site, "schedule = '@daily'")
        line = invoke("schedule", "--print", "crontab", "--data", data.name).stdout
        assert (line[:10], data.exists()) == ("0 0 * * * ", False)
        assert "%" not in line.replace(r"\%", "")
        script = line[10:].replace(r"\%", "%")  # as cron does
        subprocess.run(["/bin/sh", "-c", script], cwd="/", env={}, check=True)
    assert orbseek.status(data).indexed == 1


needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")


@needs_systemd
@pytest.mark.parametrize("when", ["30 3 * * *", "6h"])
def test_systemd_accepts_the_units(when, tmp_path):
    printed = units.systemd(times.parse(when), [COMMAND, "run", "--data", '/a b/"100%" $x'])
    _, service, timer = printed.split("# Save as")
    paths = [tmp_path / "orbseek.service", tmp_path / "orbseek.timer"]
    for path, unit in zip(paths, (service, timer), strict=True):
        path.write_text("#" + unit)
    done = subprocess.run(["systemd-analyze", "verify", *paths], capture_output=True, text=True)
    assert (done.returncode, "orbseek" in done.stderr) == (0, False), done.stderr
    assert '"/a b/\\"100%%\\" $$x"' in service


@needs_systemd
@pytest.mark.parametrize(
    "expression", ["30 3 * * *", "*/20 8-9 * * mon-fri", "0 0 1,15 * 7", "5 4 */10 2,8 0"]
)
def test_a_timer_is_due_when_the_cron_expression_is(expression):
    printed = units.systemd(times.parse(expression), ["/bin/true"]).splitlines()
    calendars = [line.partition("=")[2] for line in printed if line.startswith("OnCalendar=")]
    words = shlex.split("systemd-analyze calendar --iterations=9 --base-time=2030-01-01")
    answer = subprocess.check_output(
        [*words, *calendars], text=True, env=os.environ | {"TZ": "UTC"}
    )
    lines = (line for line in answer.splitlines() if "elapse" in line or "#" in line)
    due = sorted({line.removesuffix(" UTC")[-19:] for line in lines})
    assert due[:9] == list(map(str, islice(CronSim(expression, datetime(2030, 1, 1)), 9)))


def test_turns_that_a_long_run_overlaps_are_skipped():
    assert times.parse("1m").next(last=1000, now=1130) == 1180
    assert times.parse("1h30m") == times.parse("90 minutes")
    assert times.parse("* * * * *").next(last=6000, now=6130) == 6180


@pytest.mark.parametrize("when", ["1h", "@hourly"])
def test_a_clock_that_is_set_back_delays_no_run(monkeypatch, when):
    slept, now, waits = [], time.time(), times.parse(when)
    monkeypatch.setattr(time, "sleep", slept.append)
    monkeypatch.setattr(time, "time", lambda: now + sum(slept) - (86_400 if slept else 0))
    monkeypatch.setattr(times, "uptime", lambda: sum(slept))
    jobs._wait(waits, waits.next(waits.now(), waits.now()), lambda *told, **facts: None)
    assert sum(slept) < 2 * 3600


def test_a_nightly_run_comes_once_a_night_when_the_clocks_change(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        when, due, days = times.parse("30 2 * * *"), datetime(2030, 1, 1).timestamp(), []
        for _ in range(365):
            due = when.next(due, due + 2400)
            days.append(datetime.fromtimestamp(due).timetuple().tm_yday)
    time.tzset()
    assert days == list(range(1, 366))


@pytest.mark.parametrize("when", ["", "0s", "5", "61 * * * *", "0 0 30 2 *", "soon", "-1h"])
def test_a_bad_schedule_is_refused_with_examples(when):
    with pytest.raises(SettingsError, match="such as 6h"):
        times.parse(when)


def test_what_cron_cannot_say_is_refused():
    assert units.crontab(times.parse("6h"), ["x"]) == "0 */6 * * * x"
    for when in "7h", "30s", "* * * * * *", "0 0 L * *":
        with pytest.raises(SettingsError):
            units.crontab(times.parse(when), ["x"])


def test_a_schedule_with_nothing_to_run_says_so_at_once():
    done = invoke("schedule", "@daily")
    assert (done.returncode, "no orbseek data" in done.stderr) == (2, True)


@pytest.mark.parametrize("seeds", ["seeds = ['http://site.test/']", "seeds_file = 'seeds.txt'"])
def test_seeds_in_the_config_are_work_enough(seeds):
    Path("seeds.txt").write_text("http://site.test/\n")
    Path("orbseek.toml").write_text(f"[crawl]\n{seeds}")
    assert invoke("schedule", "@daily", "--print", "crontab").returncode == 0


def test_a_printed_unit_keeps_the_options_and_a_bad_push_is_refused_at_once():
    Path("orbseek.toml").write_text("[crawl]\nseeds = ['http://site.test/']")
    words = "schedule", "5m", "--print", "systemd", "--changed", "--expose", "http://a.test"
    printed = invoke(*words, "--push", "http://b.test/docs").stdout
    assert "--push=http://b.test/docs --expose=http://a.test --changed" in printed
    assert "orbseek-changed.timer" in printed
    assert "must end in an alias" in invoke(*words, "--push", "http://b.test").stderr


def test_the_nightly_example_has_a_schedule():
    rebuild = load(config=ROOT / "configs" / "nightly.toml").rebuild
    assert (times.parse(rebuild.schedule), bool(rebuild.pinned)) == (times.Cron("30 3 * * *"), True)
