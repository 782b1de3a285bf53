"""The crawl's state in LMDB: what is queued, what is stored, and what leaves.

Read `state` first. Each seed makes one of the `passes` over its site. `follow` takes links past the
policies into the `queues`. `receiver` decides what each response does, and `writer` stores pages.
A response that would delete a page waits in `quarantine` until `finalize` has judged the site's
`health`. `views` learns which URLs to stop asking for, and `refresh` runs `--changed`.
"""
