"""Tells a URL that may change something, such as `/orders/7/cancel`, from one that is only about
it, such as `/help/cancel-an-order`. A command is a verb, with at most the name of its object."""

import re
from functools import lru_cache
from urllib.parse import parse_qsl, unquote

from crawler.urls import origin
from orbcore.secrets import normal_name


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_VERBS = _set("""
    accept acknowledge activate add approve assign ban bookmark buy cancel checkout clear clone
    close confirm create deactivate decline del delete demote deny destroy disable disconnect
    discard dislike dismiss downvote drop duplicate edit empty enable enroll erase favorite
    favourite flush follow fork hide impersonate invite join kick kill leave like lock mark
    merge move mute patrol pin promote protect publish purge reboot rebuild redeploy refund
    regenerate reindex reject remove rename renew reopen rerun resend reset resolve restart
    restore resume retry revert revoke rollback save send shutdown snooze star stop submit
    subscribe suspend terminate toggle trash trigger truncate uninstall upvote vote watch
    wipe withdraw
    löschen loeschen bearbeiten entfernen stornieren supprimer modifier annuler eliminar borrar
    editar cancelar excluir elimina verwijderen удалить 削除 删除
""")
# These also name sections of a site, as in `/archive/2024`, so they count only after an id.
_NOUNS_OR_VERBS = _set("""
    apply archive block build change claim complete copy deploy done execute finish flag install
    link open pause pay read refresh release run set share ship start switch sync transfer update
    upgrade
""")
_OBJECTS = _set("""
    account all as attachment basket booking cache cart comment do entry favorite favorites file
    from id issue item items job key list me member message my notification notifications now order
    page password post project read record selected seen session sessions subscription task this
    thread ticket to token topic unread user wishlist
""")
_PROSE = _set("a about an and guide how of on the to vs what when why with you your")
# Whatever is below these is an article. In a wiki, only the name that follows directly is.
_MANUALS = _set("""
    blog doc docs documentation faq glossary guide guides handbook help howto kb learn man manual
    reference tutorial tutorials
""")
_WIKIS = _set("index.php wiki tag tags category topics")

# The value of such a parameter is taken to act, unless it is known to read.
_ACTION_NAMES = _set("act action cmd do op veaction")
_READING = _set("""
    article articles browse category content detail details display doc download feed forum get
    help history home index info list main news overview page post posts preview print product raw
    read recent render rss search show sitemap summary thread topic view
""")
_TITLE_NAMES = _set("""
    article c cat category doc filter from id keyword label name p page pagename path q query
    returnto s search section slug sort state status t tab tag term title topic word
""")

_VERB = re.compile(f"(?:un|do)?(?:{'|'.join(_VERBS)})(?:{'|'.join(_OBJECTS)}){{0,3}}")
_LOGOUT = re.compile(r"(?<![a-z])(?:user|do)?(?:log|sign) ?(?:out|off)")
_BASKET = re.compile(r"cart|basket|wish-?list|vote", re.IGNORECASE)
_ID = re.compile(r"\d+|(?=.*\d)[\da-f-]{8,}|[A-Z]+-\d+")
_SCRIPT = re.compile(r"\.(?:php|aspx?|ashx|jspa?|cgi|cfm|do|action)$", re.IGNORECASE)
_FILE = re.compile(r"\.(?:x?html?|md|rst|txt|pdf)$", re.IGNORECASE)
# MediaWiki's special pages are its tools. Only its lists of articles are of use to a crawl.
_SPECIAL = re.compile(
    r"(?:special|spezial|spécial|especial|speciale|speciaal|specjalna|служебная|特別|特殊):"
    r"(?!allpages|alle_seiten|toutes_les_pages|categories|prefixindex|mylanguage|specialpages)",
    re.IGNORECASE,
)


def is_action(url: str) -> bool:
    segments, parameters = _split(url)
    if any(_parameter_acts(name, value) for name, value in parameters):
        return True
    return any(_segment_acts(segments, at, bool(parameters)) for at in range(len(segments)))


