import os
import signal
import subprocess
import sys

from wheelgate import WheelgateError, find_program


def main() -> int:
    try:
        command = [os.fspath(find_program()), *sys.argv[1:]]
    except WheelgateError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    if sys.platform != "win32":
        os.execv(command[0], command)
    # On Windows exec does not wait, and so loses the exit status. Ctrl-C reaches the program by itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main())
