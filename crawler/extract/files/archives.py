"""ZIP archives of XML, which is what Office, OpenDocument and EPUB files are."""

import posixpath
import zipfile
import zlib
from collections import defaultdict
from io import BytesIO
from typing import Any
from urllib.parse import unquote

from lxml import etree

from crawler.extract.files.content import DAMAGED, ENCRYPTED, UnreadableError
from crawler.media import Kind, kind_of

MAX_UNPACKED_BYTES = 256 << 20  # of the parts that are read, which pictures are not
ZIP, OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # how they start; Office used OLE until 2007

_OFFICE_FOLDERS = {"word": Kind.DOCX, "xl": Kind.XLSX, "ppt": Kind.PPTX}
_PARSER = etree.XMLParser(
    resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
)
_BROKEN = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError)

type Element = Any  # lxml has no types


class Archive:
    def __init__(self, body: bytes) -> None:
        if body.startswith(OLE):
            old = "it is in Office's old binary format; save it in the new one"
            raise UnreadableError(ENCRYPTED if _has_stream(body, "EncryptedPackage") else old)
        try:
            self._zip = zipfile.ZipFile(BytesIO(body))
        except _BROKEN:
            raise UnreadableError(DAMAGED) from None
        # Office ignores case in these names.
        self.parts = {one.filename.replace("\\", "/").lower(): one for one in self._zip.infolist()}
        self._unpacked = 0

    def __contains__(self, name: str) -> bool:
        return name.lower() in self.parts

    def reserve(self, name: str) -> None:
        """Count a part against the limit. zipfile stops at the size that a part declares."""
        part = self.parts[name.lower()]
        self._unpacked += part.file_size
        if self._unpacked > MAX_UNPACKED_BYTES:
            raise UnreadableError(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB")
        if part.flag_bits & 1:
            raise UnreadableError(ENCRYPTED)

    def read(self, name: str) -> bytes:
        if name not in self:
            raise UnreadableError(f"it is damaged: it has no {name or 'main part'}")
        self.reserve(name)
        part = self.parts[name.lower()]
        try:
            with self._zip.open(part) as file:
                return file.read(part.file_size)
        except _BROKEN:
            raise UnreadableError(DAMAGED) from None

    def xml(self, name: str) -> Element:
        if b"<!ENTITY" in (source := self.read(name)):
            raise UnreadableError("it declares XML entities, which can expand without limit")
        try:
            return etree.fromstring(source, _PARSER)
        except etree.XMLSyntaxError:
            reason = f"its {name} is not well-formed XML, or is nested too deeply"
            raise UnreadableError(reason) from None

    def optional_xml(self, name: str) -> Element:
        return self.xml(name) if name in self else etree.Element("none")


def kind_of_archive(body: bytes) -> Kind | None:
    if body.startswith(OLE):
        is_workbook = _has_stream(body, "Workbook") and not _has_stream(body, "WordDocument")
        return Kind.XLS if is_workbook else None
    try:
        archive = Archive(body)
        if "mimetype" in archive:
            return kind_of("", archive.read("mimetype")[:100].decode("latin-1"))
    except UnreadableError:
        return None
    folders = (name.partition("/")[0] for name in archive.parts if "[content_types].xml" in archive)
    return next(filter(None, map(_OFFICE_FOLDERS.get, folders)), None)


def _has_stream(body: bytes, name: str) -> bool:
    return f"{name}\0".encode("utf-16-le") in body


def beside(part: str, target: str) -> str:
    """The name of the part that another one refers to."""
    return posixpath.normpath(posixpath.join("/", part, "..", unquote(target))).lstrip("/")


def local_name(element: Element) -> str:
    """Namespaces differ between the versions of a format, and names do not."""
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element | None, name: str) -> str:
    """One that has a namespace, whichever that is."""
    items = () if element is None else element.items()
    return next((value for key, value in items if key.endswith("}" + name)), "")


def properties_in(parent: Element | None) -> defaultdict[str, str]:
    """The text of its children by name. Those of one name are joined by semicolons."""
    found = defaultdict(list)
    for child in () if parent is None else parent:
        found[child.get("property", local_name(child))].append("".join(child.itertext()).strip())
    return defaultdict(str, {name: ";".join(filter(None, texts)) for name, texts in found.items()})
