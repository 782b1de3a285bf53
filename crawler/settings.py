"""What an operator can say about a crawl. Importing this loads no heavy library."""

from dataclasses import dataclass

from store.settings import setting


@dataclass(frozen=True)
class CrawlSettings:
    seeds: tuple[str, ...] = setting(
        (), "Where to start. Each seed's scope is its own origin, under its own folder."
    )
    include: tuple[str, ...] = setting(
        (), "Regular expressions. If there are any, a URL in scope must contain a match of one."
    )
    exclude: tuple[str, ...] = setting(
        (), "Regular expressions. A URL that contains a match of any is not fetched."
    )
    max_pages: int = setting(100_000, "The most pages to store from each seed.", least=1)
    max_depth: int = setting(100, "The most links to follow from a seed to a page.", least=0)
    user_agent: str = setting(
        "orbseek/0.1 (self-hosted search crawler)",
        "How the crawler names itself. robots.txt rules are matched against the first word.",
    )
    connections_per_host: int = setting(
        2, "The most requests at once to a host that is not this machine.", least=1, most=64
    )
    delay: float = setting(
        0.1, "The fewest seconds between requests to a host that is not this machine.", least=0
    )
    timeout: float = setting(30.0, "Seconds allowed for one whole response.", least=0.1)
    max_body_bytes: int = setting(
        16 * 1024 * 1024, "Larger pages are skipped, measured after decompression.", least=1024
    )
    workers: int = setting(0, "Processes that extract pages; 0 means one for each core.", least=0)


@dataclass(frozen=True)
class SeedOptions:
    """The command line's choices for a seed. Where one is None, `CrawlSettings` decides."""

    include: tuple[str, ...] | None = None
    exclude: tuple[str, ...] | None = None
    max_pages: int | None = None
    max_depth: int | None = None
