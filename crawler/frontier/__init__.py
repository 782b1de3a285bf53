"""All that touches the page store during a crawl. Read `keeper` first.

The `frontier` queues URLs for the seeds' `laps`, `following` takes links past the policies, the
`shelf` stores pages, and bad news waits in `doubts` for the `review` at a lap's end.
"""
