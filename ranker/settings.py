"""What an operator can choose about ranking by links."""

from dataclasses import dataclass

from orbcore.settings import setting


@dataclass(frozen=True)
class RankSettings:
    damping: float = setting(
        0.85, "The chance that PageRank's surfer follows a link.", least=0, most=0.99
    )
    trusted: tuple[str, ...] = setting(
        (), "The ids or URLs of the pages that the surfer jumps to. With none, it is every page."
    )
    boost: float = setting(
        0.3,
        "The most that PageRank adds to a cosine, as a share of it. 0 is off.",
        least=0,
        most=100,
    )
