"""Fetches pages and writes them to the page store. Indexing and ranking are left to the build.

Read `crawl` first, then `run`, which takes each URL from the `frontier` past its host's rules
(`hosts`, `robots`) to `fetch`, through the `workers` and `extraction`, and back to the frontier.
`seeds` and `scope` decide what is wanted, and `report` says what happened.
"""
