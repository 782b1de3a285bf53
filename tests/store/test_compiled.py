import shutil
import subprocess
import sys
from pathlib import Path

from store.compiled import ROOT


def test_a_loop_is_compiled_again_when_what_it_imports_changes():
    Path("store").mkdir()
    for name in "__init__.py", "compiled.py":
        shutil.copy(ROOT / "store" / name, "store")
    Path("store/between.py").write_text("from store.constants import SIZE")
    Path("store/loop.py").write_text(
        "from store.between import SIZE\nfrom store.compiled import compiled\n"
        "@compiled\ndef size(): return SIZE\nprint(size(), len(size.stats.cache_hits))"
    )

    def run(size):
        Path("store/constants.py").write_text(f"SIZE = {size}")
        words = [sys.executable, "-Bc", "import store.loop"]
        return subprocess.check_output(words, text=True).split()

    assert [run(32), run(32), run(64)] == [["32", "0"], ["32", "1"], ["64", "0"]]
