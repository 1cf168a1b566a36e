"""Where the file that a <mesh> names may be, on a machine without ROS."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath
from urllib.parse import unquote

# How many folders above a URDF may be its package under another name, as a download's often is.
PACKAGE_DEPTH = 3
_LONGEST_NAME = 1000
_PACKAGE = re.compile(r"(?:package://|model://|(?:file://)?\$\(find +)/*([^/)]+)\)?/*(.*)", re.DOTALL)


def is_remote(name: str) -> bool:
    """Whether a name is a URL, or what Windows would fetch from another machine."""
    return bool(re.match(r"[a-zA-Z][\w+.-]+://|[/\\]{2}|[/\\]\?", name))


def neighbour(name: str, folder: Path, suffixes: tuple[str, ...]) -> Path | None:
    """The file of materials or data that a mesh names, if it is on this machine and of such a kind."""
    path = folder / name.replace("\\", "/")
    return None if is_remote(name) or path.suffix.lower() not in suffixes else first_file([path])


def candidates(name: str, folder: Path, search: Sequence[Path]) -> list[Path]:
    """The paths at which a mesh may lie, the likeliest first. `folder` holds the URDF."""
    # A URI should escape its spaces and the like, but many are typed as they are.
    spellings = (unquote(name), name) if name.startswith("file://") else (name, unquote(name))
    return list(
        dict.fromkeys(path for each in dict.fromkeys(spellings) for path in _places(each, folder, search))
    )


def _places(name: str, folder: Path, search: Sequence[Path]) -> list[Path]:
    name, upwards = name[:_LONGEST_NAME].replace("\\", "/"), [folder, *folder.parents]
    nearby = [*search, *upwards[: PACKAGE_DEPTH + 1]]
    if package := _PACKAGE.fullmatch(name):
        inside = package[2]
        workspaces = [
            Path(entry) for entry in os.environ.get("ROS_PACKAGE_PATH", "").split(os.pathsep) if entry
        ]
        found = [root / package[1] / inside for root in (*search, *upwards, *workspaces)]
        found += [root / inside for root in nearby if inside]
    else:
        if name.startswith("file://"):
            name = re.sub(r"^(localhost(?=/))?(/(?=[a-zA-Z]:))?", "", name.removeprefix("file://"))
        if is_remote(name):
            return []
        if name.startswith("/") or PureWindowsPath(name).drive:
            # It was written on another machine, so only its end may be right.
            parts = PurePosixPath(name).parts[1:]
            ends = [Path(*parts[-count:]) for count in range(min(len(parts), 4), 0, -1)]
            found = [Path(name), *(root / end for end in ends for root in (*search, *upwards[:2]))]
        else:
            found = [root / name for root in (folder, *search, *upwards[1:2])]
    return found


def first_file(paths: Sequence[Path]) -> Path | None:
    """The first path that is a file, or None. Case is ignored if need be, as files from Windows often get it wrong."""
    exact = next((path for path in paths if os.path.isfile(path)), None)
    others = (
        other
        for path in paths
        if os.path.isdir(path.parent) and os.access(path.parent, os.R_OK)
        for other in sorted(path.parent.iterdir())
        if other.name.lower() == path.name.lower() and os.path.isfile(other)
    )
    return exact or next(others, None)
