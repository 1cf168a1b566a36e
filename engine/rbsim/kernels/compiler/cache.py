"""Compiled routines on disk, and other results that are slow to find.

A folder's name is a hash of all that the code depends on, so a stale answer cannot be loaded. Each file starts
with its own checksum and appears by renaming, so a damaged file is a miss and writers need no lock.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import platform
import sys
import tempfile
from importlib import metadata
from pathlib import Path

_CHECKSUM_BYTES = 32
_chosen_folder: Path | None = None


class CacheWarning(RuntimeWarning):
    """Compiled code cannot be kept, so every start will compile again."""


def choose_folder(folder: Path | None) -> None:
    global _chosen_folder
    _chosen_folder = folder


def folder() -> Path:
    if from_environment := os.environ.get("RBSIM_CACHE_DIR"):
        return Path(from_environment)
    if _chosen_folder is not None:
        return _chosen_folder
    import platformdirs

    return platformdirs.user_cache_path("rbsim", appauthor=False)


@functools.cache
def _fingerprint() -> str:
    # llvmlite alone loads in a few hundredths of a second, which keeps asking the cache cheap.
    from llvmlite import binding

    digest = hashlib.sha256()
    kernels = Path(__file__).parents[1]
    for source in sorted(kernels.rglob("*.py")):
        digest.update(source.relative_to(kernels).as_posix().encode() + source.read_bytes())
    processor = [platform.machine(), binding.get_host_cpu_name()]
    with contextlib.suppress(RuntimeError):  # Not every platform lists its features.
        processor.append(binding.get_host_cpu_features().flatten())
    overrides = [
        os.environ.get(f"NUMBA_{name}") for name in ("CPU_NAME", "CPU_FEATURES", "ENABLE_AVX", "OPT")
    ]
    versions = [metadata.version("numba"), binding.llvm_version_info, sys.platform, sys.version_info[:2]]
    digest.update(repr((processor, overrides, versions)).encode())
    return digest.hexdigest()[:20]


def _path(name: str) -> Path:
    return folder() / _fingerprint() / f"{name}.bin"


def read(name: str) -> bytes | None:
    return _read(_path(name))


def write(name: str, code: bytes) -> None:
    _write(_path(name), code)


def read_data(name: str) -> bytes | None:
    """The cached data of that name, or None. Data outlives the code, so its name must say all that it depends on."""
    return _read(folder() / "data" / name)


def write_data(name: str, data: bytes) -> None:
    _write(folder() / "data" / name, data)


def _read(path: Path) -> bytes | None:
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return code if hashlib.sha256(code).digest() == checksum else None


def _write(path: Path, code: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".part", delete=False) as file:
        file.write(hashlib.sha256(code).digest() + code)
    os.replace(file.name, path)
