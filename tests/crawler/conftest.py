import socket

import pytest

from crawler.crawl import crawl
from crawler.downloader.handler import HttpHandler
from crawler.downloader.resolver import SystemResolver
from crawler.selection import Selection
from crawler.settings import CrawlSettings
from crawler.status import status
from orbcore.progress import silent
from orbcore.store.crawl_records import SeedOptions
from orbcore.store.crawldb import CrawlDb, unpack_document
from orbcore.store.documents import Document
from orbcore.store.folder import DataFolder
from orbcore.store.pages import PageStore


class Data:
    """A data folder to crawl into and look at."""

    def __init__(self, path):
        self.folder = DataFolder(path)

    def crawl(self, *urls, progress=silent, flags=None, changed=False, **settings):
        options = SeedOptions(**flags or {})
        with self.folder.writing():
            return crawl(
                self.folder, urls, CrawlSettings(**settings), options, progress, changed=changed
            )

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

    def selected(self, **settings):
        """The documents that a build would take, by URL."""
        with PageStore(self.folder) as pages:
            stored = Selection(pages, CrawlSettings(**settings)).documents(pages)
            return {document.id.decode(): document for document in map(unpack_document, stored)}

    def indexed(self, site, **settings):
        return {url.removeprefix(site.origin) for url in self.selected(**settings)}

    def status(self):
        return self.read(status)


@pytest.fixture
def real_data(tmp_path):
    return Data(tmp_path / "data")


@pytest.fixture
def data(real_data, fast_crawls):
    return real_data


@pytest.fixture
def names(monkeypatch):
    """The only DNS there is: a dict from names to loopback addresses."""
    answers = {}
    resolve = SystemResolver.resolve

    async def fake(self, host, *others, **named):
        if not host.startswith("127."):
            if host not in answers:
                raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
            host = answers[host]
        return await resolve(self, host, *others, **named)

    monkeypatch.setattr(SystemResolver, "resolve", fake)
    # Each connection asks again, as it would once the cache had aged.
    monkeypatch.setattr("crawler.downloader.handler.DNS_CACHE_SECONDS", 0)
    return answers


@pytest.fixture
def impatient(monkeypatch):
    """A set of URLs that time out almost at once. On a busy machine, a short `timeout` for all
    would fail good pages too."""
    urls, download = set(), HttpHandler.download_request

    async def with_timeout(self, request):
        if request.url in urls:
            request.meta["download_timeout"] = 0.1
        return await download(self, request)

    monkeypatch.setattr(HttpHandler, "download_request", with_timeout)
    return urls


@pytest.fixture
def public(monkeypatch):
    """A loopback address that the crawler takes for a public one."""
    monkeypatch.setattr("crawler.urls.is_public", lambda host: host == "127.0.0.2")
    return "127.0.0.2"
