"""Rules about single URLs and pages. They touch neither the network nor the page store.

`scope`, `robots` and `traps` say which URLs not to fetch. `actions` and `logins` find links that
would change a site, and `forms` fills in a login. `shapes` and `novelty` help to recognise views of
pages, and `sessions` drops session ids from links.
"""
