import re
from pathlib import Path

import pytest

from orbcore.errors import SettingsError
from orbseek.config import load
from orbseek.config.parse import SECTIONS
from tests.corpus import ROOT, invoke


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("[crawl]\nmax_page = 3", "crawl.max_page is not a setting. Did you mean max_pages?"),
        ("[crawl]\nMax-Pages = 3", "Did you mean max_pages?"),
        ("[crwal]\nmax_pages = 3", "crwal is not a setting. Did you mean crawl?"),
        ("damping = 0.5", "Did you mean damping, under [rank]?"),
        ("[crawl]\ndata = 'x'", "Did you mean data, above all sections?"),
        ("[crawl]\nmax_pages = 'many'", "crawl.max_pages must be a whole number, not 'many'"),
        ("[crawl]\nmax_pages = true", "must be a whole number"),
        ("[crawl]\nexclude = [1]", "crawl.exclude must be a list of text"),
        ("[search]\nsynonyms = ['a']", "search.synonyms must be a list of lists"),
        ("[search.promoted]\na = 1", 'search.promoted."a" must be a list of text'),
        ("[rebuild.pinned]\na = 1", "rebuild.pinned must be a table"),
        ("[crawl.logins]\nuser = 'a'", 'written [crawl.logins."key"]'),
        ("[crawl.logins.a]\nusr = 'a'", "Did you mean user?"),
        ("data = 3", "data must be text in quotes"),
        ("[rank]\ndamping = 2", "rank.damping must be at most 0.99"),
        ("[rank]\ndamping = nan", "must be a number"),
        ("[index]\nstemmer = 'porter'", "Did you mean 'nltk-porter'?"),
        ("crawl = 3", "crawl must be a section"),
        ("[crawl", "not valid TOML"),
    ],
)
def test_mistakes_are_named(toml, message):
    Path("my.toml").write_text(toml)
    with pytest.raises(SettingsError, match=rf"my\.toml.*{re.escape(message)}"):
        load(config="my.toml")


def test_a_file_saved_on_windows_reads_the_same():
    Path("orbseek.toml").write_bytes(b"\xef\xbb\xbf[crawl]\r\nmax_pages = 3\r\nexclude = 'x'\r\n")
    assert (load().crawl.max_pages, load().crawl.exclude) == (3, ("x",))


def test_where_the_data_folder_comes_from(tmp_path, monkeypatch):
    assert load().folder.path == tmp_path / "orbseek-data"
    users = tmp_path / "xdg-config" / "orbseek" / "orbseek.toml"
    for config in users, tmp_path / "orbseek.toml", tmp_path / "named" / "c.toml":
        config.parent.mkdir(parents=True, exist_ok=True)
        config.write_text("data = 'd'")
        if config.name == "c.toml":
            monkeypatch.setenv("ORBSEEK_CONFIG", str(config))
        assert load().folder.path == config.parent / "d"
    assert load(config=users).folder.path == users.parent / "d"
    monkeypatch.setenv("ORBSEEK_DATA", "from-env")
    assert load().folder.path == tmp_path / "from-env"
    assert load("given").folder.path == tmp_path / "given"


def test_init_writes_the_defaults_and_overwrites_nothing():
    assert invoke("init").returncode == 0
    path = Path("orbseek.toml")
    path.write_text(re.sub(r"(?m)^# (\w+ = )", r"\1", path.read_text()))
    config = load()
    assert [getattr(config, name) for name in SECTIONS] == [kind() for kind in SECTIONS.values()]
    before = path.read_text()
    assert (invoke("init").returncode, path.read_text()) == (2, before)


@pytest.mark.parametrize(
    "path", sorted((ROOT / "configs").glob("*.toml")), ids=lambda path: path.name
)
def test_the_example_configs_load(path):
    assert load(config=path) != load()
