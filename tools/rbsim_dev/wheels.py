"""Other projects' wheels, in a form that every supported Blender installs."""

from __future__ import annotations

import io
import shutil
import zipfile
from pathlib import Path

from .commands import STATE, output, say
from .environments import BUILD
from .platforms import PLATFORMS


def dependency_wheels(platform: str, python: str) -> dict[str, bytes]:
    """The wheels that one zip carries beside the engine's, by name."""
    found = (_downloaded(package, platform, python) for package in PLATFORMS[platform].packages)
    return {wheel.name: _with_libraries_in_place(wheel) for wheel in found}


def _downloaded(package: str, platform: str, python: str) -> Path:
    tag = PLATFORMS[platform].tag
    folder = STATE / "wheels" / f"{package.replace('==', '-')}-{python}-{tag}"
    if not folder.exists():
        say(f"Downloading {package} for {platform}, Python {python}")
        # Renamed when whole, so that an interrupted download is never shipped.
        partial = folder.with_name(f"{folder.name}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        # pip does not take a wheel for an older Linux unless it is told to.
        tags = [f"--platform={name}" for name in (tag, tag.replace("manylinux_2_28", "manylinux2014"))]
        wanted = ["--only-binary=:all:", *tags, f"--python-version={python}", package]
        output([BUILD.python(), "-m", "pip", "download", "--no-deps", "--dest", partial, *wanted])
        partial.rename(folder)
    [wheel] = folder.glob("*.whl")
    return wheel


def _with_libraries_in_place(wheel: Path) -> bytes:
    """Blender 4.2 and 4.3 leave a wheel's `platlib` where nothing finds it, and with it manifold3d's DLLs."""
    prefix = "-".join(wheel.name.split("-")[:2]) + ".data/platlib/"
    with zipfile.ZipFile(wheel) as original:
        if not any(name.startswith(prefix) for name in original.namelist()):
            return wheel.read_bytes()
        result = io.BytesIO()
        with zipfile.ZipFile(result, "w") as moved:
            for member in (each for each in original.infolist() if not each.is_dir()):
                content = original.read(member)
                if member.filename.endswith(".dist-info/RECORD"):
                    content = content.replace(prefix.encode(), b"")
                member.filename = member.filename.removeprefix(prefix)
                moved.writestr(member, content)
    return result.getvalue()
