"""Which URLs are not followed, and why: `scope`, `traps` and `logins`."""
