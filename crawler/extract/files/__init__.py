"""Readers of files that are not HTML. Each turns a download into `content.Content`, mostly as
HTML, so that headings, fragments and links are found as a page's are. `readers` has the table.

`archives` opens the ZIP and XML of `office`, `opendocument` and `epub`, within limits. `pdf` gets
its lines from `pdf_lines`, and mends them with `bidi` and `hyphens`. `titles` names the result.
"""
