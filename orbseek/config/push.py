"""Where `orbseek push` sends the index."""

from dataclasses import dataclass

from orbcore.settings import setting


@dataclass(frozen=True)
class PushSettings:
    url: str = setting(
        "",
        'OpenSearch and an alias, such as "http://localhost:9200/docs". '
        "`orbseek schedule` pushes there after each run.",
    )
    exposed_origins: tuple[str, ...] = setting(
        (), "Private sites whose pages the readers of OpenSearch may have."
    )
    name: str = setting("", "What OpenSearch knows this data folder by. The default is random.")
