"""Interim builds, which make a first crawl searchable while it goes on.

`builder` works beside the crawl, `budget` says when to build and how many pages, and `build`
publishes one. No interim build passes the gate or is noted in the history."""
