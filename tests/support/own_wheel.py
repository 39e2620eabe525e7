"""For the tests of wheelgate's own wheels."""

import sys
import zipfile

PIP = [sys.executable, "-m", "pip", "--quiet"]


def notices_of(wheel):
    with zipfile.ZipFile(wheel) as archive:
        (name,) = (name for name in archive.namelist() if name.endswith(".dist-info/licenses/THIRD-PARTY-NOTICES.txt"))
        return archive.read(name).decode()
