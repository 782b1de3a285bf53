"""What an operator can choose about serving."""

import re
from dataclasses import dataclass

from orbcore.errors import SettingsError
from orbcore.settings import setting

TOKEN_VARIABLE = "ORBSEEK_TOKEN"
MAX_WORKERS = 8  # by default: each takes its own memory, and few sites need more


@dataclass(frozen=True)
class ServeSettings:
    host: str = setting(
        "127.0.0.1", "The address to listen on. Any but loopback needs a token, or `public`."
    )
    port: int = setting(8080, "The port. 0 is any free one.", least=0, most=65535)
    title: str = setting("orbseek", "The name on the pages, and in a browser's list of engines.")
    prefix: str = setting("", "A folder to serve everything under, such as /search.")
    token_file: str = setting(
        "", f"A file that holds the token. Without it, {TOKEN_VARIABLE} is read.", path=True
    )
    public: bool = setting(False, "Let anyone search. The operator's pages still need the token.")
    allowed_hosts: tuple[str, ...] = setting(
        (), "The names that visitors reach the server by, besides this machine's own."
    )
    exposed_origins: tuple[str, ...] = setting(
        (), "Origins behind a login or on a private address that the public may search even so."
    )
    cors_origins: tuple[str, ...] = setting((), "Origins whose scripts may call the API.")
    log_queries: bool = setting(False, "Keep queries and their numbers of hits, but not who asked.")
    keep_queries: str = setting("30d", "How long a logged query is kept.")
    time_limit: float = setting(
        0.8, "Seconds after which a query is stopped and refused.", least=0.001, most=3600
    )
    workers: int = setting(
        0, f"Processes. 0 is one a core, up to {MAX_WORKERS}.", least=0, most=256
    )

    @property
    def root(self) -> str:
        """The prefix as it starts every path: empty, or with a slash before it and none after."""
        root = f"/{self.prefix.strip('/')}".rstrip("/")
        if not re.fullmatch(r"(/[\w~-][\w.~-]*)*", root, re.ASCII):
            raise SettingsError(
                f"The prefix {self.prefix!r} is not a folder like /search. "
                "It may have letters, digits, and . _ ~ - between its slashes."
            )
        return root
