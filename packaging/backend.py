"""The hooks through which pip and uv build wheelgate.

They install the pinned toolchain, build with it and bundle the libraries. scikit-build-core then writes the package.
"""

from __future__ import annotations

import sys
from pathlib import Path

from builds import make_build
from conda_forge import RATTLER
from environment import find_client
from native_build import is_musl
from packages import make_sdist, make_wheel
from tools import ToolError


def get_requires_for_build_wheel(config_settings: object = None) -> list[str]:
    return [] if find_client() or is_musl() else [RATTLER]


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    try:
        return make_wheel(make_build(), Path(wheel_directory)).name
    except ToolError as error:
        sys.exit(f"error: {error}")


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    return make_sdist(Path(sdist_directory)).name
