import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

import orbseek
from orbcore.errors import DataError, LockedError
from orbcore.store import generations
from orbcore.store.folder import DataFolder
from tests.corpus import found, store, text


@pytest.fixture
def data():
    data = store([text("old", "zebra")])
    orbseek.build(data)
    return data


def test_an_open_index_follows_builds_and_old_hits_stay_readable(data):
    index = orbseek.open(data)
    (old,) = index.search("zebra")
    for n in range(5):
        store([text(f"new{n}", "zebra")], data)
        orbseek.build(data)
        assert len(found(index, "zebra")) == n + 2
    assert old.snippet == "zebra"
    assert len(generations.names(DataFolder(data))) == 3


def test_a_build_that_fails_leaves_the_live_index(data, monkeypatch):
    def full_disk(self):
        raise OSError(28, "No space left on device")

    store([text("new", "zebra")], data)
    monkeypatch.setattr(generations.GenerationWriter, "seal", full_disk)
    with pytest.raises(DataError, match="No space left"):
        orbseek.build(data)
    assert found(orbseek.open(data), "zebra") == ["old"]
    assert not (data / "generations" / "building").exists()


@pytest.mark.parametrize("damage", [lambda b: b[:-1], lambda b: bytes([b[0] ^ 1]) + b[1:]])
@pytest.mark.parametrize("name", ["postings", "frames", "manifest.json"])
def test_damage_is_named_and_a_build_repairs_it(data, name, damage):
    path = data / "generations" / "000001" / name
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(DataError, match=r"damaged.*orbseek build"):
        orbseek.open(data)
    orbseek.build(data)
    assert found(orbseek.open(data), "zebra") == ["old"]


def test_an_edited_manifest_gives_no_wrong_hits(data):
    path = data / "generations" / "000001" / "manifest.json"
    path.write_text(path.read_text().replace('"documents": 1', '"documents": 2'))
    with pytest.raises(DataError, match="altered"):
        orbseek.open(data)


def test_a_build_replaces_an_unreleased_format(data, monkeypatch):
    for name in "FORMAT", "OLDEST_FORMAT":
        monkeypatch.setattr(generations, name, 99)
    with pytest.raises(DataError, match=r"never released.*orbseek build"):
        orbseek.open(data)
    assert orbseek.build(data).outcome == "published"


@pytest.mark.parametrize("live", ["", "000009", "\0"])
def test_a_build_repairs_a_damaged_pointer(data, live):
    (data / "generations" / "LIVE").write_text(live)
    with pytest.raises(DataError, match="damaged"):
        orbseek.open(data)
    orbseek.build(data)
    assert generations.names(DataFolder(data)) == ["000001", "000002"]


def test_there_is_one_writer(data):
    with DataFolder(data).writing(), ThreadPoolExecutor() as other_thread:
        orbseek.build(data)
        with pytest.raises(LockedError, match=r"Process \d+"):
            other_thread.submit(orbseek.build, data).result()


def test_the_folder_is_private_and_never_someone_elses(tmp_path):
    assert stat.S_IMODE(store([], tmp_path / "new").stat().st_mode) == 0o700
    with pytest.raises(DataError, match="not orbseek's"):
        store([], tmp_path)
