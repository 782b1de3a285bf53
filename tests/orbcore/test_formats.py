"""Data folders frozen by earlier releases, and ones from later releases."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

import orbseek
from orbcore.errors import DataError
from orbcore.store.crawldb import CrawlDb
from orbcore.store.folder import DataFolder
from orbcore.store.pages import PageStore
from tests.corpus import store, text
from tests.fixtures.freeze import CURRENT, freeze

DATA = Path("orbseek-data")


def opens_whole():
    def titles(query):
        return [hit.title for hit in orbseek.open().search(query, 1)]

    assert orbseek.check().ok
    status = orbseek.status()
    assert (status.stored, len(status.seeds), len(status.removed)) == (4, 1, 1)
    assert [run.outcome for run in status.runs] == ["published", "done"]
    for _ in "as frozen", "rebuilt":
        assert [titles(query) for query in ("stripe", '"in forests"', "neck", "secret")] == [
            ["Zebras"],
            ["Okapis"],
            ["Giraffes"],
            [],
        ]
        assert orbseek.build().documents == 4


@pytest.mark.parametrize("frozen", sorted(CURRENT.parent.glob("format-*")), ids=lambda p: p.name)
def test_every_frozen_folder_opens(frozen):
    shutil.copytree(frozen, DATA, copy_function=shutil.copy)
    opens_whole()


@pytest.mark.parametrize("frozen", sorted(CURRENT.parent.glob("format-*")), ids=lambda p: p.name)
def test_no_field_of_a_frozen_seed_is_lost(frozen):
    shutil.copytree(frozen, DATA, copy_function=shutil.copy)
    with PageStore(DataFolder(DATA)) as pages, pages.transaction() as txn:
        crawldb = CrawlDb(pages, txn)
        ((_, stored),), (seed,) = crawldb.rows("seeds"), crawldb.seeds()
    read = json.loads(msgspec.json.encode(seed))
    assert {name: read.get(name) for name in json.loads(stored)} == json.loads(stored)


def test_the_current_format_is_frozen():
    assert CURRENT.is_dir(), "Run: python -m tests.fixtures.freeze"


@pytest.mark.usefixtures("fast_crawls")
def test_a_folder_frozen_now_opens_and_names_no_path(tmp_path):
    freeze(DATA)
    files = [path for path in DATA.rglob("*") if path.is_file()]
    assert not [path for path in files if b"/tmp" in path.read_bytes()]
    opens_whole()


def test_a_newer_index_is_neither_read_nor_replaced():
    orbseek.build(store([text("a", "zebra")], DATA))
    path = DATA / "generations" / "000001" / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    for call in orbseek.open, lambda: orbseek.build(force=True):
        with pytest.raises(DataError, match="Upgrade orbseek"):
            call()
    assert "Upgrade orbseek" in orbseek.check().problems[0]


def test_a_newer_page_store_is_refused():
    store([text("a", "zebra")], DATA)
    with PageStore(DataFolder(DATA), write=True) as pages, pages.transaction(write=True) as txn:
        txn.put(b"format", b"99", db=pages.tables["meta"])
    for call in orbseek.build, orbseek.status, lambda: orbseek.backup("copy"):
        with pytest.raises(DataError, match="Upgrade orbseek"):
            call()
    assert "Upgrade orbseek" in orbseek.check().problems[0]
