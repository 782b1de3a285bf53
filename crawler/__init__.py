"""A Scrapy project that fills the page store. It knows nothing of indexing.

Read `crawl` first. It starts Scrapy's `engine`, whose `scheduler` takes URLs from the `frontier`.
Each request passes the `middlewares` to the `downloader`. The `spider` has worker processes
`extract` each response, and `pipelines` stores the page. `policies` says which URLs to leave
alone, and `importers` fills the store from files instead.
"""
