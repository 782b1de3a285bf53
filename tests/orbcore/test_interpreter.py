import json
import os
import subprocess
import sys

import orbseek
from orbcore.store.folder import DataFolder
from orbcore.store.generations import Generation
from tests.corpus import html, store, text


def test_an_interpreted_build_equals_a_compiled_one():
    """A first run's first index is built so. If this fails, a loop uses something that
    `orbcore.interpreter` does not yet treat as Numba does."""
    menu = "<nav>" + "".join(f'<a href="/{n}">Herd number {n}</a>' for n in range(6)) + "</nav>"
    shared = "A zebra's stripes are as particular as a fingerprint, os.path.join --dry-run."
    pages = [
        html(f"/{n}", f"{menu}<h2 id=s><a href=/0>Café {n}</a></h2><p>{shared} 斑馬 camelCase{n}")
        for n in range(6)
    ]
    many = text("many", " ".join(f"w{n}" for n in range(300)) + " again" * 70 + " w1")
    data = store([*pages, many, text("ru", "Зебры живут в саванне")])
    orbseek.build(data)
    code = "import orbseek, sys; orbseek.build(sys.argv[1], force=True)"
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    subprocess.run([sys.executable, "-c", code, data], env=environment, check=True)

    def checksums(name):
        arrays = json.loads(Generation(DataFolder(data), name).manifest_text)["arrays"]
        return {array: entry["crc32"] for array, entry in arrays.items()}

    assert checksums("000002") == checksums("000001")
