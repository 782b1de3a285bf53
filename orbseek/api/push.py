"""Sends the live index to OpenSearch."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from orbcore.errors import DataError, SettingsError
from orbcore.extras import missing_extra
from orbcore.progress import Progress, silent
from orbcore.store.folder import DataFolder
from orbcore.store.generations import Generation
from orbcore.store.removals import Removals
from orbseek.config import Location, Several, load, several
from orbseek.exposure import origins, require_exposed
from orbseek.wording import counted

if TYPE_CHECKING:
    from orbseek.opensearch.client import Target
    from orbseek.opensearch.sync import PushReport


def push(
    url: str | None = None,
    data: Location = None,
    *,
    config: Location = None,
    expose: Several = (),
    name: str | None = None,
    full: bool = False,
    progress: Progress = silent,
) -> PushReport:
    """Make the alias that `url` ends in hold this folder's live pages, by sending what differs.
    With `full`, send them all to a new index, which then replaces the old."""
    loaded = load(data, config)
    folder, settings = loaded.folder, loaded.push
    exposed = origins((*settings.exposed_origins, *several(expose)))
    target = checked_target(url or settings.url)
    from orbseek.opensearch.client import connected
    from orbseek.opensearch.documents import Documents
    from orbseek.opensearch.identity import identified
    from orbseek.opensearch.sync import PushReport, Sync

    _pushable(folder, exposed)  # before anything is written to the folder
    with identified(folder, name or settings.name, progress) as identity:
        generation = _pushable(folder, exposed)  # again, as the lock may have been long in coming
        documents = Documents(generation, Removals.read(folder))
        report = PushReport(str(target), generation.name, len(documents.keys))
        with connected(target, progress) as client:
            Sync(client, target.alias, identity, documents).run(report, full, progress)
    report.summary = (
        f"{target} has generation {generation.name}, of {counted(report.pages, 'page')}: "
        f"{report.sent:,} sent, {report.deleted:,} deleted, "
        f"{report.unchanged:,} unchanged."
    )
    if report.rejected:
        report.summary += f" OpenSearch rejected {len(report.rejected):,}."
    return report


def checked_target(url: str) -> Target:
    """The client is an extra, so nothing that needs it may be imported before this."""
    if not find_spec("opensearchpy"):
        raise SettingsError(missing_extra("A push", "opensearch"))
    from orbseek.opensearch.client import Target

    return Target.parse(url)


def _pushable(folder: DataFolder, exposed: set[str]) -> Generation:
    generation = Generation.live(folder)
    if generation.is_interim:
        raise DataError(
            f"The first crawl of {folder.path} has not finished, so its index has not passed the "
            f"gate. Wait for it, or finish it with: {folder.command('run')}"
        )
    require_exposed([generation], exposed, "To let the readers of OpenSearch have them, add")
    return generation
