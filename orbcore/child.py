"""Calls a function in a new Python process, which ends when its parent does.

`multiprocessing` would run the caller's `__main__` again, and cannot set the environment."""

import gc
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def in_child(call: Callable[[], object], **environment: str) -> Iterator[subprocess.Popen[bytes]]:
    """For work that the caller can do without: its result, output and errors are dropped, and it
    is killed at the end of the block."""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        env=os.environ | environment | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        process_group=0,  # Ctrl-C is for the caller
    ) as process:
        try:
            assert process.stdin
            pickle.dump(call, process.stdin)
            yield process
        finally:
            process.kill()


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _main() -> None:
    gc.set_threshold(50_000)  # loading libraries makes many objects, and next to no garbage
    call = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    call()
    os._exit(0)  # unloading Numba takes a while


if __name__ == "__main__":
    _main()
