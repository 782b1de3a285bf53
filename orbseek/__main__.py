"""The `orbseek` command, and `python -m orbseek`."""

import sys

from orbcore.errors import OrbseekError
from orbseek.shadowing import require_own_packages


def main() -> None:
    try:
        require_own_packages()  # before the commands import them
    except OrbseekError as error:
        print("orbseek:", error, file=sys.stderr)
        sys.exit(2)
    from orbseek import cli

    cli.main()


if __name__ == "__main__":
    if not sys.flags.safe_path:  # a config must not load code from the working folder
        del sys.path[0]
    main()
