"""Millions of byte strings at a time, with no Python object for each."""
