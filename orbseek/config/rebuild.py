"""What an operator can choose about unattended rebuilds."""

from dataclasses import dataclass

from orbcore.settings import setting, table


@dataclass(frozen=True)
class RebuildSettings:
    max_page_loss: float = setting(
        0.3,
        "The share of its pages that the index, or one host, may lose in a build. 1 is any.",
        least=0,
        most=1,
    )
    max_text_loss: float = setting(0.5, "The same, for the amount of text.", least=0, most=1)
    title_sample: int = setting(
        20, "How many pages must still be found by their titles. 0 is none.", least=0, most=10_000
    )
    pinned: dict[str, str] = table(  # noqa: RUF009
        str,
        "Queries, each with a URL that a new index must have among its first ten hits.",
        '[rebuild.pinned]\n"reset password" = "https://example.org/docs/accounts"',
    )
    keep_generations: int = setting(
        3, "How many indexes stay on disk, the live one included.", least=1, most=1000
    )
    schedule: str = setting(
        "", 'When `orbseek schedule` runs: a cron expression, or an interval such as "6h".'
    )
    time_limit: str = setting(
        "", 'A scheduled run that lasts longer than this, such as "4h", is stopped and fails.'
    )
    on_failure: str = setting(
        "", "A shell command to run when a scheduled run fails. The reason is its standard input."
    )
