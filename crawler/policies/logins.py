"""What a crawl behind a login must know: the links that act, and the signs of being logged out."""

import re
import struct

from crawler.policies.scope import Refusal
from crawler.urls import origin
from orbcore.store.documents import Document

UNSAFE = Refusal("unsafe when logged in", "it may log out, delete or edit")

_LEAVE = r"(?:log|sign)[ _-]?(?:out|off)"
_ACT = r"(?:delete|destroy|remove|edit|trash|purge|revert|unsubscribe)"
_SCRIPT = r"\.(?:php|aspx?|jspa?|cgi|do|action)"
# "/delete", "/deletePage.do" and "?action=edit" act; "/delete.html" and "/edit-a-file/" tell how.
_UNSAFE = re.compile(
    rf"(?<![a-z]){_LEAVE}|/(?:{_ACT}|\w*{_ACT}(?!or)[\w!-]*{_SCRIPT})(?=[/?;]|$)"
    rf"|[?&](?:[^=&]*=)?{_ACT}(?:[_-]?(?:page|post|item|user|id))?(?=[=&]|$)",
    re.IGNORECASE,
)
_LEAVING_TEXT = re.compile(rf"\W*{_LEAVE}\b".encode(), re.IGNORECASE)
_LOGIN = re.compile(
    r"(?<![a-z])(?:log[_-]?[io]n|sign[_-]?in|sso|saml2?|oauth2?|auth(?:orize|enticate)?)(?![a-z])",
    re.IGNORECASE,
)


def may_act(url: str) -> bool:
    return bool(_UNSAFE.search(url, len(origin(url))))


def logout_links(document: Document) -> set[bytes]:
    """The targets that only their anchor text gives away."""
    targets = document.targets.splitlines()
    return {
        targets[target]
        for target, start, end, _ in struct.iter_unpack("<4I", document.links)
        if _LEAVING_TEXT.match(document.text[start:end])
    }


def is_sent_to_login(url: str, status: int, target: str) -> bool:
    def names_login(address: str) -> int:
        return len(_LOGIN.findall(address.partition("?")[0]))

    return status in (302, 303, 307) and names_login(target) > names_login(url)
