"""What a saved run holds, in each format, and the checks on one that is read."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from ..errors import ModelWarning, SimulationError, WarningCode
from ..formats import run_files
from ..kernels.forces import rotors, thrusters
from ..model.contact.findings import EVENT_COLUMNS
from ..model.pack_run import sample_shapes
from ..spec.checks import Array
from ..spec.glue import BREAK_KINDS

# Time, the two bodies, the kind, the number and the point.
BREAK_COLUMNS = 8
NAME_LISTS = ("body_names", "q_names", "dof_names", "control_names", "rotor_names", "thruster_names")
Run = TypeVar("Run")


def save(
    path: str | os.PathLike[str],
    header: Mapping[str, Any],
    arrays: dict[str, Array],
    warnings: Sequence[ModelWarning],
) -> None:
    warned = {
        "warnings": [[str(warning), warning.body, warning.time] for warning in warnings],
        "warning_codes": [warning.code for warning in warnings],
    }
    rows = arrays["rotors"]
    apart = {"rotors": rows[..., : rotors.POWER], "shaft_powers": rows[..., rotors.POWER]}
    run_files.write_npz(path, {**header, **warned}, arrays | apart)


def load(
    path: str | os.PathLike[str],
    make: Callable[[dict[str, Any], dict[str, Array], Iterable[ModelWarning]], Run],
) -> Run:
    """Hand a file's header, arrays and warnings to `make`, whose failure also means that the file is damaged."""
    header, arrays = run_files.read_npz(path)
    try:
        if header["format"] == 1:
            _from_format_1(header, arrays)
        breaks = arrays.setdefault("breaks", np.zeros((0, BREAK_COLUMNS)))
        arrays["rotors"] = np.dstack([arrays["rotors"], arrays.pop("shaft_powers")])
        counts = [len(header[names]) for names in NAME_LISTS]
        shapes = {
            "time": (),
            **sample_shapes(*counts, sensor_width=sum(map(len, dict(header["sensors"]).values()))),
        }
        contacts = arrays["contacts"]
        if (
            all(arrays[name].shape == (len(arrays["time"]), *shape) for name, shape in shapes.items())
            and contacts.shape[1:] == (EVENT_COLUMNS,)
            and np.isin(contacts[:, 1:3], np.arange(len(header["body_names"]))).all()
            and breaks.shape[1:] == (BREAK_COLUMNS,)
            and np.isin(breaks[:, 1:3], np.arange(-1, len(header["body_names"]))).all()
            and np.isin(breaks[:, 3], np.arange(len(BREAK_KINDS))).all()
        ):
            codes = itertools.chain(header.get("warning_codes", ()), itertools.repeat(WarningCode.OTHER))
            return make(
                header,
                arrays,
                (ModelWarning(text, body, time, next(codes)) for text, body, time in header["warnings"]),
            )
    except (KeyError, TypeError, ValueError):
        pass
    raise SimulationError(
        f"{os.fspath(path)!r} is damaged: its arrays and names do not match. Save the run again."
    )


def _from_format_1(header: dict[str, Any], arrays: dict[str, Array]) -> None:
    """Format 1 has no thrusters or sensors, and does not say what power its rotors took."""
    header["thruster_names"], header["sensors"] = [], {}
    arrays["sensors"] = np.zeros((len(arrays["time"]), 0))
    arrays["thrusters"] = np.zeros((len(arrays["time"]), 0, thrusters.THRUSTER_COLUMNS))
    arrays["shaft_powers"] = np.full(arrays["rotors"].shape[:2], np.nan)
