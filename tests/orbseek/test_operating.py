import json
import os
import random
import stat
import time
from pathlib import Path

import pytest

import orbseek
from orbcore.clock import uptime
from orbcore.errors import DataError, SettingsError
from orbcore.store import history
from orbcore.store.folder import DataFolder
from orbcore.store.pages import PageStore
from orbseek.api.build import NotPublishedError
from tests.corpus import SITE, command, command_json, found, html, invoke, store, text
from tests.web import Reply, Site, page

pytestmark = pytest.mark.usefixtures("fast_crawls")
DATA = Path("orbseek-data")
WEEK = 7 * 86_400


def publish(*documents, **options):
    return orbseek.build(store(documents, DATA), **options)


def contents(folder=DATA):
    """Every file but LMDB's table of readers."""
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != "lock.mdb")
    return {path: path.read_bytes() for path in files}


def alter(path, change):
    """Change a file as a failing disk would, leaving its time."""
    before = path.stat()
    path.write_bytes(change(path.read_bytes()))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_rejected_content_stays_out_until_it_is_mended_or_forced():
    publish(text("a", "zebra"), text("clock", "monday"))
    publish(text("a", "spam"))
    index = orbseek.open()
    assert command_json("rollback")["rejected"] == ["000002"]
    assert found(index, "zebra") == ["a"]
    assert invoke("build").returncode == 3
    with pytest.raises(NotPublishedError, match="000002, which was rolled back"):
        publish(text("clock", "tuesday"))
    orbseek.backup("copy")
    with pytest.raises(NotPublishedError):
        orbseek.build("copy")
    assert orbseek.build("copy", force=True).outcome == "published"

    assert publish(text("a", "zebra again")).generation == "000003"
    assert orbseek.rollback().generation == "000001"
    with pytest.raises(DataError, match="no earlier generation"):
        orbseek.rollback()
    assert orbseek.rollback(to=3).rejected == []
    with pytest.raises(DataError, match="It keeps: 000001, 000003"):
        orbseek.rollback(to="../pages")


def test_rejected_settings_stay_out_too():
    publish(text("a", "zebras"))
    Path("orbseek.toml").write_text("[index]\nstemmer = 'none'")
    orbseek.build()
    orbseek.rollback()
    with pytest.raises(NotPublishedError):
        publish(text("b", "okapi"))
    Path("orbseek.toml").unlink()
    assert orbseek.build().added == 1


def test_a_rollback_never_goes_to_a_damaged_generation():
    publish(text("a", "zebra"))
    publish(text("b", "zebra"))
    alter(DATA / "generations/000001/ids", bytes.upper)
    with pytest.raises(DataError, match="altered"):
        orbseek.rollback()
    assert orbseek.status().generation == "000002"
    assert "An old generation is damaged" in orbseek.check().problems[0]


def test_a_job_that_has_failed_for_a_week():
    with Site({"/": page("Home", "zebra")}) as site:
        orbseek.run(site.url())
        past = json.loads((DATA / "history.json").read_text())
        past["seeds"][site.url()] -= WEEK
        (DATA / "history.json").write_text(json.dumps(past))
        good, site.routes = site.routes, {"*": Reply(status=403)}
        with PageStore(DataFolder(DATA), write=True) as pages, pages.transaction(write=True) as txn:
            ((place, seed),) = txn.cursor(pages.tables["seeds"])
            aged = json.loads(seed) | {"last_success": past["seeds"][site.url()]}
            txn.put(place, json.dumps(aged).encode(), db=pages.tables["seeds"])
        assert invoke("run").returncode == 2

        done = invoke("status", "--max-age", "2d")
        assert done.returncode == 2
        assert f"{site.url()} has had no successful run for 7 days" in done.stderr
        assert "run: failed" in done.stdout
        assert "403" in done.stdout
        assert not orbseek.status().problems

        site.routes = good
        assert orbseek.run().outcome == "unchanged"
        assert invoke("status", "--max-age", "2d").returncode == 0


def test_a_crawl_is_no_success_until_its_pages_can_be_searched():
    with Site({"/": page("Home", "zebra")}) as site:
        orbseek.crawl(site.url())
        assert orbseek.status(max_age="1h").problems == [f"{site.url()} has had no successful run."]
        orbseek.build()
        assert not orbseek.status(max_age="1h").problems
        Path("orbseek.toml").write_text(f"[crawl]\nseeds = ['{site.url('/typo/')}']")
        assert "/typo/ has had no" in orbseek.status(max_age="1h").problems[0]


def test_an_index_with_no_seeds_ages_from_its_last_build(monkeypatch):
    publish(text("a", "zebra"))
    assert not orbseek.status(max_age=3600).problems
    later = time.time() + WEEK
    monkeypatch.setattr(time, "time", lambda: later)
    assert orbseek.status(max_age="2 days").problems
    with pytest.raises(SettingsError, match="not a length of time"):
        orbseek.status(max_age="2")


