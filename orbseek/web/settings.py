"""What an operator can choose about serving."""

from dataclasses import dataclass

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
    time_limit: float = setting(
        0.8, "Seconds after which a query is stopped and refused.", least=0.001, most=3600
    )
    workers: int = setting(
        0, f"Processes. 0 is one a core, up to {MAX_WORKERS}.", least=0, most=256
    )
