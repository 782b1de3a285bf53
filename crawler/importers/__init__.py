"""Fills the page store from files instead of the web, and writes it out again.

`sources` finds each file's format, and its reader (`json_lines`, `classic`, `edges`, `pages`)
yields `records`, which `storing` commits in sorted batches. `exporting` goes the other way.
Read `records` first. HTML passes through `extracting` on the way.
"""
