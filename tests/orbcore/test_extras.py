import sys

import pytest

from orbcore.extras import missing_extra


@pytest.mark.parametrize(
    ("marker", "installer"),
    [
        ("pipx_metadata.json", "pipx install --force"),
        ("uv-receipt.toml", "uv tool install --force"),
        ("pyvenv.cfg", "'/my env/bin/python' -m pip install"),
    ],
)
def test_the_advice_installs_into_this_environment(tmp_path, monkeypatch, marker, installer):
    (tmp_path / marker).touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setattr(sys, "executable", "/my env/bin/python")
    assert missing_extra("A push", "opensearch").endswith(f'run: {installer} ".[opensearch]"')
