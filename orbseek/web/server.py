"""Checks the settings, takes the port, and keeps a worker running on each core."""

import logging
import multiprocessing
import os
import signal
import socket
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import uvicorn
from loky import cpu_count
from starlette.types import ASGIApp
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from orbcore.errors import OrbseekError, SettingsError
from orbcore.store.generations import Generation
from orbcore.text import printable
from orbseek.config import Config, Location, load
from orbseek.web.access import Access
from orbseek.web.settings import MAX_WORKERS
from orbseek.web.shared_index import check_exposure

PATIENCE = 120  # seconds for which a worker may be silent: its first start compiles the scorer


def serve(
    data: Location = None,
    *,
    config: Location = None,
    ready: Callable[[str, Access], object] = lambda url, access: None,
    **settings: Any,
) -> None:
    """Serve until SIGINT or SIGTERM. `settings` replace those of the config's [serve], and `ready`
    is given the URL once every worker is warm."""
    loaded = load(data, config)
    loaded = replace(loaded, serve=replace(loaded.serve, **settings))
    host, port = loaded.serve.host, loaded.serve.port
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        family, *_, address = min(found)  # IPv4, for a name that has both
        access = Access(loaded.serve, str(address[0]))
        check_exposure(Generation.live(loaded.folder), access)
        listener = socket.create_server(address, family=family, dualstack_ipv6=address[0] == "::")
    except (OSError, UnicodeError) as error:
        raise SettingsError(
            f"Cannot listen on {host!r}, port {port}: {error}. Choose another --host or --port."
        ) from error

    with listener, tempfile.TemporaryDirectory(prefix="orbseek-metrics-") as counts:
        workers = uvicorn.Config(
            partial(_start_worker, loaded, access, counts),
            factory=True,
            workers=loaded.serve.workers or min(cpu_count(), MAX_WORKERS),
            http="httptools",
            ws="none",
            lifespan="off",
            log_level="warning",
            access_log=False,
            server_header=False,
            # One worker may accept a whole burst of connections; the idlest takes those that renew.
            limit_connection_max_age=2,
            callback_notify=_follow_parent,
            timeout_notify=1,
            timeout_worker_healthcheck=PATIENCE,
            timeout_graceful_shutdown=5,
        )
        supervisor = _Supervisor(workers, [listener])
        supervisor.on_ready = partial(ready, _url(listener), access)
        try:
            supervisor.run()
        finally:
            supervisor.terminate_all()
            supervisor.join_all()
    if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
        raise OrbseekError("The server stopped, as a worker could not start.")


class _Supervisor(Multiprocess):
    on_ready: Callable[[], object]

    def init_processes(self) -> None:
        super().init_processes()
        if all(worker.wait_until_ready(PATIENCE) for worker in self.processes):
            self.on_ready()

    def handle_int(self) -> None:
        raise KeyboardInterrupt


def _start_worker(config: Config, access: Access, counts: str) -> ASGIApp:
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = counts  # which its client reads as it is imported
    from orbseek.web.app import create_app

    try:
        return create_app(config, access)
    except OrbseekError as error:
        logging.getLogger("uvicorn.error").error(printable(str(error)))
        raise SystemExit(STARTUP_FAILURE) from error


async def _follow_parent() -> None:
    """A server that was killed must not go on answering through its workers."""
    parent = multiprocessing.parent_process()
    if parent and not parent.is_alive():
        signal.raise_signal(signal.SIGTERM)


def _url(listener: socket.socket) -> str:
    address, port = listener.getsockname()[:2]
    if address in ("0.0.0.0", "::"):
        address = socket.gethostname()
    return f"http://[{address}]:{port}/" if ":" in address else f"http://{address}:{port}/"
