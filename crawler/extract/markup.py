"""What standard HTML and ARIA markup means for text and links, as a table for `scan`.

An element's traits are those of its tag, its attributes and their keywords, joined. Their low
byte is the block byte of `orbcore.store.documents`.
"""

import numpy as np
from numpy.typing import NDArray

from orbcore.store.documents import CONTENT, MAIN, NAVIGATION, TEMPLATE, Role
from orbcore.store.structure import Attribute, Symbol

# The attributes given to what the operator's selectors match. No parsed name can hold a slash.
CONTENT_MARK, TEMPLATE_MARK = "/content", "/template"
CHOSEN = CONTENT | TEMPLATE

# Traits that hold for everything inside the element.
HIDDEN = 1 << 8  # its text is not shown, though its links may lead somewhere
INERT = 1 << 9  # it is no part of the page at all
SECTION = 1 << 10  # a header or footer in here belongs to the content
FOREIGN = 1 << 44  # it is in SVG or MathML, where a title is not the page's
INHERITED = (1 << 11) - 1 | FOREIGN

# Traits of the element alone.
BLOCK = 1 << 11
GAP = 1 << 12  # it parts words without ending the block
BREAK = 1 << 13
VOID = 1 << 14  # it has no end tag
RAW = 1 << 15  # its content is serialised with no escapes
BANNER = 1 << 16  # navigation, unless it is inside a SECTION
ANCHOR = 1 << 17  # it links by href, and its name is a fragment
FRAME = 1 << 18  # it links by src
UNENDORSED = 1 << 19
CLOSED = 1 << 20  # it is not shown at first

# What an attribute's value is.
HREF = 1 << 21
SRC = 1 << 22
ID = 1 << 23
NAME = 1 << 24
KEYWORDS = 1 << 25
DECLARATIONS = 1 << 26

ABOUT = 1 << 27  # an element that says something of the whole page
LINK = 1 << 28  # it names a related file by href
SEQUEL = 1 << 29  # that file is the next or previous page
ALTERNATE = 1 << 30  # it is another form of this one
HREFLANG = 1 << 31
TRANSLATION = ALTERNATE | HREFLANG

PANEL = 1 << 32  # if it is closed, the reader is meant to open it
POPUP = 1 << 33  # if it is closed, it is no part of the text
SHADOW_ROOT = 1 << 34  # a template that is shown where it stands
IMAGE = 1 << 35
NAMED = 1 << 36  # the words of its class and id are looked up, as "@class=word"
CLUTTER = 1 << 37  # it is named like what surrounds an article
METADATA = 1 << 38  # it may give the page's date, author or tags

CLASS = 1 << 39
KEY = 1 << 40  # what a meta element's content is
LABEL = 1 << 41  # that content, or an image's alt text
MODIFIER = 1 << 42  # as in "has-sidebar", the rest of the class is not what the element is
BREADCRUMBS = 1 << 43  # an aside, as it differs from page to page and may not be found as template
TITLE = 1 << 45

# The top byte is an element's symbol in `orbcore.store.structure`, or an attribute's letter.
SYMBOL_SHIFT = 56
SYMBOL = 0x7F << SYMBOL_SHIFT
_SYMBOLS = {
    Symbol.BULLETS: "dir menu ul @role=list",
    Symbol.NUMBERS: "ol",
    Symbol.ITEM: "li @role=listitem",
    Symbol.TABLE: "table @role=grid @role=table",
    Symbol.ROW: "tr @role=row",
    Symbol.CELL: "td @role=cell @role=gridcell",
    Symbol.HEADER_CELL: "th @role=columnheader @role=rowheader",
    Symbol.QUOTE: "blockquote",
    Symbol.DEFINITION: "dd",
    Symbol.PREFORMATTED: "listing plaintext pre xmp",
    Symbol.CODE: "code kbd samp tt",
    Symbol.SUPERSCRIPT: "sup",
    Symbol.GROUP: "@role=none @role=presentation",
    Attribute.COLUMNS: "@colspan",
    Attribute.ROWS: "@rowspan",
    Attribute.NUMBER: "@start",
}


def _classes(words: str) -> str:
    return "".join(f" @class={word}" for word in words.split())


