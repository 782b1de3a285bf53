"""What an operator can say about a crawl. Importing this loads no heavy library."""

from dataclasses import dataclass
from typing import Any

from orbcore.settings import setting, table

SCOPES = ("folder", "host", "domain", "web")


@dataclass(frozen=True, repr=False)
class Login:
    """One origin's credentials. In any value, ${NAME} is read from the environment."""

    user: str = setting("", "The name for the form, or else for Basic authentication.")
    password: str = setting("", "Its password.")
    form: str = setting("", "The page that has the login form.")
    fields: dict[str, str] = table(str, "The form's fields by name.", 'domain = "STAFF"')  # noqa: RUF009
    token: str = setting("", "A bearer token.")
    cookies: str = setting("", "A cookies.txt that a browser exported.", path=True)
    headers: dict[str, str] = table(str, "Further headers.", 'X-Api-Key = "${API_KEY}"')  # noqa: RUF009


@dataclass(frozen=True)
class CrawlSettings:
    seeds: tuple[str, ...] = setting((), "Where to start: pages, sitemaps or feeds.")
    seeds_file: str = setting("", "A file of further seeds, one on each line.", path=True)
    scope: str = setting(
        "auto",
        "How far from a seed to go. auto is as it was last crawled, and at first its folder.",
        choices=("auto", *SCOPES),
    )
    hosts: tuple[str, ...] = setting(
        (), "Further hosts that are in scope. *.example.org takes in its subdomains too."
    )
    include: tuple[str, ...] = setting(
        (), "Regular expressions. If there are any, a URL in scope must contain a match of one."
    )
    exclude: tuple[str, ...] = setting(
        (), "Regular expressions. A URL that contains a match of any is not fetched."
    )
    max_pages: int = setting(100_000, "The most pages to store from each seed.", least=1)
    max_depth: int = setting(100, "The most links to follow from a seed to a page.", least=0)
    max_pages_per_host: int = setting(
        0, "The most pages that a seed stores from one host; 0 is no limit.", least=0
    )
    max_seconds: float = setting(
        0.0, "Stop after this long, and let the next run resume; 0 is no limit.", least=0
    )
    expire_after: int = setting(
        3, "A page leaves when so many crawls in a row fail on it or do not reach it.", least=1
    )
    skip_views: bool = setting(
        True, "Stop asking for URLs of a kind that keeps giving only views of other pages."
    )
    ignore_nofollow: tuple[str, ...] = setting(
        (), "Hosts of your own, whose pages' links are followed whatever their robots tags say."
    )
    ignore_noindex: tuple[str, ...] = setting(
        (), "Hosts of your own, whose pages are indexed whatever their robots tags say."
    )
    content_selectors: tuple[str, ...] = setting(
        (), "CSS selectors of a page's content. In a page with a match, the rest is template."
    )
    template_selectors: tuple[str, ...] = setting(
        (), "CSS selectors of menus and the like, which stay out of matches and snippets."
    )
    render: tuple[str, ...] = setting(
        (), "Regular expressions. A page whose URL contains a match is rendered in Chromium."
    )
    browser: str = setting("", "The Chromium program, if it is not on PATH.", path=True)
    user_agent: str = setting(
        "orbseek/0.1 (self-hosted search crawler)",
        "How the crawler names itself. robots.txt rules are matched against the first word.",
    )
    connections: int = setting(512, "The most requests at once, over all hosts.", least=1)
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
    proxy: str = setting(
        "", "An HTTP proxy's URL. With none, HTTP_PROXY, HTTPS_PROXY and NO_PROXY decide."
    )
    ca_file: str = setting(
        "", "A PEM file of authorities to trust besides the system's.", path=True
    )
    workers: int = setting(0, "Processes that extract pages; 0 means one for each core.", least=0)
    logins: dict[str, Login] = table(  # noqa: RUF009
        Login,
        "Credentials by origin: user and password, a form and its fields, token, cookies (a "
        "cookies.txt) and headers. ${NAME} is read from the environment.",
        '[crawl.logins."https://wiki.example.org"]\nuser = "search"\npassword = "${WIKI_PASSWORD}"',
    )
    scrapy: dict[str, Any] = table(  # noqa: RUF009
        object,
        "Scrapy settings. Middlewares, pipelines and extensions add to orbseek's own.",
        '[crawl.scrapy]\nDOWNLOADER_MIDDLEWARES = { "my.Signer" = 500 }',
    )

    @property
    def robot_name(self) -> str:
        """What robots.txt and robots tags call this crawler."""
        return self.user_agent.split()[0].partition("/")[0].lower()
