"""The second stage: reads the best pages of the first more closely, and adds to their scores.

Read `rescorer` first. `words` says what to look for, and `occurrences` where each page has it
(`gather` is the same, compiled). `text`, `sections` and `names` measure the `signals`, and run both
compiled and interpreted. `weights` says what each signal is worth.
"""
