"""The best pages for a plan.

`exhaustive` defines the ranking and `conditions` the matching, both in NumPy. `blockmax` and
`matching` must return the same, faster; `blocks`, `topk` and `phrases` hold their compiled loops.

A page's score is its cosine times its PageRank boost. Ties go to the page with the lower number.
"""
