"""Finds the secrets in URLs: a `user:password@`, and parameters that hold a password, token, key
or signature. They are known by their names, and where a name is ambiguous, by their values too.
"""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from urllib.parse import unquote

VARIABLE = re.compile(r"\$\{(\w+)\}")  # stands for a secret that the environment holds
MAX_NESTING = 3  # of URLs within parameters
MAX_CACHED_QUERY = 2000  # characters

# Names are matched in lower case, with only their letters and digits.
CSRF_NAME = re.compile(
    r".*(?:[cx]srf.*|nonce|(?:authenticity|verification|security|form|atl|link)token)"
    r"|sesskey|sectok|formkey|formhash|pauth"
)
_SECRET_NAME = re.compile(
    r".*(?:passw(?:or)?d|passphrase|secret|credentials?|accesskeyid"
    r"|(?:api|access|auth|private|secret|subscription|license|rss|feed)key"
    r"|(?:api|access|auth|private|refresh|session|bearer|feed|id)token)"
    r"|x(?:amz|goog).+|authorization|jsessionid|phpsessid"
)
_ANYTHING = re.compile(".")
# `?token=ETH` names a page, and `?pageToken=` a place in a list.
_TOKEN_NAME = re.compile(
    r"(?!.*(?:pag(?:e|in)|next|prev|continu|cursor|skip|sync|resum)).*token"
    r"|.*signature|sig|hmac|auth|jwt|pass|pwd?"
)
_TOKEN = re.compile(r"^(?:(?=.*[\d*]).{6}|(?=.*[A-Z]).{10}|.{16})")
# `?key=` more often names a page, as in `PROJ-1234`, so its value must look random.
_KEY_NAME = re.compile("(?:app|account|client|user|share|resource|rl)?key")
_KEY = re.compile(
    r"[a-z\d]{24}|(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{12}|[\da-f]{8}(?:-[\da-f]{4}){3}|\*{8}", re.I
)
_JWT = re.compile(r"eyJ[\w-]+\.eyJ[\w-]+\.")

# In text, a URL ends at a space, quote or bracket, and before any closing punctuation.
_QUERY = re.compile(r"""\?([\w.%&;\[\]-]+=[^\s"'<>]*)(?<![.,:;)])""", re.ASCII)
_PARAMETER = re.compile("(?:^|(?<=[&#]))(amp;)?([^&#]+)")
# A mistyped URL's password may hold a slash. In `host:80/@name` there is none.
_USER = re.compile(
    r"""://([^\s"'<>/?#]+|[^\s"'<>/?#:\[]+:(?!\d+[/?#])[^\s"'<>]{1,200})(?=@)""", re.ASCII
)
_USER_OF_URL = re.compile(r"^([^/?#]*//)[^/?#]*@")
_MAY_NEST = re.compile("[=@$%]|^eyJ")


def normal_name(name: str) -> str:
    return re.sub("[^a-z0-9]", "", unquote(name).lower())


@lru_cache(maxsize=1024)
def _secret_values(name: str) -> re.Pattern[str] | None:
    """What the value of a parameter with this name has to contain, to be a secret."""
    name = normal_name(name)
    if _SECRET_NAME.fullmatch(name) or CSRF_NAME.fullmatch(name):
        return _ANYTHING
    if _TOKEN_NAME.fullmatch(name):
        return _TOKEN
    return _KEY if _KEY_NAME.fullmatch(name) else None


def is_secret(parameter: str, depth: int = 0) -> bool:
    """Whether a `name=value` pair holds a secret, or a URL that does."""
    name, _, value = parameter.partition("=")
    if (pattern := _secret_values(name)) and pattern.search(unquote(value)):
        return True
    if depth == MAX_NESTING or not _MAY_NEST.search(value):
        return False
    value = unquote(value)
    if _JWT.match(value) or VARIABLE.search(value) or _USER_OF_URL.match(value):
        return True
    return any(is_secret(inner, depth + 1) for inner in re.split("[?&;#]", value)[1:])


def secret_parameters(url: str) -> list[str]:
    return [pair for pair in re.split("[&#]", url.partition("?")[2]) if is_secret(pair)]


def without_secrets(url: str) -> str:
    """The URL as it may be stored or shown. All else stays as it is written."""
    if "@" in url:
        url = _USER_OF_URL.sub(r"\1", url)
    if "=" not in url:
        return url
    address, hash_mark, fragment = url.partition("#")
    path, question_mark, query = address.partition("?")
    return path + _public_part(question_mark, query) + _public_part(hash_mark, fragment)


def _public_part(mark: str, parameters: str) -> str:
    kept = [pair for pair in parameters.split("&") if not is_secret(pair)]
    return mark + "&".join(kept) if kept else ""


def secrets_in(text: str) -> set[str]:
    """The secrets of all URLs in some text or markup, each as `name=value` or `user:password`."""
    found = set(_all_matches(_USER, "@", text))
    for query in set(_all_matches(_QUERY, "?", text)):
        is_short = len(query) <= MAX_CACHED_QUERY
        found.update(_cached_secrets_of(query) if is_short else _secrets_of(query))
    return found


def _all_matches(pattern: re.Pattern[str], mark: str, text: str) -> Iterator[str]:
    """No match holds a ">", so only the stretch between two of those around each mark is searched.
    Finding one character is many times faster than any pattern."""
    end = 0
    while (at := text.find(mark, end)) >= 0:
        start, end = max(text.rfind(">", end, at), end), text.find(">", at)
        end = len(text) if end < 0 else end
        yield from pattern.findall(text, start, end)


def _secrets_of(query: str) -> list[str]:
    return [pair for _, pair in _PARAMETER.findall(query) if is_secret(pair)]


_cached_secrets_of = lru_cache(maxsize=1024)(_secrets_of)  # a site's pages repeat their links


def mask(text: str, secrets: Collection[str]) -> str:
    """The text, at the same length, with stars in place of these of its `secrets_in`."""

    def user(found: re.Match[str]) -> str:
        return "://" + "*" * len(found[1]) if found[1] in secrets else found[0]

    def parameter(found: re.Match[str]) -> str:
        name, _, value = found[0].partition("=")
        return f"{name}={'*' * len(value)}" if found[2] in secrets else found[0]

    def query(found: re.Match[str]) -> str:
        return "?" + _PARAMETER.sub(parameter, found[1])

    return _QUERY.sub(query, _USER.sub(user, text)) if secrets else text


def redact(message: str) -> str:
    """A message with the secrets of its URLs masked. A `${NAME}` in place of one stays."""
    return mask(message, {one for one in secrets_in(message) if not VARIABLE.search(one)})
