"""Takes the secrets of URLs out of everything that is stored of one response."""

from crawler.records import Download
from orbcore.secrets import mask, secret_parameters, secrets_in, without_secrets
from orbcore.store.crawl_records import FetchRecord, Outcome
from orbcore.store.documents import Document
from orbcore.store.links import retargeted, targets_of

# A value that is this long and no plain word is also masked where it appears outside a URL.
MIN_VALUE_LENGTH = 8
MAX_VALUES = 100  # each costs a pass over the page

_NEVER_UNCHANGED = b"secrets"  # a digest that no response has


class Redactor:
    """Text is handled as Latin-1, so that masking keeps every byte offset in any encoding."""

    def __init__(self, requested_url: str) -> None:
        self.secret_urls: dict[str, str] = {}  # from a link as it is stored, to how it was written
        self._plain_urls: set[str] = set()
        self._secrets = set(secret_parameters(requested_url))

    def document(self, document: Document, hrefs: bytes) -> Document:
        """Text that only shows a URL, as a manual's example does, is left as it is."""
        self._secrets |= secrets_in(hrefs.decode("latin-1"))
        if b"=" in document.targets and secrets_in(document.targets.decode()):
            targets = [self._url(target.decode()).encode() for target in targets_of(document)]
            document = retargeted(document, targets)
        if not self._secrets:
            return document
        parts = {name: getattr(document, name) for name in ("title", "declarations", "text")}
        return document._replace(
            **{name: self._masked(part, self._secrets) for name, part in parts.items()}
        )

    def record(self, record: FetchRecord) -> None:
        """Call it last. It drops the validators, as each crawl must read the secrets again."""
        record.leads, record.sitemaps = self._lines(record.leads), self._lines(record.sitemaps)
        canonical = without_secrets(record.canonical)
        record.canonical = "" if canonical == record.url else canonical
        for url in self._plain_urls:
            self.secret_urls.pop(url, None)
        if record.outcome is Outcome.REDIRECTED:
            record.detail = self._url(record.detail)
        if self.secret_urls:
            record.etag, record.modified, record.digest = "", "", _NEVER_UNCHANGED

    def body(self, download: Download, document: Document) -> bytes:
        """The packed response, less every secret that its stored text does not show."""
        packed = download.pack()
        if found := secrets_in(packed.decode("latin-1")):
            found -= secrets_in(document.text.decode("latin-1"))
        return self._masked(packed, found | self._secrets)

    def _url(self, written: str) -> str:
        url = without_secrets(written)
        if url == written:
            self._plain_urls.add(url)
        else:
            self.secret_urls.setdefault(url, written)
            self._secrets.update(secret_parameters(written))
        return url

    def _lines(self, urls: bytes) -> bytes:
        if b"=" not in urls:
            return urls
        return "".join([f"{self._url(url)}\n" for url in urls.decode().split()]).encode()

    def _masked(self, data: bytes, secrets: set[str]) -> bytes:
        if not secrets:
            return data
        text = mask(data.decode("latin-1"), secrets)
        for secret in sorted(self._secrets)[:MAX_VALUES]:
            value = secret.partition("=" if "=" in secret else ":")[2]
            if len(value) >= MIN_VALUE_LENGTH and value.isascii() and not value.isalpha():
                text = text.replace(value, "*" * len(value))
        return text.encode("latin-1")
