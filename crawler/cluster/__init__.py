"""A crawl on Dask. The `coordinator` has the frontier and the item pipelines, and leases each
host's requests to a `worker`, whose own engine has the middlewares and the downloader."""

LEASE_URLS = 128
