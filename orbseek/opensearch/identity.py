"""Which of an alias's indexes belong to a data folder.

A folder is known by the random name in its file push.name, which survives a move or a backup. If
that file is lost, the folder is known by its host and path.
"""

import os
import secrets
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from orbcore.errors import DataError, SettingsError
from orbcore.progress import Progress
from orbcore.store.folder import DataFolder
from orbcore.store.locks import try_lock
from orbseek.opensearch.alias import Label
from orbseek.opensearch.client import NAME, NAME_RULE


class Identity(NamedTuple):
    name: str
    place: str  # the host and the path
    kept_name: str  # in the folder's file. It differs from `name` only if that is newly given
    is_given: bool  # the operator chose `name`

    def own(self, labels: list[Label]) -> list[Label]:
        """The labels with this folder's name, or else those that were pushed from its place."""
        if named := [label for label in labels if label.name == self.name]:
            return named
        from_here = [label for label in labels if label.place == self.place]
        if self.is_given:  # a new name renames this folder's index, but takes over no other
            return [label for label in from_here if label.name == self.kept_name]
        return from_here

    def is_sure_of(self, label: Label) -> bool:
        """If not, this may be a copy of the label's folder, or another folder in its place."""
        return self.is_given or (label.name, label.place) == (self.name, self.place)


@contextmanager
def identified(folder: DataFolder, given: str, progress: Progress) -> Iterator[Identity]:
    """Locks the folder against other pushes. A given name is saved if the block succeeds."""
    if given and not NAME.fullmatch(given):
        raise SettingsError(f"{given!r} cannot name a data folder. Use {NAME_RULE}.")
    with ExitStack() as stack:
        file = _lock(folder, stack, progress)
        kept = folder.push_name.read_text(errors="replace").strip()
        if not NAME.fullmatch(kept):
            _write(file, kept := secrets.token_hex(4))
        place = f"{socket.gethostname()}:{folder.path.resolve()}".encode(errors="replace").decode()
        yield Identity(given or kept, place, kept, bool(given))
        if given and given != kept:
            _write(file, given)


def _lock(folder: DataFolder, stack: ExitStack, progress: Progress) -> int:
    """Waits its turn, as two schedules may share a folder."""
    is_announced = False
    while True:
        try:
            file = stack.enter_context(try_lock(folder.push_name, exclusive=True))
        except OSError as error:
            raise DataError(
                f"{folder.push_name} cannot be written: {error.strerror}. "
                "Push as the user who owns the data folder."
            ) from error
        if file is not None:
            return file
        stack.close()
        if not is_announced:
            progress(f"Waiting for another push of {folder.path} to finish.")
        is_announced = True
        time.sleep(0.2)


def _write(file: int, name: str) -> None:
    """In place, as the file is also the lock."""
    os.ftruncate(file, os.pwrite(file, f"{name}\n".encode(), 0))
    os.fsync(file)
