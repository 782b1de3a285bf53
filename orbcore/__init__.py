"""What is on disk, and the few types that every stage shares.

`folder` lays out the data folder. `pages` is the LMDB page store, the only data that cannot be
derived, and `documents` is the record of a page's text and links. `generations` holds the
immutable indexes that are built from it. No stage's logic lives here.
"""
