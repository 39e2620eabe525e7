"""Container images as `docker save` writes them."""

import hashlib
import json

from support.packages import tar_bytes


def make_image(path, layers, environment=(), history=(), labels=None):
    """Each layer is a dict of files."""
    tars = [tar_bytes(layer) for layer in layers]
    files = {f"{hashlib.sha256(tar).hexdigest()}/layer.tar": tar for tar in tars}
    config = {"config": {"Env": environment, "Labels": labels}, "history": [{"created_by": step} for step in history]}
    manifest = [{"Config": "config.json", "RepoTags": ["demo:1"], "Layers": list(files)}]
    path.write_bytes(tar_bytes(files | {"config.json": json.dumps(config), "manifest.json": json.dumps(manifest)}))
    return path
