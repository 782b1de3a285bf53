"""What an operator does to a data folder, besides crawling and building: a module for each call.
`records` is the part of `checking` that runs as a process of its own."""
