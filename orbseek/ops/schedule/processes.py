"""Runs a command within a time limit, and leaves none of its processes behind."""

import os
import signal
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, NamedTuple

GRACE = 8  # seconds to stop in; Docker kills a container after 10


class Ended(NamedTuple):
    status: int | None  # None if it ran out of time
    output: str


def supervise(
    command: list[str],
    limit: float | None,
    relay: Callable[[str], None],
    variables: dict[str, str] | None = None,
) -> Ended:
    """Run a command, passing on what it says on stderr. It does not outlive an interruption."""
    process = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        errors="replace",
        env=os.environ | (variables or {}),
        start_new_session=True,  # Ctrl-C reaches it once, through us
    )
    output: list[str] = []
    readers = [
        threading.Thread(target=_read, args=pair, daemon=True)
        for pair in ((process.stdout, output.append), (process.stderr, relay))
    ]
    try:
        for reader in readers:
            reader.start()
        status: int | None = process.wait(limit)
    except subprocess.TimeoutExpired:
        status = None
    finally:
        _stop(process)
        for reader in readers:
            reader.join(1)  # something that it left running may hold the pipe
    return Ended(status, "".join(output))


def _read(pipe: IO[str], take: Callable[[str], None]) -> None:
    with pipe:
        for line in pipe:
            take(line.rstrip("\n"))


def _stop(process: subprocess.Popen[str]) -> None:
    """End a process, with the workers that it would leave behind."""
    if process.poll() is not None and process.returncode >= 0:
        return
    try:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(GRACE)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
