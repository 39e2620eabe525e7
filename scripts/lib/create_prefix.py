"""create_prefix.py PREFIX SPEC...: makes a conda environment on a machine that has no conda client."""

import sys
from pathlib import Path

from conda_forge import create_prefix

if __name__ == "__main__":
    try:
        create_prefix(Path(sys.argv[1]), sys.argv[2:])
    except Exception as error:  # rattler's exceptions share no base class
        sys.exit(f"Could not install the dependencies: {error}\nAnother way is to put micromamba on PATH.")
