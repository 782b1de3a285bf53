"""A file's title: the one that it declares, its opening heading, or its name."""

import re
from email.message import Message
from urllib.parse import unquote

from crawler.extract.files.content import Content
from crawler.records import Download
from orbcore.store.documents import WITHOUT_FLAGS, Document, Role

OPENING_BLOCKS = 8  # a logo's text, a date or an address may come before the title
MAX_HEADLINE_LENGTH = 100

# What programs call a file that nobody has named, and what printer drivers make of its name.
_JUNK = re.compile(
    r"(?:microsoft (?:office )?(?:word|excel|powerpoint) - .*|"
    r".*\.(?:docx?|xlsx?|pptx?|od[tsp]|pdf|html?|rtf|dvi|tex|indd|qx[dp]|e?ps|tmp|jpe?g|png|tiff?)|"
    r"(?:[a-z]:\\|\\\\|file:|about:|https?://)\S.*|"
    r"(?:(?:untitled|new|blank|microsoft|word|powerpoint|scanned|no|unknown|title|document|"
    r"presentation|spreadsheet|workbook|book|slide|sheet|layout|scan|print|template|none|null|"
    r"unbenannt|dokument|präsentation|folie|mappe|sans titre|présentation|diapositive|classeur|"
    r"sin título|documento|presentación(?: de)?|diapositiva|документ|презентация|无标题|無題)"
    r"(?![^\W\d_])|[\W\d_])*+)",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d_]{3,}")


def file_name(download: Download) -> str:
    if disposition := download.headers.get("Content-Disposition"):
        header = Message()
        header["Content-Disposition"] = disposition.encode("latin-1").decode(errors="replace")
        if name := header.get_filename():
            return unquote(name).replace("\\", "/").rpartition("/")[2]
    return unquote(download.url.partition("?")[0].rstrip("/").rpartition("/")[2])


def title_of(content: Content, document: Document, name: str) -> str:
    candidates = [content.title, *(_headlines(document, name) if content.has_headline else ())]
    return next((one for one in candidates if not _JUNK.fullmatch(one.strip()[:500])), name)


def _headlines(document: Document, name: str) -> list[str]:
    roles = document.roles.translate(WITHOUT_FLAGS)
    blocks = [one.decode() for one in document.text.split(b"\n", OPENING_BLOCKS)[:-1]]
    found = [block for block, role in zip(blocks, roles, strict=False) if role == Role.H1][:1]
    if not blocks or len(first := blocks[0].partition("\r")[0]) > MAX_HEADLINE_LENGTH:
        return found
    # A first line may be a letterhead, and one heading of several may be "Introduction". Either
    # loses to a name that says something else.
    is_only_heading = roles[0] != Role.BODY and roles.count(roles[0]) == 1
    named = set(_WORD.findall(name.rpartition(".")[0].lower()))
    agrees = len(named) < 2 or named <= set(_WORD.findall(first.lower()))
    if is_only_heading or (agrees and not first.endswith((".", ",", ":"))):
        found.append(first)
    return found
