"""An existing Dask cluster, as an executor whose failures are messages."""

import logging
import pickle
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, InvalidStateError
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache, partial
from importlib import metadata
from typing import Any

from orbcore.errors import ClusterError
from orbcore.extras import missing_extra

CONNECT_SECONDS = 5  # also how long a cluster that is just starting has to find a worker
NO_WORKERS_SECONDS = 60  # a cluster may be without workers for so long, while they restart

_KILLED = (
    "Several workers died while they ran the same task. If their logs show that memory ran out, "
    "give them more. The same command resumes."
)


_quiet_lock, _quiet_settings = threading.Lock(), ExitStack()
_quiet_users = 0

_version = cache(partial(metadata.version, "orbseek"))


class Cluster(Executor):
    def __init__(self, address: str, client: Any) -> None:
        self._address, self._client = address, client
        self._executor = client.get_executor(pure=False)
        self._pending: set[Future[Any]] = set()
        self._closing = threading.Event()
        self._failure: ClusterError | None = None
        self.threads = self._check_workers()
        threading.Thread(target=self._watch, name="cluster", daemon=True).start()

    def submit[T](self, function: Callable[..., T], /, *arguments: Any, **named: Any) -> Future[T]:
        """A task cannot be cancelled alone. All are when the cluster is closed."""
        call = pickle.dumps(partial(function, *arguments, **named))  # opaque to the scheduler
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()
        self._pending.add(future)
        if self._failure or self._client.status != "running":
            raise self._failure or self._lost()
        task = self._executor.submit(orbseek_task, _version(), call)
        task.add_done_callback(partial(self._deliver, future))
        return future

    def close(self) -> None:
        self._closing.set()

    def _deliver(self, future: Future[Any], task: Future[bytes]) -> None:
        from distributed import KilledWorker

        self._pending.discard(future)
        with suppress(InvalidStateError):  # `_watch` has failed it already
            if task.cancelled():
                future.set_exception(self._lost())
            elif isinstance(task.exception(), KilledWorker):
                future.set_exception(ClusterError(_KILLED))
            elif error := task.exception():
                future.set_exception(error)
            else:
                future.set_result(pickle.loads(task.result()))

    def _check_workers(self) -> int:
        try:
            self._client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise self._no_workers() from None
        versions = self._client.run(metadata.version, "orbseek", on_error="return")
        for worker, version in versions.items():
            if not isinstance(version, OSError):  # one that has just died is Dask's to deal with
                _require_version(worker, version, _version())
        return sum(self._client.nthreads().values()) or 1

    def _watch(self) -> None:
        """Dask would wait for workers for ever."""
        had_workers = time.monotonic()
        while not self._failure:
            if self._closing.wait(1):
                return
            try:
                if self._client.nthreads():
                    had_workers = time.monotonic()
                elif time.monotonic() - had_workers > NO_WORKERS_SECONDS:
                    self._failure = self._no_workers()
            except Exception:  # of many kinds, by how far the client has got in closing
                self._failure = self._lost()
        for future in self._pending.copy():
            with suppress(InvalidStateError):
                future.set_exception(self._failure)

    def _no_workers(self) -> ClusterError:
        return ClusterError(
            f"The cluster at {self._address} has no workers. "
            f"Start some with: dask worker {self._address}"
        )

    def _lost(self) -> ClusterError:
        return ClusterError(
            f"The scheduler at {self._address} is gone. Once it is back, the same command resumes."
        )


@contextmanager
def connect(address: str | None) -> Iterator[Cluster | None]:
    """The cluster, checked; or with no address, None. TLS is as Dask's own config says."""
    if address is None:
        yield None
        return
    if not address.strip():  # Dask would start a cluster of its own, or guess at one
        raise ClusterError("No Dask scheduler is named. Give one, such as tcp://10.0.0.5:8786")
    try:
        from distributed import Client
    except ImportError:
        raise ClusterError(missing_extra("A cluster", "cluster")) from None
    with ExitStack() as stack:
        stack.enter_context(_quiet_dask())
        try:
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            cause = str(error.__cause__ or error).rpartition(">: ")[2]  # without an object's repr
            raise ClusterError(
                f"No Dask scheduler can be reached at {address!r}: {cause}. "
                "Give the address that `dask scheduler` prints, and for tls:// set Dask's "
                "certificates."
            ) from error
        stack.callback(client.close)
        yield stack.enter_context(closing(Cluster(address, client)))


@contextmanager
def _quiet_dask() -> Iterator[None]:
    """Dask's tracebacks and warnings only repeat our messages. Its loggers are the whole
    process's, so the first thread in changes them and the last one out restores them."""
    global _quiet_users
    with _quiet_lock:
        if not _quiet_users:
            for log in map(logging.getLogger, ("distributed", "distributed.client")):
                _quiet_settings.callback(log.setLevel, log.level)
                log.setLevel(logging.CRITICAL)
        _quiet_users += 1
    try:
        yield
    finally:
        with _quiet_lock:
            _quiet_users -= 1
            if not _quiet_users:
                _quiet_settings.close()


def orbseek_task(version: str, call: bytes) -> bytes:
    """Runs on a worker, which may have joined since the check."""
    from distributed import get_worker

    _require_version(get_worker().address, _version(), version)
    return pickle.dumps(pickle.loads(call)())


def _require_version(worker: str, found: object, wanted: str) -> None:
    if found != wanted:
        has = f"orbseek {found}" if isinstance(found, str) else "no orbseek"
        raise ClusterError(
            f"The worker {worker} has {has}, and this is orbseek {wanted}. "
            "Install the same version on every worker, and restart them."
        )
