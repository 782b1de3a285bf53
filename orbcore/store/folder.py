"""The data folder.

orbseek.lock     held by the one process that writes; marks the folder as ours
pages/           the LMDB page store
generations/     one numbered folder for each index, and LIVE, which names the one in use
embeddings/      a cache of the semantic model's vectors
removals.json    the pages that the operator has banned, and others that are hidden
gate.json        what the gate remembers of recent builds
history.json     the latest runs, and how they ended
push.name        what OpenSearch knows this folder by; locked during a push
"""

import os
import re
import shlex
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from orbcore.errors import DataError, LockedError
from orbcore.progress import Progress, silent
from orbcore.store.locks import try_lock
from orbcore.store.truncation import is_whole

LOCK_ATTEMPTS = 10
MAX_REFRESH_WAIT = 15 * 60  # seconds
_REFRESHING = "refreshing "

_held: set[tuple[int, int, Path]] = set()  # the process, the thread and the lock


class DataFolder:
    def __init__(self, path: str | os.PathLike[str], config: Path | None = None) -> None:
        self.path = Path(path).expanduser().absolute()
        self.config = config  # the file that it is being used with
        self.lock = self.path / "orbseek.lock"
        self.pages = self.path / "pages"
        self.page_file = self.pages / "data.mdb"
        self.embeddings = self.path / "embeddings"
        self.generations = self.path / "generations"
        self.live = self.generations / "LIVE"
        self.removals = self.path / "removals.json"
        self.gate = self.path / "gate.json"
        self.history = self.path / "history.json"
        self.push_name = self.path / "push.name"

    def command(self, words: str) -> str:
        """An orbseek command on this folder and with its config, ready to paste anywhere."""
        config = f" --config {shlex.quote(str(self.config))}" if self.config else ""
        return f"orbseek {words} --data {shlex.quote(str(self.path))}{config}"

    def require(self) -> None:
        """Fail unless orbseek has written here. Commands that only read create nothing."""
        if self.live.exists() and not self.page_file.exists():
            raise DataError(
                f"{self.path} has an index, which can be searched, but no stored pages. "
                f"Put {self.pages} back from a backup, or crawl again: {self.command('run URL')}"
            )
        if not (self.is_ours() and self._has_pages()):
            raise DataError(
                f"There is no orbseek data in {self.path}. "
                "Name another folder with --data, or make some with: orbseek run URL"
            )

    def is_ours(self) -> bool:
        """People delete lock files that they take for stale, so an index will also do."""
        return self.lock.exists() or (self.live.exists() and self.page_file.exists())

    def damaged_pages(self, cause: str) -> DataError:
        return DataError(
            f"The page store is damaged: {cause}. Search does not use it, and is not affected. "
            f"Put the folder {self.pages} back from a backup, or move it away and crawl again."
        )

    @contextmanager
    def writing(self, is_refresh: bool = False, progress: Progress = silent) -> Iterator[None]:
        """Create the folder if need be, and be its only writer. A dead writer's lock is free.

        A thread that holds the lock may take it again. A refresh is short and may come every few
        minutes, so other writers wait for it to end."""
        self._create()
        holder = os.getpid(), threading.get_ident(), self.lock.resolve()
        if holder in _held:
            yield
            return
        with ExitStack() as stack:
            lock = self._take_lock(stack, 0 if is_refresh else MAX_REFRESH_WAIT, progress)
            self._has_pages()
            with suppress(OSError):  # a full disk must not stop the work that would free it
                os.ftruncate(lock, 0)
                doing = _REFRESHING if is_refresh else ""
                os.write(lock, f"Process {os.getpid()} ({doing}since {now()})".encode())
            stack.callback(_held.discard, holder)
            _held.add(holder)
            yield

    def is_busy(self) -> bool:
        with suppress(FileNotFoundError), try_lock(self.lock, exclusive=False) as lock:
            return lock is None
        return False

    def writer(self) -> int | None:
        """The id of the process that is writing, as its own PID namespace numbers it."""
        named = self.is_busy() and re.match(rb"Process (\d+)", self.lock.read_bytes())
        return int(named[1]) if named else None

    def _take_lock(self, stack: ExitStack, patience: float, progress: Progress) -> int:
        deadline, is_waiting = time.monotonic() + patience, False
        while (lock := self._try_lock(stack)) is None:
            holder = self.lock.read_text() or "Another process"
            if _REFRESHING not in holder or time.monotonic() >= deadline:
                raise LockedError(
                    f"{holder} is writing to {self.path}. Try again when it has finished."
                )
            if not is_waiting:
                is_waiting = True
                progress(f"{holder} is writing to {self.path}. Waiting for it to finish.")
        return lock

    def _try_lock(self, stack: ExitStack) -> int | None:
        for _ in range(LOCK_ATTEMPTS):
            try:
                with ExitStack() as attempt:
                    lock = attempt.enter_context(try_lock(self.lock, exclusive=True))
                    if lock is not None:
                        stack.push(attempt.pop_all())
                        return lock
            except OSError as error:
                raise DataError(
                    f"{self.path} cannot be written to: {error.strerror}. Give --data a folder "
                    f"that you can write to, such as a copy made by: {self.command('backup NEW')}"
                ) from error
            time.sleep(0.01)  # `is_busy` holds the lock too, for a moment
        return None

    def _has_pages(self) -> bool:
        """Whether there is a page store. One that LMDB would crash on, or start afresh, fails."""
        if not self.page_file.exists():
            return False
        if not self.page_file.stat().st_size and not self.live.exists():
            return False  # its first writer is only starting, or died doing so
        if not is_whole(self.page_file):
            raise self.damaged_pages(f"{self.page_file} has been truncated or overwritten")
        return True

    def _create(self) -> None:
        if self.is_ours():
            return
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            foreign = [path for path in self.path.iterdir() if path.name != "lost+found"]
            if foreign and not self.lock.exists():  # a second run may have just made it
                raise DataError(
                    f"{self.path} holds files that are not orbseek's, such as {foreign[0].name}. "
                    "Give --data a new or empty folder."
                )
            self.path.chmod(0o700)
            self.lock.touch()
        except OSError as error:
            raise DataError(
                f"{self.path} cannot be the data folder: {error.strerror}. "
                "Give --data a folder that you can write to."
            ) from error


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def replace_file(path: Path, text: str) -> None:
    """Write a small file so that a reader, or a crash, sees all of it or none."""
    aside = path.with_name(path.name + ".new")
    aside.write_text(text, encoding="utf-8")
    flush(aside)
    aside.replace(path)
    flush(path.parent)


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
