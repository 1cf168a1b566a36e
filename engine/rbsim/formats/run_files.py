"""The files that a run is saved in."""

from __future__ import annotations

import csv
import itertools
import json
import os
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ..errors import SimulationError
from ..model.settings import MOST_BYTES
from ..spec.checks import Array
from .replacing import replacing

FORMAT_VERSION = 2
_ROWS_AT_ONCE = 1000


def as_text(name: str) -> str:
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@", "'")) else name


def write_rows(path: str | os.PathLike[str], header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        # Quotes keep a name whole in spreadsheets that split on semicolons.
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(header)
        writer.writerows(rows)


def write_csv(path: str | os.PathLike[str], columns: Mapping[str, Array]) -> None:
    batches = (
        np.transpose([column[first : first + _ROWS_AT_ONCE] for column in columns.values()]).tolist()
        for first in range(0, len(columns["time"]), _ROWS_AT_ONCE)
    )
    write_rows(path, columns, itertools.chain.from_iterable(batches))


def write_npz(path: str | os.PathLike[str], header: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
    entries: dict[str, Any] = {"header": json.dumps({**header, "format": FORMAT_VERSION}), **arrays}
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, **entries)


def read_npz(path: str | os.PathLike[str]) -> tuple[dict[str, Any], dict[str, Array]]:
    name = repr(os.fspath(path))
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > MOST_BYTES * 1.01:
                    raise SimulationError(
                        f"{name} unpacks to over {MOST_BYTES >> 30} GB, more than any saved run."
                    )
                if archive.testzip():
                    raise zipfile.BadZipFile
            file.seek(0)
            with np.load(file, allow_pickle=False) as stored:
                header = json.loads(stored["header"].item())
                if header["format"] > FORMAT_VERSION:
                    raise SimulationError(
                        f"{name} was saved by a newer rbsim (format {header['format']}). Upgrade it."
                    )
                return header, {
                    key: np.asarray(stored[key], dtype=float) for key in stored.files if key != "header"
                }
        except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, EOFError, MemoryError):
            raise SimulationError(f"{name} is not a run saved by rbsim, or it is damaged.") from None