def test_a_wrong_clock_does_not_silence_the_age_check(monkeypatch):
    now = time.time
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: now() + 52 * WEEK)
        publish(text("a", "zebra"))
    assert not orbseek.status(max_age="1d").problems
    monkeypatch.setattr(history, "uptime", lambda: uptime() + WEEK)
    assert "no successful run for 7" in orbseek.status(max_age="1d").problems[0]
    monkeypatch.setattr(history, "boot_id", lambda: "another")
    assert "in the future" in orbseek.status(max_age="1d").problems[0]


def test_the_history_is_bounded_and_may_be_lost():
    folder = DataFolder(DATA)
    for n in range(history.KEPT_RUNS + 5):
        with history.recording(folder, str(n)):
            pass
    assert [run.command for run in history.read(folder).runs] == list(map(str, range(5, 55)))
    folder.history.write_text("{")
    assert publish(text("a", "zebra")).outcome == "published"


@pytest.fixture
def many():
    chance = random.Random(0)
    texts = (" ".join(f"w{chance.randrange(999)}" for _ in range(n * 7)) for n in range(150))
    publish(*(html(f"/{n}", f"<p>zebra{n} {body}<a href=/0>a</a>") for n, body in enumerate(texts)))


def test_check_reads_all_and_changes_nothing(many):
    before = contents()
    report = command_json("check")
    assert (report["ok"], report["documents"], report["compared"]) == (True, 150, True)
    assert contents() == before


def test_a_folder_that_has_lost_its_pages_says_so_and_is_still_searched():
    publish(text("a", "zebra"))
    (DATA / "pages").rename("elsewhere")
    for words in ["check"], ["status"], ["build"], ["why", "a"], ["export"], ["backup", "copy"]:
        done = invoke(*words)
        assert (done.returncode, "but no stored pages" in done.stderr) == (2, True)
    assert invoke("search", "zebra").returncode == 0


def test_check_finds_a_flipped_bit_in_any_file_of_the_index(many, monkeypatch):
    from orbseek.ops import check

    monkeypatch.setattr(check, "_check_pages", lambda folder: check.PagesChecked())

    def flip(data):
        return (
            data[: len(data) // 2] + bytes([data[len(data) // 2] ^ 1]) + data[len(data) // 2 + 1 :]
        )

    for path in filter(Path.read_bytes, sorted((DATA / "generations/000001").iterdir())):
        alter(path, flip)
        (problem,) = orbseek.check().problems
        assert "The index is damaged" in problem
        alter(path, flip)
    alter(path, flip)
    assert orbseek.build().outcome == "published"
    assert orbseek.check().ok


def scrambled(data):
    return data[:8192] + random.Random(0).randbytes(len(data) - 8192)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: data.replace(b"zebra3 ", b"okapi3 "), "/3 has been altered"),
        (lambda data: data.replace(b"z\x28\xb5\x2f\xfd", b"z\x28\xb5\x2f\x00"), "cannot be read"),
        (scrambled, "page store"),
    ],
    ids=["text", "frame", "structure"],
)
def test_check_finds_an_altered_page_store(many, change, cause):
    alter(DATA / "pages/data.mdb", change)
    (problem,) = orbseek.check().problems
    assert cause in problem


