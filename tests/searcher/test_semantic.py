import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import orbseek
from indexer import embed
from indexer.analysis import embedding
from indexer.embed import sections
from orbcore.errors import SettingsError
from tests.corpus import SITE, found, html, store

MODEL = "Xenova/all-MiniLM-L6-v2"
FILLER = "<h2>Invoices</h2><p>" + "Invoices are sent monthly and paid by bank transfer. " * 60
PAGES = [
    html("/car", FILLER + "<h2>Garage</h2><p>The mechanic repaired the engine of my car.", "Notes"),
    html("/soup", "<p>Simmer the onions and carrots in a pot of broth.", "Soup"),
    html("/tax", FILLER, "Tax"),
]


@pytest.fixture
def config(tmp_path):
    try:
        embedding.model(MODEL)
    except SettingsError as error:
        pytest.skip(str(error))
    (tmp_path / "orbseek.toml").write_text(f'[index]\nsemantic_model = "{MODEL}"')


def test_pages_are_found_by_meaning_and_conditions_still_hold(config):
    data = store(PAGES)
    orbseek.build(data)
    index = orbseek.open(data)
    assert found(index, "fixing an automobile") == ["/car"]
    assert found(index, "fixing an automobile -mechanic") == []
    hit = index.search("cooking vegetables with onions")[0]
    explained = index.explain(hit.id, "cooking vegetables with onions")
    assert (hit.id, explained.score) == (SITE + "/soup", pytest.approx(hit.score))
    assert {share.field for share in explained.shares} == {"text", "meaning"}


def test_unchanged_text_is_never_embedded_twice(config, monkeypatch):
    data = store(PAGES)
    orbseek.build(data)
    embed_all, embedded = embed.embed_all, []
    monkeypatch.setattr(
        embed, "embed_all", lambda name, texts: embedded.extend(texts) or embed_all(name, texts)
    )
    orbseek.build(store([html("/new", "A new page", "New")], data))
    assert embedded == ["New A new page"]


def test_replacing_the_models_files_is_a_change(config):
    shutil.copytree(embedding._download(MODEL), "model")
    Path("orbseek.toml").write_text(f'[index]\nsemantic_model = "{Path("model").absolute()}"')
    orbseek.build(data := store(PAGES[1:2]))
    assert found(orbseek.open(data), "cooking vegetables") == ["/soup"]
    with Path("model/tokenizer.json").open("a") as file:
        file.write("\n")
    assert found(orbseek.open(data), "cooking vegetables") == []  # the old vectors are not used
    assert "have changed" in orbseek.status(data).problems[0]
    assert orbseek.build(data).outcome == "published"


def test_telemetry_is_off_when_the_libraries_load(config):
    code = f"""if True:
        import os, sys
        os.environ.pop("ORT_DISABLE_TELEMETRY")
        def watch(event, arguments):
            if event == "import" and arguments[0] == "onnxruntime":
                print(switch := os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
                if switch != "1":
                    os._exit(1)
        sys.addaudithook(watch)
        from indexer.analysis.embedding import model
        model({MODEL!r})
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["1"]


def test_sections_hold_all_the_text_and_fit_the_model():
    pieces = list(sections(PAGES[0]))
    assert len(pieces) > 3 and max(map(len, pieces)) < 1300
    words = [word for piece in pieces for word in piece.split()[1:]]
    assert words == PAGES[0].text.decode().split()


def test_a_model_that_is_not_there_is_named(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "orbseek.toml").write_text('[index]\nsemantic_model = "empty"')
    with pytest.raises(SettingsError, match=r"empty cannot be loaded.*model\.onnx"):
        orbseek.build(store(PAGES))
