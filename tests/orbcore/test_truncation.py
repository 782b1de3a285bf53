import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import lmdb

from orbcore.store.truncation import is_whole

FILE = Path("store/data.mdb")


def churn(env, chance, most):
    """Like a frontier, which often takes and frees a page in one transaction."""
    with env.begin(write=True) as txn:
        keys = [chance.randbytes(8) for _ in range(chance.randrange(most))]
        for key in keys:
            txn.put(key, bytes(chance.choice([100, 100, 9000])))
        for key in keys:
            if chance.random() < 0.95:
                txn.delete(key)


def test_a_sound_file_may_end_before_its_last_page():
    chance, short = random.Random(0), 0
    with lmdb.open("store", map_size=1 << 32, sync=False, lib_version=0) as env:
        for turn in range(200):
            if turn == 50:
                reader = env.begin()  # which makes the free list grow branches
            churn(env, chance, 3000 if turn % 40 == 0 else 100)
            short += (env.info()["last_pgno"] + 1) * env.stat()["psize"] > FILE.stat().st_size
            assert is_whole(FILE)
        reader.abort()
    assert short


def test_a_cut_file_passes_only_if_lmdb_can_read_all_of_it():
    with lmdb.open("store", map_size=1 << 32, sync=False, lib_version=0) as env:
        for turn in range(20):
            churn(env, random.Random(turn), 200)
    shutil.copytree("store", "whole")
    read = "import lmdb, sys; print(list(lmdb.open(sys.argv[1], readonly=True).begin().cursor()))"
    size = FILE.stat().st_size
    while is_whole(FILE):
        size -= 1000
        os.truncate(FILE, size)
    shutil.copy("whole/data.mdb", "shortest")
    os.truncate("shortest", size + 1000)
    for cut in size // 2, 8192, 4096, 100, 0:
        os.truncate(FILE, cut)
        assert not is_whole(FILE)
    Path("shortest").replace(FILE)
    shortest, whole = (
        subprocess.check_output([sys.executable, "-c", read, one]) for one in ("store", "whole")
    )
    assert shortest == whole
