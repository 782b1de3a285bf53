"""Queries made from an index's own pages, each with the ids of the pages that answer it."""

import re
from collections import Counter, defaultdict
from random import Random

from orbcore.store.documents import ROLE_BITS, TEMPLATE, Role
from searcher.readers.pages import Pages
from searcher.snapshot import Snapshot

QUERIES = 300
Made = dict[str, set[str]]

# How a title gives a name, and what people add to one: the site's name, and kinds of thing.
NAMES = {
    "java": (r"^([A-Z]\w+) \(", ["java"], ["class", "api", "docs"]),
    "cpp": (r"^std::([\w:]+) - ", ["c++", "cpp", "std"], ["reference", "function"]),
    "rust": (r"^(\w+) in (?:std|core|alloc)\b", ["rust"], ["std", "docs"]),
    "python": (r"^([\w.]+) — .* — ", ["python", "python3"], ["module", "library", "docs"]),
    "postgres": (r"^(?:[\dA-Z.]+\.\s)?([A-Za-z_ ]{4,30})$", ["postgres", "postgresql"], ["docs"]),
    "django": (r"^([\w. ]{4,30}) — ", ["django"], ["docs", "reference"]),
    "linux": (r"^(?:[\d.]+ )?([\w ]{4,30}) — ", ["linux", "kernel"], ["docs"]),
}
_SENTENCE = re.compile(r"(?:^|(?<=\. ))[A-Z][a-z]*(?:,? [A-Za-z']+){6,13}(?=\.(?: |$))")
_TEMPLATE_ARGUMENTS = re.compile(r"<[^<>]*>")


def short_searches(snapshot: Snapshot, site: str, chance: Random) -> Made:
    """Such as "string class in java". A page is drawn by the root of its in-links, as people look
    for known things. Every page of that name answers."""
    pattern, site_names, kinds = NAMES[site]
    pages, named = snapshot.pages, defaultdict(list)
    for page in range(len(pages)):
        if found := re.search(pattern, _TEMPLATE_ARGUMENTS.sub("", pages.title(page))):
            named[found[1].replace("::", " ")].append(page)
    links = [snapshot.generation["inlinks"][own].max() ** 0.5 + 0.1 for own in named.values()]
    alike = defaultdict(set)
    for name, own in named.items():
        alike[name.lower()].update(map(pages.id, own))
    made = {}
    for name in chance.choices(list(named), links, k=QUERIES):
        split = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name)
        plural = name if name.endswith("s") else f"{name}s"
        typed = chance.choices([name.lower(), name, split.lower(), plural.lower()], [5, 1, 3, 1])[0]
        form = chance.choice(
            ["{n}", "{s} {n}", "{n} {s}", "{n} in {s}", "{n} {k} in {s}", "{s} {n} {k}"]
        )
        query = form.format(n=typed, s=chance.choice(site_names), k=chance.choice(kinds))
        made[query] = alike[name.lower()]
    return made


def titles(snapshot: Snapshot, chance: Random) -> Made:
    """Those that one page alone has, whatever their case and punctuation."""
    pages = snapshot.pages
    own = list(map(pages.title, range(len(pages))))
    counts = Counter(map(_words, own))
    unique = [
        page for page, title in enumerate(own) if _words(title) and counts[_words(title)] == 1
    ]
    return {own[page]: {pages.id(page)} for page in _sample(unique, chance)}


def sentences(snapshot: Snapshot, chance: Random) -> Made:
    """Of 7 to 14 words, that one page alone has; or it and its copies."""
    pages, made = snapshot.pages, {}
    for page in chance.choices(range(len(pages)), k=5 * QUERIES):
        found = [
            one for block in _blocks(pages, page, Role.BODY) for one in _SENTENCE.findall(block)
        ]
        if found and len(made) < QUERIES:
            sentence = chance.choice(found)
            if len(snapshot.search(f'"{sentence}"', 2, correct=False)) == 1:
                made[sentence] = {pages.id(page)}
    return made


def headings(snapshot: Snapshot, chance: Random) -> dict[str, tuple[str, set[str]]]:
    """Headings that have a fragment, and that their page has once: its id, and those fragments."""
    pages, made = snapshot.pages, {}
    for page in chance.choices(range(len(pages)), k=5 * QUERIES):
        document, start, own = pages.document(page), 0, defaultdict(list)
        targets = list(
            zip(
                document.fragments.split(b"\n"),
                memoryview(document.fragment_offsets).cast("I"),
                strict=False,
            )
        )
        for block, role in zip(document.text.split(b"\n"), document.roles, strict=False):
            if Role.H2 <= role & ROLE_BITS <= Role.H6 and not role & TEMPLATE:
                names = {name.decode() for name, at in targets if start <= at <= start + len(block)}
                text = re.sub(r"^[\dA-Z]*[\d.]+\s|[¶§]", "", block.decode()).strip()
                own[_words(text)].append((text, names))
            start += len(block) + 1
        title = _words(document.title.decode())
        usable = [
            one[0] for key, one in own.items() if len(one) == 1 and one[0][1] and key not in title
        ]
        if usable and len(made) < QUERIES:
            text, names = chance.choice(usable)
            made[text] = pages.id(page), names
    return made


def _blocks(pages: Pages, page: int, kind: Role) -> list[str]:
    document = pages.document(page)
    blocks = zip(document.text.decode().split("\n"), document.roles, strict=False)
    return [block for block, role in blocks if role & (ROLE_BITS | TEMPLATE) == kind]


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.lower()))


def _sample(items: list[int], chance: Random) -> list[int]:
    return chance.sample(items, min(len(items), QUERIES))
