"""Turns orders into records, with no state on disk.

`hosts` keeps each origin's pace and its `robots`; `fetch` downloads, with `credentials`, `cookies`
and the guard in `connections`, and names its `failures`; `render` runs scripts. Read `hosts` first.
"""
