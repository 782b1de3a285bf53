"""Text to terms, the same for pages and for queries.

`characters` classes each byte, `tokens` cuts words and identifiers, and `terms` folds, drops stop
words and stems. Nothing here imports Numba, so that a one-shot search starts quickly.
"""
