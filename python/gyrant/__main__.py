"""The `gyrant` command."""

import signal
import sys

from ._native import command


def main() -> None:
    # The command listens for itself, and Python's handler would raise once it had ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(command(["gyrant", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
