import pytest

from orbcore import cores


@pytest.mark.parametrize(
    ("limit", "wanted"),
    [(None, 8), ("max 100000\n", 8), ("150000 100000\n", 2), ("1000 100000", 1), ("99 1", 8)],
)
def test_a_container_s_limit_counts(limit, wanted, tmp_path, monkeypatch):
    monkeypatch.setattr("os.process_cpu_count", lambda: 8)
    monkeypatch.setattr(cores, "CPU_LIMIT", tmp_path / "cpu.max")
    if limit:
        cores.CPU_LIMIT.write_text(limit)
    assert cores.cpu_count() == wanted
