"""Expanding xacro through its own library. That evaluates the file's expressions, so it is done only when asked for."""

from __future__ import annotations

import os
import re
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from ...errors import ModelError
from ..text import decoded
from ..xml_text import MOST_BYTES, plain_xml, read_bytes

# The library keeps a file's state in its module.
_ONE_AT_A_TIME = threading.Lock()
# What it asks for `$(find name)`.
_ROS_INDEX = "ament_index_python.packages"

Arguments = Mapping[str, str | float | bool]


def expanded(file: Path, arguments: Arguments, search: Sequence[Path]) -> bytes:
    """The URDF that a xacro file stands for."""
    try:
        import xacro
    except ImportError:
        raise ModelError(
            "expanding it needs the xacro library. Install it: pip install 'rbsim[xacro]'"
        ) from None
    plain_xml(read_bytes(file, MOST_BYTES))
    words = {
        key: str(given).lower() if isinstance(given, bool) else str(given) for key, given in arguments.items()
    }
    missing: dict[str, None] = {}

    def find(name: str) -> str:
        if (folder := package_folder(name, file.parent, search)) is None:
            # Many a package is named only for Gazebo's sake, so it matters only once something is read from it.
            missing[name], folder = None, file.parent / name
        return folder.as_posix()

    with _ONE_AT_A_TIME, _finding_packages(find):
        try:
            text: str = xacro.process_file(str(file), mappings=words).toprettyxml(indent="  ")
        except Exception as error:
            # Its expressions can raise anything.
            hint = "Mend that, or give the arguments that it needs."
            if missing:
                hint = f"Not found: the package {', '.join(map(repr, missing))}. Give its folder as a search folder."
            raise ModelError(f"xacro cannot expand it: {' '.join(str(error).split()):.400}. {hint}") from None
    if len(data := text.encode()) > MOST_BYTES:
        raise ModelError(f"expanded, it is past the limit of {MOST_BYTES // 10**6} MB. Split the robot.")
    return data


def package_folder(name: str, folder: Path, search: Sequence[Path]) -> Path | None:
    """Where a ROS package lies: under its own name, or under another if its package.xml says so."""
    upwards = [folder, *folder.parents]
    for own in (*search, *upwards):
        if os.path.isfile(manifest := own / "package.xml"):
            given = re.search(r"<name>\s*(\S+?)\s*</name>", decoded(read_bytes(manifest, MOST_BYTES)))
            if given and given[1] == name:
                return own
    workspaces = [
        Path(entry, inside)
        for variable, inside in (("ROS_PACKAGE_PATH", ""), ("AMENT_PREFIX_PATH", "share"))
        for entry in os.environ.get(variable, "").split(os.pathsep)
        if entry
    ]
    places = [own for own in search if own.name == name]
    places += [root / name for root in (*search, *upwards, *workspaces)]
    # A repository often holds several packages.
    places += [inner / name for root in search for inner in sorted(root.iterdir())]
    return next(filter(os.path.isdir, places), None)


@contextmanager
def _finding_packages(find: Callable[[str], str]) -> Iterator[None]:
    """Stand in for ROS's index of packages, which is the library's only way to find one."""
    index, before = ModuleType(_ROS_INDEX), sys.modules.get(_ROS_INDEX)
    vars(index)["get_package_share_directory"] = find
    sys.modules[_ROS_INDEX] = index
    try:
        yield
    finally:
        del sys.modules[_ROS_INDEX]
        if before is not None:
            sys.modules[_ROS_INDEX] = before
