"""Whether the installed Numba and llvmlite will do. pip sees to that, but Blender installs wheels unchecked."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata

# As in pyproject.toml: the oldest that will do, and the first that will not.
NUMBA_RANGE = ("0.62.1", "0.69")


class NumbaError(RuntimeError):
    """Numba or llvmlite is missing, or is one that the engine cannot use."""


def check_numba() -> None:
    """Raise a NumbaError if the versions rule them out. Neither is imported."""
    numba = _check("Numba", *NUMBA_RANGE, needed_by="rbsim")
    stated = " ".join(each for each in numba.requires or () if each.startswith("llvmlite"))
    bounds = dict(re.findall(r"(>=|<) *([\d.]*\d)", stated))
    _check("llvmlite", bounds.get(">=", "0"), bounds.get("<", "1"), needed_by=f"Numba {numba.version}")


@contextmanager
def importing_numba() -> Iterator[None]:
    """Check the versions, and turn a failure of the imports inside into a NumbaError too."""
    check_numba()
    try:
        yield
    except (ImportError, OSError) as error:
        raise NumbaError(
            f"Numba {metadata.version('numba')} with llvmlite {metadata.version('llvmlite')} cannot be loaded "
            f"({' '.join(str(error).split()).rstrip('.')})."
        ) from error


def _check(name: str, oldest: str, too_new: str, needed_by: str) -> metadata.Distribution:
    need = f"{needed_by} needs {name} {oldest} or later and below {too_new}"
    try:
        installed = metadata.distribution(name)
    except metadata.PackageNotFoundError:
        raise NumbaError(f"{need}, but none is installed.") from None
    # One that is loaded stays in use, even if its files have been replaced since.
    version = getattr(sys.modules.get(name.lower()), "__version__", installed.version)
    if not _release(oldest) <= _release(version) < _release(too_new):
        raise NumbaError(f"{need}, but found {name} {version}.")
    python = "{}.{}".format(*sys.version_info)
    tag = re.search(r"^Tag: cp(\d)(\d+)-cp", installed.read_text("WHEEL") or "", re.MULTILINE)
    if tag and (built_for := ".".join(tag.groups())) != python:
        raise NumbaError(f"{name} {version} is built for Python {built_for}, but this is Python {python}.")
    return installed


def _release(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:3]))
