"""Pages in, postings out.

It owns text analysis (`analysis`, which the searcher shares), the survey of what pages have in
common (`survey`), and inversion. It leaves PageRank to `ranker` and publishing to `orbseek`.
Read `survey/__init__.py` first, then `invert/__init__.py`.
"""
