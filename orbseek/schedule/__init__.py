"""Unattended runs. `times` says when, `jobs` runs each in a process of its own, and `units` hands
the same job to systemd or cron."""
