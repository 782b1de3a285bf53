import gc
import os
import signal
from concurrent.futures import Future
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from crawler.extract.response import read_all
from tests.web import Site

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # for tests that import onnxruntime themselves
# A background job starts with SIGINT ignored. Children inherit that, but not a handler.
signal.signal(signal.SIGINT, signal.default_int_handler)
os.fsync = lambda descriptor: None  # no test cuts the power, and each build would wait for sixty

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_surroundings(tmp_path, monkeypatch):
    """No test sees the user's config, history or working folder."""
    for name in [name for name in os.environ if name.startswith("ORBSEEK_")]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "xdg-config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "xdg-data"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "xdg-state"))
    monkeypatch.chdir(tmp_path)


class InlineWorkers:
    """Spares a test the second that starting processes takes. `test_processes` has real ones."""

    def __init__(self, count, reading):
        self.count, self.reading = 1, reading

    def submit(self, downloads):
        future = Future()
        future.set_result(read_all(downloads, self.reading))
        return future

    def close(self):
        pass


@pytest.fixture
def fast_crawls(monkeypatch):
    monkeypatch.setattr("crawler.crawl.Workers", InlineWorkers)
    monkeypatch.setattr("crawler.extract.workers.Workers", InlineWorkers)
    monkeypatch.setattr("crawler.middlewares.retry.LOOPBACK_BACKOFF", (0.01, 0.01))


@pytest.fixture
def punctual_server():
    """Collecting pytest's whole heap takes 0.1 s, for which a `Site` would time its hits late."""
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(Site(*arguments, **options))
