import shutil
import subprocess
import sys
from pathlib import Path

from orbcore.jit import ROOT


def test_a_loop_is_compiled_again_when_what_it_imports_or_its_cache_changes():
    Path("orbcore").mkdir()
    for name in "__init__.py", "jit.py", "interpreter.py":
        shutil.copy(ROOT / "orbcore" / name, "orbcore")
    Path("orbcore/between.py").write_text("from orbcore.constants import SIZE")
    Path("orbcore/loop.py").write_text(
        "from orbcore.between import SIZE\nfrom orbcore.jit import compiled\n"
        "@compiled\ndef size(): return SIZE"
    )
    code = (
        "from concurrent.futures import ThreadPoolExecutor as Pool\n"
        "from orbcore.jit import is_cached\nfrom orbcore.loop import size\n"
        "cached = is_cached(lambda: Pool().submit(size).result(), starts_threads=True)\n"
        "assert is_cached(size) == cached\nprint(size(), int(cached))"
    )

    def run(size):
        Path("orbcore/constants.py").write_text(f"SIZE = {size}")
        words = [sys.executable, "-Bc", code]
        return subprocess.check_output(words, text=True).split()

    assert [run(32), run(32), run(64)] == [["32", "0"], ["32", "1"], ["64", "0"]]
    for ending in "nbi", "nbc":  # a damaged cache counts as none
        for path in Path("orbcore").rglob(f"*.{ending}"):
            path.write_bytes(b"")
        assert run(64) == ["64", "0"]
