"""For a crawl behind a login: the links that may change the site, and the signs of a lost login.

A link is judged by its URL (see `actions`), by its markup and by its text.
"""

import re
from typing import TYPE_CHECKING

from crawler.policies.actions import has_record_id, is_action, is_article, is_command
from crawler.policies.scope import Refusal
from crawler.records import DENIALS, FetchFailure, Page, Result
from orbcore.secrets import CSRF_NAME, normal_name, secret_parameters
from orbcore.store.crawl_records import Outcome
from orbcore.store.crawldb import unpack_document
from orbcore.store.documents import Document
from orbcore.store.links import LINK, targets_of

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser

UNSAFE = Refusal("unsafe when logged in", "it may log out, or change something")
ACTS = Refusal("a link that acts", "it may change something, such as a cart or a vote")
MAX_LABEL_LENGTH = 40  # bytes of anchor text

# As Rails, Turbo, Phoenix, htmx, Unpoly, Laravel, ASP.NET, Gitea and Livewire mark a button.
_METHOD = re.compile(r"(?:data|up)-(?:[\w-]+-)?(?:method|verb)")
_BUTTON = re.compile(
    r"(?:data|up|hx|wire)[-:](?:[\w-]+-)?(?:post|put|patch|delete|confirm|csrf(?:-token)?)"
    r"|data-(?:request|disable-with|confirm-[\w-]+)"
)
_ASKS_OR_SUBMITS = re.compile(r"confirm\w*\(|\.submit\(", re.IGNORECASE)
_LOGOUT_LABEL = re.compile(
    r"\W*(?:(?:log|sign)[ _-]?(?:me )?(?:out|off)|abmelden|ausloggen|déconnexion|se déconnecter"
    r"|cerrar sesión|uitloggen|afmelden|logga ut|wyloguj|выйти|выход|ログアウト|로그아웃|退出登录)"
    r"(?:\W*|\s+\S+|\s*[(\[].*)",  # perhaps with the user's name
    re.IGNORECASE,
)
_LOGIN = re.compile(
    r"(?<![a-z])(?:log[_-]?[io]n|sign[_-]?in|sso|saml2?|oauth2?|auth(?:orize|enticate)?)(?![a-z])",
    re.IGNORECASE,
)


def may_act(url: str) -> bool:
    return is_action(url) or _has_csrf_parameter(url)


def _has_csrf_parameter(url: str) -> bool:
    """Only a request that changes something needs one."""
    names = re.findall("[?&;]([^=&;?]+)=", url)
    return any(CSRF_NAME.fullmatch(normal_name(name)) for name in names)


def unlink_buttons(tree: LexborHTMLParser, requested_url: str) -> None:
    """Remove the href of each link that is a button. Its URL is not refused for good, as the
    button that deletes `/orders/7` has the same one as the link that shows it."""
    own_secrets = secret_parameters(requested_url)
    for link in tree.css("a[href], area[href]"):
        attributes = {name: value or "" for name, value in link.attributes.items()}
        if _has_csrf_token(attributes["href"], own_secrets) or _is_button(attributes):
            del link.attrs["href"]


def _is_button(attributes: dict[str, str]) -> bool:
    return any(
        _BUTTON.fullmatch(name)
        or (_METHOD.fullmatch(name) and value.lower() in ("post", "put", "patch", "delete"))
        or (name == "onclick" and _ASKS_OR_SUBMITS.search(value))
        for name, value in attributes.items()
    )


def _has_csrf_token(href: str, own_secrets: list[str]) -> bool:
    """A bare `token` is taken for one too, unless it is the crawl's own, which may be masked."""
    for parameter in secret_parameters(href):
        name, _, value = parameter.partition("=")
        if normal_name(name) == "token" and value.strip("*") and parameter not in own_secrets:
            return True
    return _has_csrf_parameter(href)


def logout_links(document: Document, among: set[bytes]) -> set[bytes]:
    """Those whose anchor text is a command, such as "Sign out", or "Delete" for a record."""
    targets, found = targets_of(document), set()
    for index, start, end, _ in LINK.iter_unpack(document.links):
        if targets[index] in among and 0 < end - start <= MAX_LABEL_LENGTH:
            label, url = document.text[start:end].decode(errors="ignore"), targets[index].decode()
            logs_out = _LOGOUT_LABEL.fullmatch(label) and not is_article(url)
            if logs_out or (is_command(label) and has_record_id(url) and not is_article(url)):
                found.add(targets[index])
    return found


def safe_links(document: Document, logged_in: bool) -> bytes:
    """Its targets, each ended by \\n, for when the document is not kept to judge them by."""
    targets = targets_of(document)
    unsafe = logout_links(document, set(targets)) if logged_in else set()
    return b"".join(link + b"\n" for link in targets if link not in unsafe)


def is_sent_to_login(url: str, status: int, target: str) -> bool:
    return status in (302, 303, 307) and _login_words(target) > _login_words(url)


def is_withheld(stored: Document | None, anonymous: Result) -> bool:
    """Whether a request without credentials was denied a page that came with them."""
    if isinstance(anonymous, FetchFailure):
        return anonymous.reason in DENIALS or anonymous.outcome in (
            Outcome.GONE,
            Outcome.REDIRECTED,
        )
    if not (stored and isinstance(anonymous, Page) and anonymous.document):
        return False
    return unpack_document(anonymous.document).title != stored.title


def is_login_page(url: str) -> bool:
    return bool(_LOGIN.search(url.partition("?")[0].rstrip("/").rpartition("/")[2]))


def _login_words(url: str) -> int:
    return len(_LOGIN.findall(url.partition("?")[0]))
