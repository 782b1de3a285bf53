"""Unattended runs. `times` says when, `jobs` does each through `processes`, and `units` hands the
same job to systemd or cron."""
