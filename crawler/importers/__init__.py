"""Fills the page store from files instead of the web, and writes it out again.

`sources` finds the files, `formats` tells what each is, and its reader yields `records`, which
`batches` commits in sorted batches. `export` goes the other way. Read `records` first.

`json_lines`, `json_and_xml`, `tables` and `workbooks` give rows. `items` makes a document of each,
with the help of `fields`, `metadata` and `dates`. `columns` does the same faster, for simple rows.

`pages` and `warc` give pages and files, which `extract` has the crawl's workers read.
`classic` and `edges` stand alone.
"""
