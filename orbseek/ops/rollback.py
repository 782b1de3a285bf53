"""Going back to an earlier generation."""

from dataclasses import dataclass

from orbcore.errors import DataError
from orbcore.store import generations, history
from orbcore.store.generations import Generation
from orbseek.config import Location, load


@dataclass(frozen=True)
class RollbackReport:
    generation: str
    documents: int
    built: str
    rejected: list[str]


def rollback(
    data: Location = None, *, config: Location = None, to: str | int | None = None
) -> RollbackReport:
    """Make the previous generation live, or any that is kept. The later ones count as rejected."""
    folder = load(data, config).folder
    folder.require()
    with history.recording(folder, "rollback") as run:
        kept, live = generations.names(folder), generations.live_name(folder)
        earlier = kept[: kept.index(live)] if live in kept else kept
        name = next(reversed(earlier), "") if to is None else str(to).zfill(6)
        if name not in kept:
            wanted = "earlier generation" if to is None else f"generation {to}"
            raise DataError(
                f"{folder.path} has no {wanted}. "
                + (f"It keeps: {', '.join(kept)}." if kept else "Nothing has been built.")
            )
        chosen = Generation(folder, name)
        chosen.verify()
        rejected = kept[kept.index(name) + 1 :]
        generations.switch(folder, name, *rejected)
        run.detail = f"Generation {name} is live."
    return RollbackReport(name, chosen.documents, chosen.manifest["built"], rejected)
