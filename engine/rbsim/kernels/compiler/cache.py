"""Compiled routines on disk.

A folder's name is a hash of all that the code depends on, so a stale answer cannot be loaded. Each file starts
with its own checksum and appears by renaming, so a damaged file is a miss and writers need no lock.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import platform
import re
import sys
import time
import uuid
from importlib import metadata
from pathlib import Path

from .requirements import importing_numba

_CHECKSUM_BYTES = 32
_FINGERPRINT_DIGITS = 20
_DAYS_KEPT_UNUSED = 30
_FILE_NAME = re.compile(r"\w+-\w+-\w+\.bin|\w+\.part")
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
    with importing_numba():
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
    return digest.hexdigest()[:_FINGERPRINT_DIGITS]


def _path(name: str) -> Path:
    return folder() / _fingerprint() / f"{name}.bin"


def read(name: str) -> bytes | None:
    path = _path(name)
    # This tells `prune`, in any process, that the folder is in use.
    with contextlib.suppress(OSError):
        os.utime(path.parent)
    return _read(path)


def write(name: str, code: bytes) -> None:
    _write(_path(name), code)


def prune() -> None:
    """Remove the code of other versions and processors that nothing has used for a month."""
    for candidate in folder().glob("[0-9a-f]" * _FINGERPRINT_DIGITS):
        # Another process may be pruning too, and the folder may not be ours to change.
        with contextlib.suppress(OSError):
            if candidate.name != _fingerprint() and _is_abandoned_code(candidate):
                for path in list(candidate.iterdir()):
                    path.unlink()
                candidate.rmdir()


def _is_abandoned_code(candidate: Path) -> bool:
    """Whether it is long unused and holds our files alone. The user may keep other things beside it."""
    is_link = candidate.resolve() != candidate.parent.resolve() / candidate.name
    if is_link or time.time() - candidate.stat().st_mtime < _DAYS_KEPT_UNUSED * 86_400:
        return False
    paths = list(candidate.iterdir())
    are_named_like_ours = all(path.is_file() and _FILE_NAME.fullmatch(path.name) for path in paths)
    return are_named_like_ours and any(_read(path) is not None for path in paths)


def _read(path: Path) -> bytes | None:
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return code if hashlib.sha256(code).digest() == checksum else None


def _write(path: Path, code: bytes) -> None:
    # A name says all about the content, so what another process has finished meanwhile is as good.
    if _read(path) is not None:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    stored, draft = hashlib.sha256(code).digest() + code, path.with_name(f"{uuid.uuid4().hex}.part")
    try:
        draft.write_bytes(stored)
        os.replace(draft, path)
    except PermissionError:
        # Windows replaces no file that is being read, but lets it be written. Its readers see a miss.
        if _read(path) is None:
            path.write_bytes(stored)
    finally:
        draft.unlink(missing_ok=True)
