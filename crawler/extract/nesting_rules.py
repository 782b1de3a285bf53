"""What the HTML standard's tree construction does with each tag, for `normalize`.

A stack has a row for each open element, with its tag's hash, its rule, the place and length of
its name in the source, and the rules of all elements up to it, joined.
"""

from crawler.extract.lexing import Table
from crawler.extract.markup import code_of, table_of
from orbcore.jit import I64, compiled

GIVE_UP = -1  # the source needs the full parser
FORM, COLGROUP, OPTGROUP, PRE = map(code_of, ("form", "colgroup", "optgroup", "pre"))

VOID = 1 << 0
SPECIAL = 1 << 1  # the standard's category, less address, div and p, which a list item looks past
FORMATTING = 1 << 2  # if it is left open, the parser opens it again
CLOSES_P = 1 << 3
SCOPE = 1 << 4  # an end tag does not look past it
LIST = 1 << 5
ITEM = 1 << 6
DEFINITION = 1 << 7
HEADING = 1 << 8
UNIQUE = 1 << 9  # it cannot be inside its own kind
P = 1 << 10
UNUSUAL = 1 << 11  # left to the full parser

TABLE = 1 << 12
ROW_GROUP = 1 << 13
ROW = 1 << 14
CELL = 1 << 15
TABLE_HEADER = 1 << 16  # caption and colgroup
COLUMN = 1 << 17
NO_TEXT = 1 << 18  # the parser moves any text, and most elements, out of it
TABLE_PART = ROW_GROUP | ROW | CELL | TABLE_HEADER | COLUMN

RAW = 1 << 19  # its content is no markup, and is not shown
ESCAPABLE = 1 << 20  # its content is no markup, but has character references
DROPPED = 1 << 21
METADATA = 1 << 22  # it may be in the head
OPTION = 1 << 23
OPTIONS = 1 << 24  # it holds options, or is one
SVG = 1 << 25  # and so is everything inside one
IN_SVG = 1 << 26  # it is SVG's too
LEAF = 1 << 27  # in SVG, what it holds is HTML again
RUBY = 1 << 28
RUBY_TEXT = 1 << 29
ROOT = 1 << 30  # html, head and body
NOSCRIPT = 1 << 31
KNOWN = 1 << 32  # it ends an SVG

_BLOCKS = (
    "article aside blockquote center dd details dir dl dt fieldset figcaption figure footer form "
    "h1 h2 h3 h4 h5 h6 header hgroup hr li main menu nav ol pre search section summary table ul"
)
TAGS_BY_RULE = {
    VOID: "area base br col embed hr img input link meta param source track wbr",
    SPECIAL: f"{_BLOCKS} body button caption colgroup noscript object select tbody td tfoot th "
    "thead tr",
    FORMATTING: "a b big code em font i s small strike strong tt u",
    CLOSES_P: f"{_BLOCKS} address dialog div p",
    SCOPE: "button caption object select table td th",
    LIST: "ol ul",
    ITEM: "li",
    DEFINITION: "dd dt",
    HEADING: "h1 h2 h3 h4 h5 h6",
    UNIQUE: "a button form select",
    P: "p",
    UNUSUAL: "applet basefont bgsound frame frameset image keygen listing marquee math nobr "
    "noembed noframes plaintext rb rtc selectedcontent template xmp",
    TABLE: "table",
    ROW_GROUP: "tbody tfoot thead",
    ROW: "tr",
    CELL: "td th",
    TABLE_HEADER: "caption colgroup",
    COLUMN: "col",
    NO_TEXT: "colgroup head html table tbody tfoot thead tr",
    RAW: "iframe script style",
    ESCAPABLE: "textarea title",
    DROPPED: "script style",
    METADATA: "base link meta noscript script style title",
    OPTION: "optgroup option",
    OPTIONS: "datalist optgroup option select",
    SVG: "svg",
    IN_SVG: "a svg title",
    LEAF: "desc foreignobject title",
    RUBY: "ruby",
    RUBY_TEXT: "rp rt",
    ROOT: "body head html",
    NOSCRIPT: "noscript",
    KNOWN: "span sub sup var",
}
RULES = table_of(TAGS_BY_RULE)


@compiled
def push(stack: Table, depth: int, tag: int, rule: int, name: int, length: int) -> int:
    stack[depth, 0], stack[depth, 1], stack[depth, 2], stack[depth, 3] = tag, rule, name, length
    stack[depth, 4] = rule | (stack[depth - 1, 4] if depth else 0)
    return depth + 1


@compiled
def _open(stack: Table, depth: int, wanted: int, tag: int, limit: int) -> int:
    """The place of the innermost element with this tag or a wanted rule, short of a limit; or 0."""
    for place in range(depth - 1, 0, -1):
        if stack[place, 0] == tag or stack[place, 1] & wanted:
            return place
        if stack[place, 1] & limit:
            break
    return 0


@compiled
def depth_for_start(stack: Table, depth: int, tag: int, rule: int, is_standard: bool) -> int:
    """How many elements stay open at a start tag in the body."""
    parent, around = stack[depth - 1, 1], stack[depth - 1, 4]
    if parent & SVG:
        is_html = rule & ~LEAF and not rule & IN_SVG
        return GIVE_UP if parent & LEAF or is_html else depth
    if rule & TABLE_PART:
        holders = ROW if rule & CELL else TABLE | (ROW_GROUP if rule & ROW else 0)
        if rule & COLUMN:
            return depth if stack[depth - 1, 0] == COLGROUP else GIVE_UP
        place = _open(stack, depth, holders, I64(0), I64(TABLE))
        return place + 1 if place else GIVE_UP
    if (
        rule & (UNUSUAL | ROOT)
        or (parent & NO_TEXT and (not rule & DROPPED or parent & TABLE_HEADER))
        or bool(rule & OPTION) != bool(parent & OPTIONS)
        or (parent & OPTION and (stack[depth - 1, 0] == tag or stack[depth - 1, 0] != OPTGROUP))
        or (rule & ESCAPABLE and _open(stack, depth, I64(0), I64(PRE), I64(0)))
        or (rule & RUBY_TEXT and not parent & RUBY)
        or (rule & around & UNIQUE and _open(stack, depth, I64(0), tag, I64(0)))
    ):
        return GIVE_UP
    if rule & (ITEM | DEFINITION):
        depth = _open(stack, depth, rule & (ITEM | DEFINITION), I64(0), I64(SPECIAL)) or depth
    place = _open(stack, depth, I64(P), I64(0), I64(SCOPE)) if rule & CLOSES_P and around & P else 0
    if place:
        depth = place if is_standard or not rule & TABLE else GIVE_UP
    return GIVE_UP if depth < 0 or rule & stack[depth - 1, 1] & HEADING else depth


@compiled
def depth_for_end(stack: Table, depth: int, tag: int, rule: int) -> int:
    """How many stay open after an end tag that is not the innermost element's."""
    if stack[depth - 1, 1] & (SVG | OPTIONS) or rule & (VOID | UNUSUAL) or tag == FORM:
        return GIVE_UP
    if rule & (TABLE | TABLE_PART):
        return _open(stack, depth, I64(0), tag, I64(TABLE)) or GIVE_UP
    if not _open(stack, depth, rule & HEADING, tag, I64(0)):  # it is ignored
        return GIVE_UP if stack[depth - 1, 1] & NO_TEXT else depth
    if not rule & CLOSES_P:
        return GIVE_UP
    limit = SCOPE | (LIST if rule & ITEM else 0) | rule & HEADING
    return _open(stack, depth, I64(0), tag, limit) or GIVE_UP
