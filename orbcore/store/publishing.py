"""Makes a finished build the live generation, and deletes those that are no longer kept.

A build is written to `generations/building`, and published by renaming that folder and then
rewriting LIVE. `generations` describes the files.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from orbcore.errors import DataError
from orbcore.store.folder import DataFolder, flush
from orbcore.store.generations import (
    INTERIM,
    MANIFEST,
    GenerationWriter,
    live_and_rejected,
    live_name,
    names,
    numbered,
    switch,
)

DISCARDED = "discarded.json"  # the manifest of a generation that is being deleted


@contextmanager
def building(folder: DataFolder, keep: int) -> Iterator[GenerationWriter]:
    """A place to build in. Whatever is not published from it is cleared away, and so are all
    but the last `keep` generations."""
    path = folder.generations / "building"
    _clean_up(folder, keep)
    try:
        path.mkdir(parents=True)
        yield GenerationWriter(path)
    except OSError as error:
        raise DataError(
            f"The new index could not be written to {path}: {error.strerror}. "
            f"The live index is unchanged. Put that right, then run: {folder.command('build')}"
        ) from error
    finally:
        _clean_up(folder, keep)


def publish(folder: DataFolder, sealed: Path, live_is_sound: bool) -> str:
    """Make a sealed build the live generation, and return its name. Those that were rejected or
    damaged are not worth rolling back to."""
    unwanted = live_and_rejected(folder)[1 if live_is_sound else 0 :]
    earlier = [name for name in names(folder) if name not in unwanted]
    name = f"{max((int(path.name) for path in numbered(folder)), default=0) + 1:06d}"
    _make_live(folder, sealed, name, earlier)
    return name


def publish_interim(folder: DataFolder, sealed: Path) -> str:
    """Publish a build of an unfinished first crawl, in a folder with no complete generation."""
    last = (live_name(folder) or "").removeprefix(INTERIM)
    name = f"{INTERIM}{int(last) + 1 if last.isdecimal() else 1}"
    _make_live(folder, sealed, name, [])
    return name


def discard(folder: DataFolder, name: str) -> None:
    """Delete a generation that is no longer live."""
    _keep_only(folder, [other for other in names(folder) if other != name])


def _make_live(folder: DataFolder, sealed: Path, name: str, earlier: list[str]) -> None:
    sealed.rename(folder.generations / name)
    flush(folder.generations)
    switch(folder, name)
    _keep_only(folder, [*earlier, name])


def _clean_up(folder: DataFolder, keep: int) -> None:
    shutil.rmtree(folder.generations / "building", ignore_errors=True)
    finished, needed = names(folder), live_and_rejected(folder)
    kept = [name for name in finished if name in (*finished[-keep:], *needed)]
    _keep_only(folder, kept or needed)  # with none kept, the live one is interim


def _keep_only(folder: DataFolder, kept: list[str]) -> None:
    """Delete the other generations, but no file that someone else has put among them."""
    for path in (*numbered(folder), *folder.generations.glob(f"{INTERIM}*")):
        if path.name in kept:
            continue
        with suppress(OSError):
            (path / MANIFEST).rename(path / DISCARDED)
        if (path / DISCARDED).exists():
            # Where its own manifest is damaged, the newest one names the same files.
            manifests = [path / DISCARDED, *(path.with_name(name) / MANIFEST for name in kept[-1:])]
            ours = next(filter(None, map(_array_names, manifests)), set())
            with suppress(OSError):
                for name in ours.intersection(file.name for file in path.iterdir()):
                    (path / name).unlink()
                (path / DISCARDED).unlink()
        with suppress(OSError):
            path.rmdir()


def _array_names(manifest: Path) -> set[str]:
    try:
        return set(json.loads(manifest.read_bytes())["arrays"])
    except OSError, ValueError, KeyError, TypeError:
        return set()
