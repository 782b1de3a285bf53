"""What a hit shows of its page: the best passage, and the section that it is in."""
