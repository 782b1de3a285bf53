"""The program that `workers` starts. It loads the extractor, forks a worker for each connection
that comes in on its standard input, and ends them all when that closes, as when the caller dies.

The very first run does not wait for the extractor's loops to compile. One more process does that,
and the workers interpret them for the first pages. If the crawl ends first, that process goes on
until it has filled the cache, or short crawls would never get compiled loops.
"""

import fcntl
import gc
import multiprocessing
import os
import resource
import signal
import socket
import sys
from contextlib import suppress
from itertools import groupby
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path

from crawler.records import Download, FetchFailure, Page, Reading

LARGE_TIME_FACTOR = 6  # a PDF, an office file or what may be a sitemap gets this much longer
WORKER_BYTES = 4 << 30  # a small file can unpack to any size
# For each worker: enough pages for a first index. More would only take time from the compiler.
INTERPRETED_BYTES = 2 << 20
FINISHED = b"."  # what a caller sends last, unless it dies

_LARGE_FILES = (b"%PDF", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_EXAMPLE = Download("http://localhost/", {}, b"<html><head></head><body><a href=a>")
_FORK = multiprocessing.get_context("fork")


def main() -> None:
    gc.disable()  # importing Numba makes many objects and no garbage
    sys.modules["scipy"] = None  # type: ignore[assignment]  # or Numba loads it, for no use here
    from crawler.extract import loops
    from orbcore.jit import is_cached

    loops.interpreting = not is_cached(_load_loops)
    gc.freeze()
    gc.enable()
    limit_memory()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    compiler = _FORK.Process(target=_compile)
    if loops.interpreting:
        compiler.start()
    control = socket.socket(fileno=sys.stdin.fileno())
    control.setblocking(True)  # whatever the caller's default timeout
    message = b""
    with suppress(OSError):  # the caller explains a worker that does not start
        while True:
            message, descriptors, *_ = socket.recv_fds(control, 1, 1)
            if not descriptors:
                break
            with Connection(descriptors[0]) as caller:
                _FORK.Process(target=_work, args=(caller, control, compiler)).start()
    for child in multiprocessing.active_children():
        if not (child is compiler and message == FINISHED):
            child.kill()
            child.join()
    os._exit(0)  # unloading Numba takes a while, and the caller waits


def limit_memory() -> None:
    with suppress(ValueError, OSError):  # the limit may be lower already
        resource.setrlimit(resource.RLIMIT_DATA, (WORKER_BYTES, WORKER_BYTES))


def _load_loops() -> None:
    from crawler.extract import loops
    from crawler.extract.response import read

    loops.interpreting = False
    read(_EXAMPLE, Reading())


def _compile() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    for stream in range(3):  # or whoever reads the caller's output would wait for this too
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    with Path(__file__).open("rb") as lock:
        with suppress(OSError):
            fcntl.flock(lock, fcntl.LOCK_EX)  # another crawl may be compiling them already
        _load_loops()


def _work(caller: Connection, control: socket.socket, compiler: BaseProcess) -> None:
    from crawler.extract import loops

    control.close()
    room = INTERPRETED_BYTES
    with suppress(EOFError, OSError):
        caller.send("ready")
        while True:
            downloads, reading, seconds, is_retry = caller.recv()
            room -= sum(len(download.body) for download in downloads)
            # A page may have run out of time only because the loops were interpreted.
            patience = None if is_retry or room < 0 else 0
            if loops.interpreting and wait([compiler.sentinel], patience):
                _load_loops()
            caller.send(_read(downloads, reading, seconds))


def _read(downloads: list[Download], reading: Reading, seconds: float) -> list[Page | FetchFailure]:
    """Pages are read together. What may be large is read alone, to bound memory."""
    from crawler.extract.response import read_all

    results = []
    for is_large, alike in groupby(downloads, _may_be_large):
        for group in [[one] for one in alike] if is_large else [list(alike)]:
            allowed = seconds * (LARGE_TIME_FACTOR if is_large else 1)
            signal.setitimer(signal.ITIMER_VIRTUAL, allowed)  # its signal kills, even inside C code
            results += read_all(group, reading)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return results


def _may_be_large(download: Download) -> bool:
    return download.sitemap or download.seed or download.body.startswith(_LARGE_FILES)


if __name__ == "__main__":
    main()
