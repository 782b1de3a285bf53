"""Keeps an OpenSearch alias in step with a data folder's live generation.

Each folder has an index of its own under the alias. What was sent is recorded in that index, beside
each page, so a push only ever compares the two sides and needs no memory of the one before.
Read `orbseek/api/push.py` first.
"""
