from contextlib import ExitStack

import pytest

from crawler import hosts
from crawler.crawl import crawl
from crawler.seeds import status
from crawler.settings import CrawlSettings, SeedOptions
from crawler.workers import prepare
from store.crawls import read_visit
from store.documents import Document
from store.folder import DataFolder
from store.pages import PageStore
from store.progress import silent
from tests.web import Site


class InlineWorkers:
    """Spares a test the second that starting processes takes. `test_processes` has real ones."""

    def __init__(self, count):
        pass

    async def prepare(self, downloads):
        return [prepare(download) for download in downloads]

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

    def visit(self, url):
        return self.read(read_visit, url)

    def status(self):
        return self.read(status)


@pytest.fixture
def real_data(tmp_path):
    return Data(tmp_path / "data")


@pytest.fixture
def data(real_data, monkeypatch):
    monkeypatch.setattr("crawler.crawl.Workers", InlineWorkers)
    monkeypatch.setattr(hosts, "LOOPBACK_BACKOFF", (0.01, 0.01))
    return real_data


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(Site(*arguments))
