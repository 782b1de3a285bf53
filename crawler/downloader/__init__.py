"""The network: one HTTP request at a time, with no retry, redirect or delay.

Read `handler` first. When and whether to send a request is for `crawler.middlewares`.
"""