def test_a_truncated_page_store_crashes_no_command(many):
    alter(DATA / "pages/data.mdb", lambda data: data[: len(data) // 2])
    for words in ["check"], ["status"], ["build"], ["backup", "copy"], ["export"]:
        done = command(*words)
        assert (done.returncode, "truncated" in done.stderr) == (2, True)
    assert found(orbseek.open(), "zebra3") == ["/3"]


def test_a_backup_is_a_compact_data_folder(many):
    orbseek.remove([f"{SITE}/{n}" for n in range(50, 150)])
    assert command_json("backup", "copy")["stored"] == 50
    assert stat.S_IMODE(Path("copy").stat().st_mode) == 0o700
    assert Path("copy/pages/data.mdb").stat().st_size < (DATA / "pages/data.mdb").stat().st_size / 2
    assert found(orbseek.open("copy"), "zebra3") == found(orbseek.open(), "zebra3") == ["/3"]
    assert len(found(orbseek.open("copy"), "site:site.test", 200)) == 50
    assert orbseek.check("copy").ok
    assert orbseek.build("copy").outcome == "unchanged"


def test_a_backup_overwrites_nothing_and_leaves_nothing_when_it_fails(many, monkeypatch):
    Path("taken").mkdir()
    Path("taken/.hidden").write_text("mine")
    for destination in "taken", "taken/.hidden", DATA, DATA / "inner":
        with pytest.raises(DataError, match="new or empty folder"):
            orbseek.backup(destination)
    assert contents("taken") == {Path("taken/.hidden"): b"mine"}

    def full_disk(path):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("orbseek.ops.backup.flush", full_disk)
    with pytest.raises(DataError, match="No space left"):
        orbseek.backup("copy")
    assert not any(Path("copy").iterdir())


def test_a_damaged_index_does_not_stop_a_backup(many):
    alter(DATA / "generations/000001/ids", bytes.upper)
    report = orbseek.backup("copy")
    assert (report.stored, report.generation, len(report.notices)) == (150, None, 1)
    assert orbseek.build("copy").documents == 150


def test_removed_pages_stay_out_of_results_crawls_and_rollbacks_until_lifted():
    paths = ["/hr", "/hr/pay", "/hr?x=1", "/hrm", "/caf%C3%A9"]
    routes = {path: page(f"Page {n}", f"zebra w{n}") for n, path in enumerate(paths)}
    with Site({"/": page("Home", "zebra", paths), **routes}) as site:

        def shown():
            return sorted(id.removeprefix(site.origin) for id in found(index, "zebra"))

        orbseek.run([site.url(), site.url("/hr/pay")])
        index, words = orbseek.open(), [site.url("/café#top"), "--prefix", site.url("/hr")]
        before = contents()
        assert "Would remove 4 pages and 1 seed" in invoke("remove", *words, "--dry-run").stdout
        assert contents() == before

        report = command_json("remove", *words)
        assert (report["removed"], report["hidden"], report["seeds"]) == (4, 4, 1)
        assert shown() == ["/", "/hrm"]
        status = orbseek.status()
        assert (status.stored, len(status.seeds)) == (2, 1)
        assert status.removed_prefixes == [site.url("/hr")]

        site.hits.clear()
        assert orbseek.run().build.documents == 2
        assert set(site.paths) & set(paths) == {"/hrm"}
        orbseek.rollback()
        time.sleep(0.01)
        assert shown() == ["/", "/hrm"]
        assert orbseek.build().removed == 4  # the ban is not what was rejected

        with pytest.raises(SettingsError, match="banned by a prefix"):
            orbseek.remove(site.url("/hr/pay"), lift=True)
        assert orbseek.remove(prefixes=site.url("/hr"), lift=True).lifted == 1
        assert orbseek.run().build.documents == 5


def test_remove_takes_imported_ids_and_refuses_what_would_take_everything():
    publish(text("HTTP://Odd.test/a b", "zebra"), text("d1", "zebra"), text("d10", "zebra"))
    assert orbseek.remove("HTTP://Odd.test/a b", prefixes="d1").removed == 2
    for prefix in "", " ", "https://", "http:/":
        with pytest.raises(SettingsError):
            orbseek.remove(prefixes=[prefix])
    with pytest.raises(SettingsError, match="no such ban"):
        orbseek.remove("d10", lift=True)
    assert found(orbseek.open(), "zebra") == ["d10"]


def test_the_words_of_a_removed_page_are_neither_completed_nor_suggested():
    publish(text("a", "zebra hunter"), text("b", "zebra hunters hunter2secret платёжка"))
    typed = "hunter2secrte", "платежкв"
    index = orbseek.open()
    assert sorted(index.complete("hun")) == ["hunter", "hunter2secret", "hunters"]
    assert all(index.search(slip).suggestion for slip in typed)
    orbseek.remove("b")
    index = orbseek.open()
    assert (index.complete("hun"), index.complete("пла")) == (["hunter"], [])
    assert [index.search(slip).suggestion for slip in typed] == [None, None]


def test_nor_is_the_text_of_its_links():
    publish(html("/a", "<p>see <a href=b>codename</a> now"), html("/b", "<p>code"))
    assert sorted(orbseek.open().complete("cod")) == ["code", "codename"]
    orbseek.remove(SITE + "/a")
    assert orbseek.open().complete("cod") == ["code"]


def test_no_command_touches_a_folder_that_is_not_orbseeks():
    for name in "pages/index.js", "generations/building/plan", "generations/000001/family.txt":
        Path("mine", name).parent.mkdir(parents=True)
        Path("mine", name).write_text("mine")
    before = contents("mine")
    for call in orbseek.build, orbseek.check, orbseek.rollback, orbseek.status, orbseek.run:
        with pytest.raises(DataError):
            call(data="mine")
    with pytest.raises(DataError):
        orbseek.remove("a", "mine")
    assert (contents("mine"), list(Path("mine").rglob("*.mdb"))) == (before, [])


def test_files_that_were_put_among_the_generations_are_left():
    Path("orbseek.toml").write_text("[rebuild]\nkeep_generations = 1")
    publish(text("a", "zebra"))
    mine = [DATA / "generations" / name for name in ("000001/notes", "20240101/notes", "notes")]
    for path in mine:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    (DATA / "orbseek.lock").unlink()
    live = publish(text("b", "zebra")).generation
    assert orbseek.status().generations == [live]
    assert [path.name for path in mine[0].parent.iterdir()] == ["notes"]
    assert all(path.exists() for path in mine)
