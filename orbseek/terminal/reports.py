"""Prints what the commands that import, build and operate report."""

import time
from datetime import datetime
from typing import TYPE_CHECKING

from orbcore.store.folder import DataFolder
from orbcore.text import printable
from orbseek import durations
from orbseek.terminal.crawls import show_crawl_status
from orbseek.terminal.output import notice, show_json
from orbseek.wording import counted

if TYPE_CHECKING:
    from crawler.importers.batches import ImportReport
    from orbseek.api.build import BuildReport
    from orbseek.ops.backup import BackupReport
    from orbseek.ops.check import CheckReport
    from orbseek.ops.remove import RemoveReport
    from orbseek.ops.rollback import RollbackReport
    from orbseek.ops.status import Status

SHOWN = 5  # runs, and bans; `--json` has them all


def show_import(report: ImportReport, folder: DataFolder) -> None:
    links = f" and {counted(report.links, 'link')}" if report.links else ""
    print(
        f"Imported {counted(report.documents, 'document')}{links} in {report.seconds:.1f} s: "
        f"{report.added:,} new, {report.replaced:,} replaced, {report.unchanged:,} unchanged."
    )
    skipped = {**report.skipped, **({"bad records": report.bad} if report.bad else {})}
    if skipped:
        print(f"Skipped {sum(skipped.values()):,}:")
    for reason, count in skipped.items():
        print(f"{count:9,}  {reason}")
    if report.added or report.replaced or report.links:
        notice(f"To make them searchable, run: {folder.command('build')}")


def show_build(report: BuildReport) -> None:
    if report.outcome == "published":
        print(
            f"Indexed {counted(report.documents, 'page')}, {counted(report.terms, 'term')} "
            f"and {counted(report.links, 'link')} in {report.seconds:.1f} s."
        )
    print(report.summary, flush=True)


def show_status(status: Status, folder: DataFolder) -> None:
    def row(label: str, text: str) -> None:
        for number, line in enumerate(text.split("\n")):
            print(f"{'' if number else label:9}{printable(line)}")

    row("Data", status.data)
    row("Stored", f"{counted(status.stored, 'page')}, {counted(status.queued, 'URL')} queued")
    if status.built:
        row(
            "Indexed",
            f"{counted(status.indexed, 'page')} in generation {status.generation}, "
            f"{_megabytes(status.index_bytes)}, built {_ago(status.built)}",
        )
    else:
        remedy = "build" if status.stored else "run URL"
        row("Indexed", f"nothing that can be searched; run: {folder.command(remedy)}")
    if others := [name for name in status.generations if name != status.generation]:
        row("Kept", ", ".join(others))
    for seed in status.seeds:
        since = seed.last_success and durations.spoken(time.time() - seed.last_success)
        success = f"crawled {since} ago" if since else "never crawled to the end"
        row("Seed", f"{seed.url}: {seed.stored:,} stored, {seed.queued:,} queued, {success}")
        if seed.error:
            row("", seed.error)
    bans = [*(f"{prefix} and all under it" for prefix in status.removed_prefixes), *status.removed]
    for ban in bans[:SHOWN]:
        row("Removed", ban)
    if len(bans) > SHOWN:
        row("", f"and {len(bans) - SHOWN:,} more, which --json lists")
    for run in reversed(status.runs[-SHOWN:]):
        took = f" after {durations.spoken(run.seconds)}" if run.seconds >= 1 else ""
        row("Run", f"{_ago(run.started)}, {run.command}: {run.outcome}{took}. {run.detail}".strip())
    show_crawl_status(status)


def show_rollback(report: RollbackReport) -> None:
    pages = counted(report.documents, "page")
    print(f"Generation {report.generation} is live: {pages}, built {_ago(report.built)}.")
    if report.rejected:
        print(f"The changes of {', '.join(report.rejected)} now need --force to be published.")


def show_check(report: CheckReport) -> None:
    if report.ok:
        pages, indexes = counted(report.documents, "page"), len(report.generations)
        print(f"No damage found in {pages} and {counted(indexes, 'generation')}.")


def show_backup(report: BackupReport) -> None:
    index = f" and generation {report.generation}" if report.generation else ""
    pages = counted(report.stored, "page")
    print(f"Copied {pages}{index} to {printable(report.path)}: {_megabytes(report.bytes)}.")


def show_removal(report: RemoveReport) -> None:
    if report.lifted:
        print(f"{'Would lift' if report.dry_run else 'Lifted'} {counted(report.lifted, 'ban')}.")
        return
    seeds = f" and {counted(report.seeds, 'seed')}" if report.seeds else ""
    print(
        f"{'Would remove' if report.dry_run else 'Removed'} {counted(report.removed, 'page')}"
        f"{seeds} from the store, and {report.hidden:,} from the live results."
    )
    if not (report.removed or report.hidden or report.dry_run):
        notice("No page matched, but the ban is kept. For all under a URL, use --prefix URL.")


def show_event(as_json: bool, event: str, message: str, **facts: object) -> None:
    """One line of a schedule's log."""
    at = datetime.now().astimezone().isoformat(timespec="seconds")
    if as_json:
        show_json({"time": at, "event": event, "message": message, **facts})
    else:
        status = f" (exit {facts['status']})" if facts.get("status") else ""
        print(f"{at} {event}{status}: {printable(message)}", flush=True)


def _ago(moment: str) -> str:
    return f"{durations.spoken(durations.age(moment))} ago"


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
