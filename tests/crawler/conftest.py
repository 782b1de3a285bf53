import socket
from concurrent.futures import Future
from contextlib import ExitStack

import aiohttp
import pytest

from crawler.crawl import crawl
from crawler.extract.response import read
from crawler.fetching import hosts
from crawler.prune import prepare_build
from crawler.settings import CrawlSettings
from crawler.status import status
from orbcore.progress import silent
from orbcore.store.crawldb import CrawlDb, SeedOptions
from orbcore.store.documents import Document
from orbcore.store.folder import DataFolder
from orbcore.store.pages import PageStore
from tests.web import Site


class InlineWorkers:
    """Spares a test the second that starting processes takes. `test_processes` has real ones."""

    def __init__(self, count, reading):
        self.count, self.reading = 1, reading

    def submit(self, downloads):
        future = Future()
        future.set_result([read(download, self.reading) for download in downloads])
        return future

    def close(self):
        pass


class Data:
    """A data folder to crawl into and look at."""

    def __init__(self, path):
        self.folder = DataFolder(path)

    def crawl(self, *urls, progress=silent, flags=None, **settings):
        options = SeedOptions(**flags or {})
        with self.folder.writing():
            return crawl(self.folder, urls, CrawlSettings(**settings), options, progress)

    def read(self, reader, *arguments):
        with PageStore(self.folder) as pages:
            return reader(pages, *arguments)

    def stored(self, site):
        documents = self.read(lambda pages: list(pages.packed_documents()))
        ids = (Document.unpack(packed).id.decode() for packed in documents)
        return {id.removeprefix(site.origin) for id in ids if id.startswith(site.url())}

    def document(self, url):
        return self.read(PageStore.document, url.encode())

    def url_record(self, url):
        with PageStore(self.folder) as pages, pages.transaction() as txn:
            return CrawlDb(pages, txn).url_record(url)

    def reason(self, url):
        return self.url_record(url).reason

    def text(self, url):
        return self.document(url).text.decode()

    def revision(self):
        return self.read(PageStore.revision)

    def prepare(self, **settings):
        with PageStore(self.folder, write=True) as pages:
            return prepare_build(pages, CrawlSettings(**settings), silent)

    def status(self):
        return self.read(status)


@pytest.fixture
def real_data(tmp_path):
    return Data(tmp_path / "data")


@pytest.fixture
def data(real_data, monkeypatch):
    monkeypatch.setattr("crawler.crawl.Workers", InlineWorkers)
    monkeypatch.setattr("crawler.extract.workers.Workers", InlineWorkers)
    monkeypatch.setattr(hosts, "LOOPBACK_BACKOFF", (0.01, 0.01))
    return real_data


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(Site(*arguments, **options))


@pytest.fixture
def names(monkeypatch):
    """The only DNS there is: a name's loopback addresses, each used once and the last for ever."""
    answers = {}
    resolve = aiohttp.TCPConnector._resolve_host

    async def fake(self, host, port, traces=None):
        if not host.startswith("127."):
            if not (addresses := answers.get(host)):
                raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
            host = addresses.pop(0) if len(addresses) > 1 else addresses[0]
        return await resolve(self, host, port, traces)

    monkeypatch.setattr(aiohttp.TCPConnector, "_resolve_host", fake)
    return answers


@pytest.fixture
def public(monkeypatch):
    """A loopback address that the crawler takes for a public one."""
    monkeypatch.setattr("crawler.urls.is_public", lambda host: host == "127.0.0.2")
    return "127.0.0.2"
