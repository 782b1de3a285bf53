"""The program that `workers` starts. It loads the extractor, forks a worker for each connection
that comes in on its standard input, and ends them all when that closes, as when the caller dies."""

import gc
import multiprocessing
import os
import resource
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection

from crawler.records import Download, Reading

LARGE_TIME_FACTOR = 6  # a PDF, an office file or what may be a sitemap gets this much longer
WORKER_BYTES = 4 << 30  # a small file can unpack to any size

_LARGE_FILES = (b"%PDF", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FORK = multiprocessing.get_context("fork")


def main() -> None:
    gc.disable()  # importing Numba makes many objects and no garbage
    sys.modules["scipy"] = None  # type: ignore[assignment]  # or Numba loads it, for no use here
    from crawler.extract.response import read

    read(Download("http://localhost/", {}, b"<html>"), Reading())  # compile before any is timed
    gc.freeze()
    gc.enable()
    limit_memory()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    control = socket.socket(fileno=sys.stdin.fileno())
    control.setblocking(True)  # whatever the caller's default timeout
    with suppress(OSError):  # the caller explains a worker that does not start
        while descriptors := socket.recv_fds(control, 1, 1)[1]:
            with Connection(descriptors[0]) as caller:
                _FORK.Process(target=_work, args=(caller, control, read)).start()
    for worker in multiprocessing.active_children():
        worker.kill()
        worker.join()
    os._exit(0)  # unloading Numba takes a while, and the caller waits


def limit_memory() -> None:
    with suppress(ValueError, OSError):  # the limit may be lower already
        resource.setrlimit(resource.RLIMIT_DATA, (WORKER_BYTES, WORKER_BYTES))


def _work(
    caller: Connection, control: socket.socket, read: Callable[[Download, Reading], object]
) -> None:
    control.close()
    with suppress(EOFError, OSError):
        caller.send("ready")
        while True:
            downloads, reading, seconds = caller.recv()
            results = []
            for download in downloads:
                # Its signal kills, even inside C code.
                signal.setitimer(signal.ITIMER_VIRTUAL, seconds * _time_factor(download))
                results.append(read(download, reading))
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            caller.send(results)


def _time_factor(download: Download) -> int:
    large = download.sitemap or download.seed or download.body.startswith(_LARGE_FILES)
    return LARGE_TIME_FACTOR if large else 1


if __name__ == "__main__":
    main()
