"""What an operator does to a data folder, besides crawling and building.

`status`, `check`, `backup`, `remove` and `rollback` are calls of the Python API. `gate` decides
whether a build is published, `schedule` repeats runs, and `interim` indexes a first crawl while it
goes on. `check_pages` serves `check`, `reindex` serves `backup`, and the server writes `query_log`.
"""
