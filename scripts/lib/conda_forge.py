"""Reaches conda-forge through py-rattler, which takes mirrors, proxies and credentials from pixi's settings."""

from __future__ import annotations

import asyncio
import importlib
import sys
from pathlib import Path
from typing import Any

from tools import CACHE, ToolError, install

CHANNELS = ["conda-forge"]


def connect() -> tuple[Any, Any, Any]:
    """The rattler module, an HTTP client and a gateway to the channels' indexes."""
    sys.path.insert(0, str(install("py-rattler==0.26.0")))
    rattler = importlib.import_module("rattler")
    config = rattler.Config.load_from_default_locations("pixi")
    client = rattler.Client.from_config(config)
    return rattler, client, rattler.Gateway.from_config(config, cache_dir=CACHE / "repodata", client=client)


def create_prefix(prefix: Path, specs: list[str]) -> None:
    rattler, client, gateway = connect()

    async def solve_and_install() -> None:
        system = rattler.VirtualPackage.detect()
        records = await rattler.solve(CHANNELS, specs, gateway=gateway, virtual_packages=system)
        await rattler.install(
            records,
            prefix,
            cache_dir=CACHE / "pkgs",
            client=client,
            execute_link_scripts=True,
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
