"""Reaches conda-forge through py-rattler, which takes mirrors, proxies and credentials from pixi's settings."""

from __future__ import annotations

import asyncio
import importlib
import sys
from pathlib import Path
from typing import Any

from tools import CACHE, ToolError, make_importable

CHANNELS = ["conda-forge"]
RATTLER = "py-rattler==0.26.0"
# What an environment for another host may count on, by the first word of its subdir.
SYSTEMS = {
    "linux": {"__unix": "0", "__linux": "4.18", "__glibc": "2.28"},
    "osx": {"__unix": "0", "__osx": "11.0"},
    "win": {"__win": "10"},
}


def connect() -> tuple[Any, Any, Any]:
    """The rattler module, an HTTP client and a gateway to the channels' indexes."""
    make_importable(RATTLER)
    rattler = importlib.import_module("rattler")
    config = rattler.Config.load_from_default_locations("pixi")
    client = rattler.Client.from_config(config)
    return rattler, client, rattler.Gateway.from_config(config, cache_dir=CACHE / "repodata", client=client)


def create_prefix(prefix: Path, specs: list[str], subdir: str, with_dependencies: bool) -> None:
    rattler, client, gateway = connect()
    is_native = subdir == str(rattler.Platform.current())
    assumed = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), "0")
        for name, version in SYSTEMS[subdir.partition("-")[0]].items()
    ]

    async def solve_and_install() -> None:
        system = rattler.VirtualPackage.detect() if is_native else assumed
        records = await rattler.solve(CHANNELS, specs, gateway, [subdir, "noarch"], virtual_packages=system)
        named = {spec.partition("=")[0] for spec in specs}
        await rattler.install(
            [record for record in records if with_dependencies or record.name.normalized in named],
            prefix,
            cache_dir=CACHE / "pkgs",
            client=client,
            platform=rattler.Platform(subdir),
            execute_link_scripts=is_native,
            show_progress=sys.stderr.isatty(),
        )

    asyncio.run(solve_and_install())


def download(subdir: str, file: str, folder: Path) -> None:
    rattler, client, gateway = connect()

    async def find_and_download() -> None:
        name = file.rsplit("-", 2)[0]
        for records in await gateway.query(CHANNELS, [subdir], [name], recursive=False):
            for record in records:
                if record.file_name == file:
                    streaming = importlib.import_module("rattler.package_streaming")
                    await streaming.download_to_path(client, record.url, folder / file)
                    return
        raise ToolError(f"conda-forge does not list {subdir}/{file}")

    asyncio.run(find_and_download())
