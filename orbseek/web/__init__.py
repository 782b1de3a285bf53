"""`orbseek serve`: a search page, an overview and a JSON API over one index. It only reads.

`server` runs the workers, and each runs `app`. `pages` and `api` hold the endpoints, and `access`
says who may reach them. Read `endpoints` first. Only `settings` is light to import.
`manual` is the small site that `orbseek demo` crawls.
"""
