"""The second stage: reads the best pages of the first more closely, and adds to their scores.

Read `rescorer` first. `words` says what to look for, and `occurrences` where each page has it
(`gather` is the same, compiled). `measure` has `text`, `sections`, `names` and `links` measure the
`signals`. It runs both interpreted and, as one call, `compiled`.
`weights` says what each signal is worth.
"""
