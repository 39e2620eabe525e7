import os
import sys

from wheelgate import WheelgateError, find_program

if __name__ == "__main__":
    try:
        program = find_program()
    except WheelgateError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    os.execv(program, [os.fspath(program), *sys.argv[1:]])
