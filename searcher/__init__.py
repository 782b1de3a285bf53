"""Requests in, hits out, from one generation of each index.

Read `search` first, and then `snapshot`, which joins the parts for one index. `readers` opens its
arrays, and `query` turns text into a plan. `scoring` finds the best pages for a plan, `rescoring`
reads those again, and `hits` and `snippets` present them. Nothing here opens the page store.
"""
