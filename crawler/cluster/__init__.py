"""A crawl on Dask. Read `coordinator` first: it leases a host to one task at a time, with a batch
of its URLs, so that its pace is kept in one place. A `worker` fetches and extracts them."""
