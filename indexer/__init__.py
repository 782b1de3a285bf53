"""Pages in, postings out.

It owns text analysis (`analysis`, which the searcher shares), the passes over all pages that find
templates, links and languages (`corpus`), and inversion (`invert`). It leaves PageRank to `ranker`
and publishing to `orbseek`. Read `corpus/__init__.py` first, then `invert/__init__.py`.
"""
