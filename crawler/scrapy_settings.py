"""The Scrapy settings that users give in `[crawl.scrapy]`: each works, or is refused by name."""

from collections.abc import Container
from fnmatch import fnmatchcase
from typing import Any

from scrapy.utils.log import configure_logging
from scrapy.utils.misc import load_object

from orbcore.errors import SettingsError

COMPONENTS = (
    "DOWNLOADER_MIDDLEWARES",
    "SPIDER_MIDDLEWARES",
    "ITEM_PIPELINES",
    "EXTENSIONS",
    "ADDONS",
)
MAX_PRIORITY = 100_000  # users' components stay between orbseek's first and last

# Scrapy's optional parts. Most are off until a setting turns them on.
_STOCK_MIDDLEWARES = {
    "scrapy.downloadermiddlewares.defaultheaders.DefaultHeadersMiddleware": 400,
    "scrapy.downloadermiddlewares.stats.DownloaderStats": 850,
    "scrapy.downloadermiddlewares.httpcache.HttpCacheMiddleware": 900,
}
_STOCK_EXTENSIONS = [
    "corestats.CoreStats", "logcount.LogCount", "logstats.LogStats", "closespider.CloseSpider",
    "feedexport.FeedExporter", "throttle.AutoThrottle", "memusage.MemoryUsage",
    "memdebug.MemoryDebugger", "event_loop_lag.EventLoopLagMonitor",
]  # fmt: skip

# Why a setting cannot work, and the patterns of their names.
_REFUSED = {
    "Set `user_agent` under [crawl]": "USER_AGENT ROBOTSTXT_USER_AGENT",
    "Set `timeout` under [crawl]": "DOWNLOAD_TIMEOUT",
    "Set `max_body_bytes` under [crawl]": "DOWNLOAD_MAXSIZE DOWNLOAD_WARNSIZE",
    "Set `max_depth` under [crawl]": "DEPTH_*",
    "Set `proxy` under [crawl]": "HTTPPROXY_*",
    "Give logins under [crawl.logins]": "HTTPAUTH_* COOKIES_*",
    "Certificates are always verified; to trust another, set `ca_file` under [crawl]": (
        "DOWNLOAD_VERIFY_CERTIFICATES DOWNLOAD_TLS_* DOWNLOADER_CLIENT*"
    ),
    "orbseek always obeys robots.txt": "ROBOTSTXT_*",
    "The frontier in the data folder is the scheduler, and a crawl resumes from it": (
        "SCHEDULER* DUPEFILTER_* JOBDIR*"
    ),
    "orbseek has its own part for this, which has no such setting": (
        "RETRY_* REDIRECT_* METAREFRESH_* HTTPERROR_* REFERER_* REFERRER_* URLLENGTH_* OFFSITE_* "
        "COMPRESSION_* JSONVALIDATION_* STICKY_META_*"
    ),
    "Downloads go through orbseek's handler, which guards private addresses": (
        "DOWNLOADER DOWNLOAD_HANDLERS DOWNLOAD_BIND_ADDRESS DOWNLOAD_FAIL_ON_DATALOSS DNS* "
        "CONCURRENT_REQUESTS_PER_IP"
    ),
    "The crawl runs on its own asyncio loop, with no Twisted reactor": (
        "TWISTED_* REACTOR_* ASYNCIO_EVENT_LOOP FORCE_CRAWLER_PROCESS"
    ),
    "A crawl opens no listener": "TELNETCONSOLE_* REMOTE_CONTROL_*",
    "It would replace orbseek's own components; use the name without _BASE": (
        "DOWNLOAD*_BASE SPIDER_MIDDLEWARES_BASE ITEM_PIPELINES_BASE EXTENSIONS_BASE"
    ),
    "orbseek has one spider; for your own, see orbseek.pipelines.StorePipeline": (
        "SPIDER_MODULES SPIDER_LOADER_*"
    ),
}
# These only say what holds anyway.
_AS_IT_IS = {
    "ROBOTSTXT_OBEY": True,
    "COOKIES_ENABLED": True,
    "RETRY_ENABLED": True,
    "REDIRECT_ENABLED": True,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
}


def check(given: dict[str, Any], only: Container[str] = COMPONENTS) -> None:
    """Imports the components of `only` these settings, as a cluster's machines each run some."""
    for name, value in given.items():
        if name != name.upper():
            raise _refusal(name, f"Scrapy's settings are in capitals: write {name.upper()}")
        if name in _AS_IT_IS and _AS_IT_IS[name] == value:
            continue
        for why, patterns in _REFUSED.items():
            if any(fnmatchcase(name, pattern) for pattern in patterns.split()):
                raise _refusal(name, why)
        if name in (*COMPONENTS, "DEFAULT_REQUEST_HEADERS") and not isinstance(value, dict):
            raise _refusal(name, f'It must be a table, such as {name} = {{ "my.Name" = 500 }}')
        if name in COMPONENTS:
            _check_components(name, value, name in only)


def with_users_settings(own: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Scrapy's optional parts cost time on each page, so they load only if there are settings."""
    if not given:
        return own
    settings = own | given
    for name in given.keys() & COMPONENTS:  # TOML has no null
        settings[name] = {path: None if at is False else at for path, at in given[name].items()}
    headers = given.get("DEFAULT_REQUEST_HEADERS", {})
    return settings | {
        "DEFAULT_REQUEST_HEADERS": own["DEFAULT_REQUEST_HEADERS"]
        | {name.title(): value for name, value in headers.items()},
        "DOWNLOADER_MIDDLEWARES_BASE": own["DOWNLOADER_MIDDLEWARES_BASE"] | _STOCK_MIDDLEWARES,
        "EXTENSIONS_BASE": {f"scrapy.extensions.{name}": 0 for name in _STOCK_EXTENSIONS},
    }


def asks_for_logs(given: dict[str, Any]) -> bool:
    return any(name.startswith("LOG_") for name in given)


def start_logging(given: dict[str, Any]) -> None:
    """This sets up the whole process's logging, so it is done only if a LOG_ setting asks."""
    if asks_for_logs(given):
        try:
            configure_logging(given)
        except (OSError, ValueError, TypeError) as error:
            raise _refusal("LOG_*", f"Logging does not start: {error}") from error


def _check_components(name: str, components: dict[Any, Any], must_import: bool) -> None:
    for path, priority in components.items():
        if isinstance(priority, dict):
            raise _refusal(name, f'Put each dotted name in quotes, as in "{path}.Name" = 500')
        if isinstance(path, str) and path.startswith("crawler."):
            raise _refusal(name, f"{path} is in orbseek's own package, and stays as it is")
        if priority is False or priority is None:
            continue
        if type(priority) not in (int, float) or not 0 <= priority <= MAX_PRIORITY:
            raise _refusal(name, f"{path} needs a number from 0 to {MAX_PRIORITY:,}, or false")
        try:
            if must_import:
                load_object(path)
        except Exception as error:
            raise _refusal(
                name,
                f"{path} cannot be loaded: {type(error).__name__}: {str(error).rstrip('.')}. "
                "Install its module beside orbseek, or name its folder in PYTHONPATH",
            ) from error


def _refusal(name: str, why: str) -> SettingsError:
    return SettingsError(f"crawl.scrapy.{name} cannot be used. {why}.")
