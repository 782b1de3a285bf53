"""Fills the page store from files instead of the web, and writes it out again.

`sources` finds each file's format, and its reader (`json_lines`, `classic`, `edges`, `pages`)
yields `records`, which `batches` commits in sorted batches. `export` goes the other way.
Read `records` first. HTML is parsed by `extract`.
"""
