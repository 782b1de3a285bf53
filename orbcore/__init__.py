"""What is on disk, and the few types that every stage shares.

`store` holds what is on disk: `folder` lays out the data folder, `pages` is the LMDB page store,
the only data that cannot be derived, and `generations` holds the immutable indexes that are built
from it, which `publishing` makes live. The other modules are small shared tools. No stage's logic
lives here.
"""
