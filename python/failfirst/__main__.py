"""The ``failfirst`` command, extended with the policies and clusters that need Python."""

import signal
import sys

from . import _native
from ._host import Host
from .errors import Error, UsageError


def to_stderr(level: str, message: str) -> None:
    print(f"{level}: {message}", file=sys.stderr)


def main() -> int:
    # Ctrl-C kills it at once, like the plain command. Every output is written atomically.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        with Host(log=to_stderr) as host:
            return _native.main(["failfirst", *sys.argv[1:]], host)
    except Error as error:
        to_stderr("error", str(error))
        return 2 if isinstance(error, UsageError) else 1


if __name__ == "__main__":
    sys.exit(main())
