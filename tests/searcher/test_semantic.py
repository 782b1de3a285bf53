import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import orbseek
from indexer import embed
from indexer.analysis import model_files
from indexer.analysis.embedding import DEFAULT_MODEL as MODEL
from indexer.analysis.embedding import Piece, model
from orbcore.errors import SettingsError
from tests.corpus import SITE, found, html, store
from tests.semantic import require_model

FILLER = "<h2>Invoices</h2><p>" + "Invoices are sent monthly and paid by bank transfer. " * 60
PAGES = [
    html("/car", FILLER + "<h2>Garage</h2><p>The mechanic repaired the engine of my car.", "Notes"),
    html("/soup", "<p>Simmer the onions and carrots in a pot of broth.", "Soup"),
    html("/tax", FILLER, "Tax"),
]


@pytest.fixture
def config(tmp_path):
    require_model()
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
    assert "meaning" in {signal.name for signal in explained.signals}


def test_unchanged_text_is_never_embedded_twice(config, monkeypatch):
    data = store(PAGES)
    orbseek.build(data)
    embed_all, embedded = embed.embed_all, []
    monkeypatch.setattr(
        embed, "embed_all", lambda name, texts: embedded.extend(texts) or embed_all(name, texts)
    )
    orbseek.build(store([html("/new", "A new page", "New")], data))
    assert embedded == [Piece("New A new page")]


def test_replacing_the_models_files_is_a_change(config):
    shutil.copytree(model_files.download(MODEL), "model")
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


def test_nonsense_finds_nothing(config):
    orbseek.build(data := store(PAGES))
    index = orbseek.open(data)
    assert [found(index, query) for query in ("qzxwv", "blorpt", "xkcdq wvvt")] == [[], [], []]


def test_the_flag_lasts_until_it_is_turned_off(config):
    Path("orbseek.toml").unlink()
    data = store(PAGES)
    for flag, wanted in (None, []), (True, ["/car"]), (None, ["/car"]), (False, []), (None, []):
        orbseek.build(data, semantic=flag)
        assert found(orbseek.open(data), "fixing an automobile") == wanted


def test_a_page_is_embedded_by_its_opening_and_then_its_longest_sections():
    opening, *others = embed.pieces(PAGES[0], 8)
    assert opening.startswith("Notes Invoices Invoices are") and len(opening) < 450
    assert others == ["Notes Garage The mechanic repaired the engine of my car."]
    assert embed.pieces(PAGES[0], 1) == [opening]


@pytest.mark.parametrize(
    ("files", "usage"),
    [
        ({}, ("mean", "", "", 512)),
        ({"1_Pooling/config.json": '{"pooling_mode_cls_token": true}'}, ("cls", "", "", 512)),
        ({"README.md": "['query: a', 'passage: b']"}, ("mean", "query: ", "passage: ", 512)),
        (
            {
                "config_sentence_transformers.json": '{"prompts": {"query": "Find: "}}',
                "sentence_bert_config.json": '{"max_seq_length": 32}',
            },
            ("mean", "Find: ", "", 32),
        ),
    ],
)
def test_a_models_habits_are_read_from_its_files(tmp_path, files, usage):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    assert model_files.usage_of(tmp_path) == usage


def test_a_model_that_is_not_there_is_named(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "orbseek.toml").write_text('[index]\nsemantic_model = "empty"')
    with pytest.raises(SettingsError, match=r"empty cannot be loaded.*model\.onnx"):
        orbseek.build(store(PAGES))


def test_well_linked_pages_get_more_of_the_vectors(config, monkeypatch):
    monkeypatch.setattr(embed, "VECTORS", 40)
    pages = [
        html(f"/{n}", "".join(f"<h2>Part {n}.{m}</h2><p><a href=/0>car {n}</a>" for m in range(30)))
        for n in range(9)
    ]
    data = store(pages)
    orbseek.build(data, semantic=True)
    hub, *others = np.diff(orbseek.open(data).snapshot().generation["vector_offsets"])
    assert hub >= 2 * max(others) and min(others) >= 1 and 30 < hub + sum(others) <= 40


def test_on_a_large_site_the_less_linked_pages_are_read_briefly(config, monkeypatch):
    monkeypatch.setattr(embed, "VECTORS", 4)
    opening = "<p>" + "Simmer the onions. " * 9 + "The mechanic repaired my engine. " * 5
    links = ["<a href=/1></a>", "<a href=/2></a>", "<a href=/1></a>"]
    orbseek.build(data := store([html(f"/{n}", opening + links[n], "Notes") for n in range(3)]))
    vectors = orbseek.open(data).snapshot().generation["vectors"].reshape(3, -1)
    unlinked, *linked = vectors @ model(MODEL).embed_queries(["car repair"])[0]
    assert min(linked) > unlinked + 25
