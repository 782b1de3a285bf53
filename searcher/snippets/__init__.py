"""What a hit shows of its page: the best passage, and the section that it is in.

Read `sections` first. `outlines` has what is the same for every query, and `highlights` the
query's words. `places` finds where a passage starts, and `passages` quotes it. Those three run both
interpreted and, for a server, `compiled`.
"""
