"""Fetches pages and writes them to the page store. Indexing and ranking are left to the build.

Read `crawl` first, then `run`, which carries each URL between two halves:

- One has no state on disk, and turns orders into `records`: `hosts` (pace and `robots`), `fetch`
  (`credentials`, and the guard in `connections`), `render`, and the `workers` (`extraction`).
- The other is the `keeper` of the page store: the `frontier` queues URLs for the seeds' `laps`,
  `following` takes links past `scope`, `traps` and `logins`, the `shelf` stores pages, and bad
  news waits in `doubts` for the `review` at a lap's end.

`seeds` chooses what to run, `report` and `tracing` say what happened, and `upkeep` applies the
operator's choices to stored pages.
"""
