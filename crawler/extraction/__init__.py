"""From a response's bytes to a `Document`. Pure functions, which run in worker processes.

`page` parses as a browser does and assembles the document, `scan` is its compiled inner loop,
and `markup` lists what each tag and attribute means. Read `page` first.
"""