_MEANINGS: dict[int, str] = {
    BLOCK: "address article aside blockquote body caption center dd details dialog dir div dl dt "
    "fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li listing "
    "main menu nav ol optgroup option p plaintext pre search section summary table td th tr ul xmp",
    GAP: "audio button canvas embed iframe img input meter object progress select sup svg text "
    "textarea video",
    BREAK: "br",
    ABOUT: "base link meta",
    LINK: "link",
    TITLE: "title",
    FOREIGN: "math svg",
    SEQUEL: "@rel=next @rel=prev @rel=previous",
    ALTERNATE: "@rel=alternate",
    HREFLANG | KEYWORDS: "@hreflang",
    VOID: "area base basefont bgsound br col embed frame hr img input keygen link meta param "
    "source track wbr",
    RAW: "iframe noembed noframes plaintext script style xmp",
    HIDDEN: "annotation annotation-xml datalist desc head iframe metadata noembed noframes rp rt "
    "script style title",
    CLOSED: "@hidden @style=display:none @style=display:none!important",
    PANEL: "article body html main table @hidden=until-found @role=region @role=tabpanel"
    + _classes("accordion answer collapse collapsible pane panel spoiler tab tabcontent tabs"),
    POPUP: "dialog @role=alert @role=alertdialog @role=dialog @role=status @role=tooltip"
    + _classes("consent cookie cookies dialog modal overlay popover popup toast tooltip"),
    SHADOW_ROOT | KEYWORDS: "@shadowrootmode",
    IMAGE: "area img input",
    NAMED: "abbr address div dl figure form ol p section table ul",
    CLUTTER: "aside button dialog figcaption footer label select @role=complementary "
    "@role=dialog"
    + _classes(
        "ad ads advert advertisement author banner bio byline caption "
        "comment comments consent cookie cookies credit disclaimer footer gallery login menu meta "
        "modal nav navbar navigation newsletter pagination popular popup promo recommended related "
        "share sharing sidebar signup social sponsored subscribe subscription tags teaser toolbar "
        "trending widget"
    ),
    METADATA: "time @rel=author @rel=tag @itemprop=author @itemprop=datecreated "
    "@itemprop=datemodified @itemprop=dateposted @itemprop=datepublished "
    "@class=published @class=updated @class=vcard",
    KEY: "@property",
    CLASS: "@class",
    LABEL: "@alt @content",
    INERT | HIDDEN: "template",
    MAIN | SECTION: "article main @role=article @role=main",
    SECTION: "aside section @role=complementary @role=region",
    NAVIGATION: "nav search @role=banner @role=contentinfo @role=menu @role=menubar "
    "@role=navigation @role=search",
    BREADCRUMBS | NAVIGATION: "@class=breadcrumb @class=breadcrumbs @aria-label=breadcrumb "
    "@aria-label=breadcrumbs @itemtype=https://schema.org/breadcrumblist "
    "@itemtype=http://schema.org/breadcrumblist",
    MODIFIER: _classes("category has no show tag with without"),
    BANNER: "footer header",
    ANCHOR: "a area",
    FRAME: "frame iframe",
    UNENDORSED: "@rel=nofollow @rel=sponsored @rel=ugc",
    CONTENT | BLOCK | KEYWORDS: f"@{CONTENT_MARK}",
    TEMPLATE | BLOCK | KEYWORDS: f"@{TEMPLATE_MARK}",
    HREF: "@href",
    SRC: "@src",
    ID: "@id",
    NAME | KEY: "@name",
    KEYWORDS: "@aria-label @hidden @itemprop @itemtype @rel @role",
    DECLARATIONS: "@style",
    Role.TERM: "dt",
    Role.CODE: "listing plaintext pre xmp",
    **{Role(level): f"h{level}" for level in range(1, 7)},
    **{ord(symbol) << SYMBOL_SHIFT: names for symbol, names in _SYMBOLS.items()},
}

MULTIPLIER = 131
HASH_BITS = (1 << 55) - 1  # so that the next step cannot overflow


def code_of(name: str) -> int:
    code = 0
    for byte in name.encode():
        code = (code * MULTIPLIER + byte) & HASH_BITS
    return code


def table_of(meanings: dict[int, str], slots: int = 1024) -> NDArray[np.int64]:
    """Rows of (a name's hash, its traits), by open addressing. `slots` is a power of two."""
    table = np.zeros((slots, 2), np.int64)
    for traits, names in meanings.items():
        for name in names.split():
            code = code_of(name)
            slot = code % slots
            while table[slot, 0] not in (0, code):
                slot = (slot + 1) % slots
            table[slot] = code, table[slot, 1] | traits
    return table


TRAITS = table_of(_MEANINGS)
