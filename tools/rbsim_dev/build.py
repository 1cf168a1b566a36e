"""Build the engine's wheel, and the extension's zips that carry it."""

from __future__ import annotations

import hashlib
import json
import re
import shutil
import tempfile
import zipfile
from collections.abc import Collection, Iterable
from pathlib import Path

from .commands import ROOT, DevError, output, say
from .environments import BUILD
from .platforms import PLATFORMS, PYTHONS
from .wheels import dependency_wheels

ADDON = ("__init__.py", "LICENSE", "rbsim_addon", "operators", "panels")
ENGINE = ("pyproject.toml", "engine")
MANIFEST = "blender_manifest.toml"
DIST = ROOT / "dist"
INDEX = "index.json"
VERSION_FILE = "engine/rbsim/_version.py"


def files_of(source: Path, parts: Iterable[str]) -> list[str]:
    """The files that ship, relative to `source`, in an order that is the same everywhere."""
    found = (path for part in parts for path in (source / part, *(source / part).rglob("*")))
    names = (path.relative_to(source) for path in found if path.is_file())
    return sorted(
        name.as_posix()
        for name in names
        if not any(part == "__pycache__" or part.startswith(".") for part in name.parts)
    )


def copy_files(source: Path, parts: Iterable[str], target: Path) -> None:
    for name in files_of(source, parts):
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(source / name, target / name)


def engine_version(source: Path = ROOT) -> str:
    """The release and a hash of the engine's files: Blender keeps an old wheel whose version is the same."""
    in_engine = _quoted("__version__", source / VERSION_FILE)
    in_manifest = _quoted("version", source / MANIFEST)
    if in_engine != in_manifest:
        raise DevError(f"{VERSION_FILE} says {in_engine} and {MANIFEST} says {in_manifest}. Make them agree.")
    digest = hashlib.sha256()
    for name in files_of(source, ENGINE):
        digest.update(name.encode() + hashlib.sha256((source / name).read_bytes()).digest())
    # Without the letter, a hash of digits alone would lose its leading zeros in the wheel's name.
    return f"{in_engine}+h{digest.hexdigest()[:8]}"


def _quoted(key: str, path: Path) -> str:
    found = re.search(rf'^{key} = "(.+)"$', path.read_text(encoding="utf-8"), re.MULTILINE)
    if found is None:
        raise DevError(f'{path} has no line `{key} = "..."`.')
    return found[1]


def build_wheel(target: Path, source: Path = ROOT) -> Path:
    version = engine_version(source)
    for old in target.glob("rbsim-*.whl"):
        old.unlink()
    with tempfile.TemporaryDirectory() as name:
        stage = Path(name)
        copy_files(source, ENGINE, stage)
        (stage / VERSION_FILE).write_bytes(f'__version__ = "{version}"\n'.encode())
        command = ["-m", "hatchling", "build", "--target", "wheel", "--directory", str(target.resolve())]
        output([BUILD.python(), *command], folder=stage)
    return target / f"rbsim-{version}-py3-none-any.whl"


def zip_name(version: str, platform: str, python: str) -> str:
    return f"rbsim-{version.partition('+')[0]}-{platform.replace('-', '_')}-python{python}.zip"


def build_zip(platform: str, python: str, engine: Path, target: Path, source: Path = ROOT) -> Path:
    wheels = {engine.name: engine.read_bytes(), **dependency_wheels(platform, python)}
    version = engine.name.split("-")[1]
    names = {each: zip_name(version, platform, each) for each in PLATFORMS[platform].pythons}
    # Keys of the top level must come before the manifest's first table.
    listed = json.dumps([f"./wheels/{name}" for name in wheels], indent=2)
    manifest = f'platforms = ["{platform}"]\nwheels = {listed}\n\n'
    manifest += (source / MANIFEST).read_text(encoding="utf-8")
    path = target / names[python]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr(MANIFEST, manifest)
        archive.writestr("rbsim_addon/engine_version.txt", version)
        archive.writestr("rbsim_addon/zips.json", json.dumps({"this": python, "names": names}))
        for name in files_of(source, ADDON):
            archive.write(source / name, name)
        for name, wheel in wheels.items():
            archive.writestr(f"wheels/{name}", wheel, zipfile.ZIP_STORED)
    return path


def _remove_outdated(target: Path, version: str) -> None:
    """An index holds each zip's hash, and Blender cannot choose between the zips of two releases."""
    (target / INDEX).unlink(missing_ok=True)
    current = {zip_name(version, platform, python) for platform in PLATFORMS for python in PYTHONS}
    for path in target.glob("rbsim-*.zip"):
        if path.name not in current:
            path.unlink()


def build(
    platforms: Iterable[str], target: Path = DIST, source: Path = ROOT, pythons: Collection[str] = PYTHONS
) -> list[Path]:
    """Put the engine's wheel and a zip for each platform and Python in `target`, and return the zips."""
    target.mkdir(parents=True, exist_ok=True)
    engine = build_wheel(target, source)
    say(f"Built {engine}")
    _remove_outdated(target, engine_version(source))
    zips = []
    for platform in platforms:
        for python in (each for each in PLATFORMS[platform].pythons if each in pythons):
            zips.append(build_zip(platform, python, engine, target, source))
            say(f"Built {zips[-1]} ({zips[-1].stat().st_size / 1e6:.0f} MB)")
    return zips