def acts_for_anyone(url: str, is_unendorsed: bool) -> bool:
    """The same, for a visitor with no login. As little is at stake, it takes clearer signs."""
    if not ("?" in url or is_unendorsed or _BASKET.search(url)):
        return False
    segments, parameters = _split(url)
    if not (parameters or has_record_id(url)):
        return False
    if is_unendorsed:
        return is_action(url)
    if _BASKET.search("/".join(segments)) and any(map(is_command, segments)):
        return not _is_title(segments, len(segments) - 1)
    return any(
        (normal_name(name) in ("act", "action", "do") and is_command(value))
        or (is_command(name) and _BASKET.search(name))
        for name, value in parameters
    )


def has_record_id(url: str) -> bool:
    segments, parameters = _split(url)
    return any(map(_ID.fullmatch, [*segments, *(value for _, value in parameters)]))


def is_article(url: str) -> bool:
    segments, parameters = _split(url)
    return not parameters and _is_title(segments, len(segments) - 1)


@lru_cache(maxsize=4096)
def is_command(text: str) -> bool:
    words = _words(text)
    return any(map(_is_verb, words)) and all(word in _OBJECTS or _is_verb(word) for word in words)


def _split(url: str) -> tuple[list[str], list[tuple[str, str]]]:
    path, _, query = url[len(origin(url)) :].partition("?")
    segments = [unquote(part.partition(";")[0]) for part in path.split("/") if part]
    return segments or [""], parse_qsl(query.replace(";", "&"), keep_blank_values=True)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", text).lower())


def _is_verb(word: str) -> bool:
    """Also as in "unwatch", "unarchive" and "deletepage"."""
    if word.startswith("un") and word != "unread" and word[2:] in _NOUNS_OR_VERBS:
        return True
    return bool(_VERB.fullmatch(word))


def _is_title(segments: list[str], at: int) -> bool:
    """Whether a segment names an article, by the folders that it is in."""
    folders = [segment.lower() for segment in segments[:at]]
    if _MANUALS.intersection(folders) or _WIKIS.intersection(folders[-1:]):
        return True
    return folders[-2:-1] == ["display"]  # Confluence's /display/SPACE/Title


def _segment_acts(segments: list[str], at: int, has_query: bool) -> bool:
    segment = segments[at]
    name = _FILE.sub("", _SCRIPT.sub("", segment))
    words, is_script = _words(name), bool(_SCRIPT.search(segment))
    after_id = at > 0 and bool(_ID.fullmatch(segments[at - 1]))
    has_argument = has_query or after_id or any(map(_ID.fullmatch, segments[at + 1 : at + 2]))
    if _SPECIAL.match(segment) or segment == "wp-admin":
        return True
    if _is_title(segments, at) and not (has_argument or is_script):
        return False
    if _LOGOUT.search(" ".join(words)):
        return not _PROSE.intersection(words)
    if _FILE.search(segment) and not has_query:
        return False
    if is_command(name):
        return True
    if is_script:
        return any(map(_is_verb, words)) or "new" in words  # post-new.php saves a draft
    if after_id and len(words) == 1 and words[0] in _NOUNS_OR_VERBS:
        return True
    # "/7/cancel_shipment" and "/cancel-shipment/7", but not the title in "/7/Cancel+shipment".
    is_short = 0 < len(words) <= 2 and name[0].islower() and not _is_title(segments, at)
    return has_argument and is_short and _is_verb(words[0])


def _parameter_acts(name: str, value: str) -> bool:
    bare_name, words = normal_name(name), _words(value)
    if _SPECIAL.match(value) and bare_name == "title":
        return True
    if bare_name in _ACTION_NAMES and words and not value.isdigit():
        reads = _READING.intersection(words) or words[0].startswith(("view", "show", "list"))
        return not reads or any(map(_is_verb, words))
    if bare_name in _TITLE_NAMES and not _LOGOUT.fullmatch(value):
        return False
    if bare_name == "method" and value.lower() in ("post", "put", "patch"):
        return True
    # A route such as `?r=order/cancel` or `?task=article.trash` ends in its command.
    route_end = re.split("[/.]", value)[-1]
    return any(
        is_command(one) or _LOGOUT.search(" ".join(_words(one))) for one in (name, route_end)
    )
