"""British spellings for American ones, and back. A guess costs nothing if no page has it."""

import re

# Each has the start of a word, then its British and its American part, then what may follow.
_RULES = [
    (r"\w{3,}", "is", "iz", "(?:e[drs]?|ers|ing|able|ation(?:s|al)?)"),
    (r"\w{3,}l", "ys", "yz", "(?:e[drs]?|ers|ing)"),
    (r"\w{3,}|od", "our", "or", "(?:s|ed|ing|ful|less|abl[ey]|ites?|hoods?|al|y)?"),
    (r"\w*(?:cen|me|li|thea|spec|lus)t|\w*(?:fi|cali|som)b", "re", "er", "s?"),
    (r"cent", "red", "ered", ""),
    (r"(?:lic|def|off|pret)en", "c", "s", "e[ds]?"),
    (r"practi", "s", "c", "(?:e[ds]?|ing)"),
    (r"(?:ana|cata|dia|epi|mono|pro)log", "ue", "", "s?"),
    (r"program", "me", "", "s?"),
    (r"(?:enro|fulfi|insta|ski|wi|disti)l", "", "l", "(?:s|ments?|ful)?"),
    (r"(?:jud|acknowled|a)g", "e", "", "(?:ments?|ing)"),
    (r"p|an|h|leuk|orthop|encyclop|gyn|arch|medi", "ae", "e", r"\w+"),
    (r"f||diarrh", "oe", "e", r"(?:t[ua]|stro|soph|a)\w*"),
    (r"(?:sm|m)o", "u", "", r"l[dt]\w*"),
]
_PAIRS = (
    "aeroplane airplane, aluminium aluminum, artefact artifact, cheque check, cosy cozy, "
    "draught draft, grey gray, jewellery jewelry, kerb curb, manoeuvre maneuver, maths math, "
    "moustache mustache, plough plow, pyjamas pajamas, sceptic skeptic, sceptical skeptical, "
    "speciality specialty, storey story, sulphur sulfur, tyre tire, yoghurt yogurt"
)
# A check is seldom a cheque, so these hold only from the British word.
_ONE_WAY = {"cheque", "draught", "kerb", "storey"}

_PATTERNS = [
    (f"({start}){one}({end})", other)
    for start, british, american, end in _RULES
    for one, other in ((british, american), (american, british))
]
_ANY = re.compile("|".join(pattern for pattern, _ in _PATTERNS))
_OTHER = dict(pair.split() for pair in _PAIRS.split(", "))
_OTHER |= {american: british for british, american in _OTHER.items() if british not in _ONE_WAY}


def respelt(word: str) -> list[str]:
    """`word` is in lower case."""
    if other := _OTHER.get(word) or _OTHER.get(word.removesuffix("s")):
        return [other]
    if not _ANY.fullmatch(word):
        return []
    matches = ((re.fullmatch(pattern, word), part) for pattern, part in _PATTERNS)
    return [match[1] + part + match[2] for match, part in matches if match]
