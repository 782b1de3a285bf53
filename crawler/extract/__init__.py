"""From a response's bytes to a `Document`. Pure functions, which `workers` runs in other processes.

Read `response` first: it picks a reader, and decides what the crawl keeps. `html` parses HTML as
a browser does, `scan` is its compiled inner loop, and `markup` lists what each tag and attribute
means. `targets` resolves links, `directives` reads what a page tells crawlers, `readers` hands
other files to `files`, `sitemaps` reads sitemaps and feeds, and `redaction` takes out the secrets
of URLs.
"""
