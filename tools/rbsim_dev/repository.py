"""The index that makes a folder of zips a repository, from which Blender installs and updates."""

from __future__ import annotations

import json
import tempfile
from pathlib import Path

from .blenders import Blender, in_profile
from .build import INDEX
from .commands import DevError, output, say


def write_index(folder: Path, blender: Blender) -> Path:
    with tempfile.TemporaryDirectory() as profile:
        output(
            blender.command("extension", "server-generate", "--repo-dir", folder), in_profile(Path(profile))
        )
    path = folder / INDEX
    index = json.loads(path.read_text(encoding="utf-8"))
    if not all("python_versions" in entry for entry in index["data"]):
        path.unlink()
        raise DevError(f"{blender.program} leaves Python out of the index. Set BLENDER to 4.3 or later.")
    # Blender 4.2.0 ignores `python_versions` and takes its platform's first entry, so that must be for 3.11.
    index["data"].sort(key=lambda entry: (entry["platforms"], entry["python_versions"]))
    path.write_text(json.dumps(index, indent=2), encoding="utf-8")
    say(f"Built {path}")
    return path
