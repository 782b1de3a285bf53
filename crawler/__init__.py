"""Fetches pages and writes them to the page store. Indexing and ranking are left to the build.

Read `crawl` first, then `run`, which carries each URL between two halves. `fetching` and
`extraction` turn orders into `records`, with no state on disk. `keeping` owns the page store, and
takes links past the `policies`. On a cluster, `leasing` gives each worker a `lease` to fetch.

`seeds` chooses what to run, `report` and `tracing` say what happened, `upkeep` applies the
operator's choices to stored pages, and `importers` adds documents from files.
"""
