"""The second stage: reads the best pages of the first more closely, and adds to their scores.

Read `rescorer` first. `words` says what to look for, and `occurrences` where each page has it
(`gather` is the same, compiled). `measure` has `text`, `sections`, `names` and `links` measure the
`signals`, and `weights` says what each is worth. `measurer` runs all that either interpreted or, as
one call, `compiled`.
"""
