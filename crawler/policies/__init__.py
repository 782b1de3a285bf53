"""Which URLs are not followed, and why: `scope`, `traps`, `logins` and `actions`."""
