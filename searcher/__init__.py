"""Requests in, hits out, from one generation of each index.

`readers` opens a generation's arrays, `query` turns text into a plan, `scoring` finds the best
pages for a plan, and `hits` presents them. It never opens the page store. Read `search` first.
"""
