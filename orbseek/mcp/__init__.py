"""The Model Context Protocol, for coding agents. `tools` answers, `replies` keeps crawled text
apart from orbseek's own, and `server`, which alone needs the SDK, speaks stdio and HTTP."""
