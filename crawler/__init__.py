"""Fetches pages and writes them to the page store. Indexing and ranking are left to the build.

Read `crawl` first, then `dispatch`, which carries each URL between two halves. `fetching` and
`extraction` turn orders into `records`, with no state on disk, here or on a `cluster`. `keeping`
owns the page store, and takes links past the `policies`.

`choosing` picks the `seeds` to run; `report`, `status` and `tracing` say what happened; `upkeep`
applies the operator's choices to stored pages; and `importers` adds documents from files.
"""
