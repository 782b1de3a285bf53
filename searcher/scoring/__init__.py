"""The best pages for a plan. `plain` defines the ranking, and `pruned` must agree with it;
`ranges`, `topk` and `phrases` are its compiled loops.

A page's score is its cosine times its PageRank boost. Ties go to the page with the lower number.
"""
