"""`orbseek serve`: a search page, an overview, a widget and a JSON API over one index or several.

`server` starts the worker processes, and each runs `app`. `pages` and `api` hold the handlers,
`access` says who may call them, and `runner` holds them to the time limit. Read `endpoints` first.
Only `settings` is quick to import. `manual` is the small site that `orbseek demo` crawls.
"""
