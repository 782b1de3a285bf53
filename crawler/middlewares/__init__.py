"""Scrapy downloader middlewares, one for each policy. `crawler.engine` has their order.

They stand in for those of Scrapy's that are wrong for a search crawler, and each says how.
"""
