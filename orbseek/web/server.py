"""Checks the settings, takes the port, and keeps a worker running on each core."""

import gc
import multiprocessing
import signal
import socket
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import uvicorn
from starlette.types import ASGIApp
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors.multiprocess import SIGNALS, Multiprocess

from orbcore.cores import cpu_count
from orbcore.errors import DataError, OrbseekError, SettingsError
from orbcore.store.folder import DataFolder
from orbcore.store.generations import Generation, live_stamp
from orbseek import durations
from orbseek.config import Config, File, Location, load_all
from orbseek.ops.query_log import QueryLog
from orbseek.web.access import Access
from orbseek.web.connections import KEEP_ALIVE, MAX_AGE, LimitedProtocol
from orbseek.web.logs import log_once
from orbseek.web.metrics import CountsFile
from orbseek.web.settings import MAX_WORKERS, ServeSettings

WORKER_TIMEOUT = 120  # seconds for which a worker may be silent; its first start compiles kernels
SWITCH_INTERVAL = 0.0002  # seconds


class Announcement(NamedTuple):
    url: str
    audience: str  # who may search, in words
    token: str = ""  # one that was generated, and is also in the URL


def serve(
    data: Location | Sequence[File] = None,
    *,
    config: Location = None,
    announce: Callable[[Announcement], object] = lambda announcement: None,
    **flags: Any,
) -> None:
    """Serve until SIGINT, SIGTERM or SIGHUP. `flags` replace the config's [serve] settings.

    `announce` is called once every worker is warm, and again if the URL comes to need a token."""
    configs = load_all(data, config=config)
    settings, folders = replace(configs[0].serve, **flags), [one.folder for one in configs]
    host, port = settings.host, settings.port
    query_log, keep = QueryLog(folders[0]), durations.seconds(settings.keep_queries)
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        family, *_, address = min(found)  # IPv4, for a name that has both
        access = Access(settings, str(address[0]))
        access.check_exposure(list(map(Generation.live, folders)))
        listener = socket.create_server(address, family=family, dualstack_ipv6=address[0] == "::")
    except (OSError, UnicodeError) as error:
        raise SettingsError(
            f"Cannot listen on {host!r}, port {port}: {error}. Choose another --host or --port."
        ) from error

    with listener, tempfile.TemporaryFile() as counts:
        workers = uvicorn.Config(
            partial(_start_worker, settings, configs, access, CountsFile(counts.fileno())),
            factory=True,
            workers=settings.workers or min(cpu_count(), MAX_WORKERS),
            http=LimitedProtocol,
            ws="none",
            lifespan="off",
            log_level="warning",
            access_log=False,
            server_header=False,
            # One worker may accept a whole burst of connections. Renewing them spreads the load.
            limit_connection_max_age=MAX_AGE,
            timeout_keep_alive=KEEP_ALIVE,
            callback_notify=_follow_parent,
            timeout_notify=1,
            timeout_worker_healthcheck=WORKER_TIMEOUT,
            timeout_graceful_shutdown=5,
        )
        if settings.log_queries and not query_log.is_writable():
            log_once(f"Queries are not logged, as {query_log.path} cannot be written to.")
        announcer = _Announcer(folders, access, f"{_origin(listener)}{settings.root}/", announce)
        supervisor = _Supervisor(workers, listener, announcer, partial(query_log.expire, keep))
        supervisor.run()
    if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
        raise OrbseekError("The server stopped, as a worker could not start.")


class _Announcer:
    """Announces the URL, and again with the generated token once a generation needs it."""

    def __init__(
        self,
        folders: list[DataFolder],
        access: Access,
        url: str,
        announce: Callable[[Announcement], object],
    ) -> None:
        self._folders, self._access, self._url, self._announce = folders, access, url, announce
        self._stamp: object = None
        self._last: Announcement | None = None

    def update(self) -> None:
        stamp = list(map(live_stamp, self._folders))
        if self._last and (self._last.token or stamp == self._stamp):
            return
        self._stamp, announcement = stamp, self._announcement()
        if announcement != self._last:
            self._last = announcement
            self._announce(announcement)

    def _announcement(self) -> Announcement:
        access = self._access
        if access.public:
            return Announcement(self._url, "anyone")
        if access.token_is_given:
            return Announcement(self._url, "holders of the token")
        with suppress(DataError):  # the workers log it
            if access.needs_token(list(map(Generation.live, self._folders))):
                audience = "holders of this token, as some pages are from behind a login"
                return Announcement(f"{self._url}?token={access.token}", audience, access.token)
        return Announcement(self._url, "this machine")


class _Supervisor(Multiprocess):
    def __init__(
        self,
        config: uvicorn.Config,
        listener: socket.socket,
        announcer: _Announcer,
        expire_queries: Callable[[], None],
    ) -> None:
        self._announcer, self._expire_queries = announcer, expire_queries
        self._handlers_before = {number: signal.getsignal(number) for number in SIGNALS}
        super().__init__(config, [listener])
        if self._handlers_before[signal.SIGHUP] == signal.SIG_IGN:  # under nohup
            signal.signal(signal.SIGHUP, signal.SIG_IGN)

    def run(self) -> None:
        try:
            super().run()
        finally:
            self.terminate_all()
            self.join_all()
            for number, handler in self._handlers_before.items():
                signal.signal(number, handler)

    def init_processes(self) -> None:
        super().init_processes()
        if all(worker.wait_until_ready(WORKER_TIMEOUT) for worker in self.processes):
            self._announcer.update()

    def keep_subprocess_alive(self) -> None:
        super().keep_subprocess_alive()
        self._expire_queries()
        if not self.should_exit.is_set():
            with suppress(BrokenPipeError):  # the program that read the first URL may have gone
                self._announcer.update()

    def handle_int(self) -> None:
        raise KeyboardInterrupt

    def handle_hup(self) -> None:
        """The terminal was closed. uvicorn would restart the workers instead."""
        self.should_exit.set()


def _start_worker(
    settings: ServeSettings, configs: list[Config], access: Access, counts: CountsFile
) -> ASGIApp:
    # By default a thread with a slow query keeps the GIL for 5 ms each time that it gets it.
    sys.setswitchinterval(SWITCH_INTERVAL)
    from orbseek.web.app import create_app

    try:
        app = create_app(settings, configs, access, counts)
    except OrbseekError as error:
        log_once(str(error))
        raise SystemExit(STARTUP_FAILURE) from error
    gc.freeze()  # or a search would now and then wait for a sweep of Numba's objects
    return app


async def _follow_parent() -> None:
    """Stops a worker whose supervisor was killed."""
    parent = multiprocessing.parent_process()
    if parent and not parent.is_alive():
        signal.raise_signal(signal.SIGTERM)


def _origin(listener: socket.socket) -> str:
    address, port = listener.getsockname()[:2]
    if address in ("0.0.0.0", "::"):
        address = socket.gethostname()
    return f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
