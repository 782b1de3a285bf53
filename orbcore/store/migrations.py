"""Brings a generation of an earlier format up to date, in memory, as it is opened.

Its files never change, so nothing can be lost, and a read-only folder opens too. What the old
format lacks is left empty until the next build.
"""

from typing import Any

import numpy as np

from orbcore.store.layout import CHAMPION, INT8_SCALE, NAME, NAME_TERM, SECTION, Array, Field

OLDEST_FORMAT = 2


def migrate(manifest: dict[str, Any], arrays: dict[str, Array]) -> None:
    if manifest["format"] < 3:
        _from_2(manifest, arrays)
    for field in Field.URL, Field.ASIDE:
        for kind, zero in ("lengths", np.uint32(0)), ("scales", np.float16(0)):
            arrays.setdefault(field.array(kind), np.broadcast_to(zero, manifest["documents"]))


def _from_2(manifest: dict[str, Any], arrays: dict[str, Array]) -> None:
    """Its sections are found in a hit's text instead, and its terms keep their old buckets."""
    pages = manifest["documents"]
    no_items = np.broadcast_to(np.uint32(0), pages + 1)
    arrays |= {
        "section_offsets": no_items,
        "sections": np.zeros(0, SECTION),
        "name_offsets": no_items,
        "names": np.zeros(0, NAME),
        "name_terms": np.zeros(0, NAME_TERM),
        "champions": np.zeros(0, CHAMPION),
        "prose": np.broadcast_to(np.uint8(255), pages),
        "inlinks": np.bincount(arrays["link_targets"], arrays["link_weights"], pages).astype("f4"),
    }
    if "vectors" in arrays:  # they were floats, and the threshold was the same for every model
        arrays["vectors"] = np.clip(np.round(arrays["vectors"] * INT8_SCALE), -127, 127).astype(
            "i1"
        )
        manifest["chance"] = 0.3
    manifest["settings"]["url_weight"] = 0.0
    if manifest["settings"]["idf_in_pages"]:  # the textbook ranking, which must stay exact
        manifest["search"] |= {"rescore": 0, "variant_weight": 0.0}
