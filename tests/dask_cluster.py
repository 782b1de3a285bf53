"""A Dask scheduler and its workers, as separate processes on 127.0.0.1, and what to compare."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from orbcore.store.folder import DataFolder
from orbcore.store.generations import Generation
from orbcore.store.pages import PageStore

DASK = str(Path(sys.executable).with_name("dask"))
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def documents(data):
    with PageStore(DataFolder(data)) as pages:
        return list(pages.packed_documents())


def arrays(data):
    files = Generation.live(DataFolder(data)).path.iterdir()
    return {file.name: file.read_bytes() for file in files if file.name != "manifest.json"}


class Dask:
    def __init__(self, workers=0, options=()):
        self._scratch = tempfile.TemporaryDirectory()
        self._folder, self._options = Path(self._scratch.name), list(map(str, options))
        self._processes = []
        found = self._folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", found)
        self._until(lambda: found.exists() and found.read_text().endswith("}"))
        self.address = json.loads(found.read_text())["address"]
        self.workers = self.add_workers(workers)

    def add_workers(self, count, nanny=False, **environment):
        """Start them, and wait until they have joined. Only a nanny restarts one that dies."""
        log = self._folder / "log"
        joined = log.read_text().count("Registered to")
        options = ["--nthreads", "1", "--nanny" if nanny else "--no-nanny"]
        started = [
            self._start("worker", self.address, *options, **environment) for _ in range(count)
        ]
        self._until(lambda: log.read_text().count("Registered to") >= joined + count)
        return started

    def kill(self, process):
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for process in self._processes:
            if process.returncode is None:
                self.kill(process)
        self._scratch.cleanup()

    def _start(self, *arguments, **environment):
        with (self._folder / "log").open("a") as log:
            process = subprocess.Popen(
                [DASK, *map(str, arguments), *LOCAL, *self._options],
                cwd=self._folder,
                env=os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self._folder)} | environment,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._processes.append(process)
        return process

    def _until(self, ready):
        deadline = time.monotonic() + 60
        while not ready():
            if time.monotonic() > deadline:
                log = (self._folder / "log").read_text()
                self.__exit__()
                raise TimeoutError(log)
            time.sleep(0.05)
