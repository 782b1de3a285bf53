"""What was sent of each page, and whether that is still near enough.

A change to a few pages shifts every page's PageRank, and many pages' anchor texts and templates.
A page is not sent again for a small shift. Shifts are measured from what OpenSearch holds, not
from the previous build, so many small ones cannot add up unseen.
"""

from typing import Any

import msgspec
from opensearchpy import OpenSearch

MAX_LINK_DRIFT = 1.5  # a factor, of one plus the rank and of two plus the in-links
MAX_ANCHOR_DRIFT = 0.25  # the share of a page's anchor text that may have come or gone
MAX_TEMPLATE_DRIFT = 0.1  # the share by which its text may have grown or shrunk
SCROLL = "5m"


class State(msgspec.Struct, array_like=True, gc=False):
    """It is kept as JSON in each document's `state`."""

    content: str  # a digest of what was sent, apart from the link signals
    source: str  # a digest of the stored page. A change to the site's template leaves it the same
    size: int  # bytes of the text that was sent
    rank: float
    inlinks: float
    anchors: dict[int, int]  # the weight of each, by a hash of its terms
    cut: int  # the most that an anchor text can weigh and be left out, as not among the commonest

    def is_near(self, new: State) -> bool:
        is_same_page = self.content == new.content or (
            self.source == new.source and abs(self.size - new.size) < MAX_TEMPLATE_DRIFT * new.size
        )
        return (
            is_same_page
            and _ratio(1 + self.rank, 1 + new.rank) <= MAX_LINK_DRIFT
            and _ratio(2 + self.inlinks, 2 + new.inlinks) <= MAX_LINK_DRIFT
            and self._anchor_distance(new) <= MAX_ANCHOR_DRIFT
        )

    def _anchor_distance(self, new: State) -> float:
        """Weighted Jaccard distance. Builds break ties at the cut by chance, so a text that one
        side lacks may have been just as common there."""
        shared = total = 0
        for key in self.anchors.keys() | new.anchors.keys():
            known = self.anchors.get(key) or new.anchors[key]
            pair = [side.anchors.get(key, min(side.cut, known)) for side in (self, new)]
            shared, total = shared + min(pair), total + max(pair)
        return 1 - shared / total if total else 0


def is_current(stored: str | None, new: State) -> bool:
    """Whether OpenSearch's copy of a page, which has the `stored` state, may stay."""
    if not stored:
        return False
    try:
        return msgspec.json.decode(stored, type=State).is_near(new)
    except msgspec.DecodeError:  # another release wrote it differently
        return False


def stored_states(client: OpenSearch, index: str) -> dict[str, str]:
    """The state of every document in the index, by its key."""
    client.indices.refresh(index=index)
    body = {"size": 5000, "sort": "_doc", "_source": False, "docvalue_fields": ["state"]}
    page: Any = client.search(
        index=index, body=body, scroll=SCROLL, allow_partial_search_results=False
    )
    states: dict[str, str] = {}
    while hits := page["hits"]["hits"]:
        states |= {hit["_id"]: hit.get("fields", {}).get("state", [""])[0] for hit in hits}
        page = client.scroll(body={"scroll_id": page["_scroll_id"], "scroll": SCROLL})
    client.clear_scroll(body={"scroll_id": page["_scroll_id"]}, ignore=404)
    return states


def _ratio(one: float, other: float) -> float:
    return max(one, other) / min(one, other)
