"""The motion in a saved run or a joint log, at any times, for playing it on a model."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ....errors import ModelError
from ....formats.playback import poses_at, sweeps_of
from ....model.model import Model
from ....rotations import quaternions
from ....run.trajectory import load_trajectory
from ....spec.checks import Array
from ....spec.joints import Joint, Planar, Revolute, Spherical
from .cells import check_table, not_a_number, number_in, rows_from
from .joint_log import check_rising, headers_in, lines_of, naming_file, read_log

_PLAYED = ("q:", "v:", "position:", "orientation:", "angular_velocity:", "rotor:")
_ZIP_MARK = b"PK\x03\x04"
_PART_OF_JOINT = re.compile(r"\.(q[wxyz]|[xyz]|angle)$")


class RecordedMotion:
    """What `load_motion` read. Times count from its first sample. It is linear between samples, and held outside.

    Attributes:
        duration: in seconds.
        bodies, rotors: the names of those that it has. A joint log has none.
        joints: the names of its joints, but for Free ones. A log's are those of the model.
        titles: for each of those, what the file calls it.
        unmatched: a log's other joints, and its columns that may be such.
    """

    def __init__(
        self, time: Array, columns: Mapping[str, Array], matches: Mapping[str, str | None] | None = None
    ) -> None:
        """`columns` are titled as in a saved run, and have NaN where a value is missing."""
        self._time, self._columns = (
            time - time[0],
            {it: rows for it, rows in columns.items() if np.isfinite(rows).any()},
        )
        self.duration = float(self._time[-1])
        self.bodies = tuple(name for name in self._names("position:", ".x") if self._has(_pose_titles(name)))
        self.rotors = tuple(self._names("rotor:", ".angle"))
        free = {name for name in self._names("q:", ".qw") if self._has([f"q:{name}.z"])}
        several = {
            *self._names("q:", ".qw"),
            *(it for it in self._names("q:", ".angle") if self._has([f"q:{it}.x"])),
        }
        stems = ((_PART_OF_JOINT.sub("", name), name) for name in self._names("q:", ""))
        self.joints = tuple(
            dict.fromkeys(stem if stem in several else name for stem, name in stems if stem not in free)
        )
        called = {joint: title for title, joint in (matches or {}).items()}
        self.titles = {joint: called.get(joint, joint) for joint in self.joints}
        self.unmatched = tuple(title for title, joint in (matches or {}).items() if joint is None)

    def fits(self, name: str, joint: Joint) -> bool:
        """Whether it has the coordinates of such a joint under that name. A Free body has its `poses`."""
        return joint.nq in (1, 3, 4) and self._has(_joint_titles(name, joint))

    def coordinates(self, name: str, joint: Joint, times: ArrayLike) -> Array:
        """(times, joint.nq), of a joint that it `fits`."""
        if not isinstance(joint, Spherical):
            return np.column_stack([self._series(title, times) for title in _joint_titles(name, joint)])
        time, turns, spins = self._turning(
            _joint_titles(name, joint), [f"v:{name}.r{axis}" for axis in "xyz"]
        )
        spins = quaternions.times(quaternions.to_matrix(turns), spins)
        poses = np.c_[np.zeros((len(time), 3)), turns]
        return poses_at(time, poses, sweeps_of(time, spins), np.asarray(times))[:, 3:]

    def poses(self, body: str, times: ArrayLike) -> Array:
        """(times, 7): a body's position and quaternion in the world."""
        time, poses, spins = self._turning(
            _pose_titles(body), [f"angular_velocity:{body}.{axis}" for axis in "xyz"]
        )
        return poses_at(time, poses, sweeps_of(time, spins), np.asarray(times))

    def rotor_angle(self, rotor: str, times: ArrayLike) -> Array:
        return self._series(f"rotor:{rotor}.angle", times)

    def _names(self, prefix: str, suffix: str) -> list[str]:
        return [
            it[len(prefix) :].removesuffix(suffix)
            for it in self._columns
            if it.startswith(prefix) and it.endswith(suffix)
        ]

    def _has(self, titles: Sequence[str]) -> bool:
        return all(title in self._columns for title in titles)

    def _series(self, title: str, times: ArrayLike) -> Array:
        seen = np.isfinite(values := self._columns[title])
        return np.interp(np.asarray(times, dtype=float), self._time[seen], values[seen])

    def _turning(self, titles: Sequence[str], spin_titles: Sequence[str]) -> tuple[Array, Array, Array]:
        """The times of the whole rows of columns that end in a quaternion, those rows, and the spins if it has them."""
        rows = np.column_stack([self._columns[title] for title in titles])
        lengths = np.linalg.norm(rows[:, -4:], axis=1)
        seen = np.isfinite(rows).all(axis=1)
        if not seen.any() or (np.abs(lengths[seen] - 1) > 0.1).any():
            raise ModelError(
                f"The columns {titles[-4]!r} to {titles[-1]!r} hold no unit quaternion. Save the run again."
            )
        time, rows = self._time[seen], rows[seen]
        rows[:, -4:] /= lengths[seen, None]
        spins = [self._series(title, time) if self._has(spin_titles) else 0 * time for title in spin_titles]
        return time, rows, np.column_stack(spins)


def _pose_titles(body: str) -> list[str]:
    return [
        *(f"position:{body}.{axis}" for axis in "xyz"),
        *(f"orientation:{body}.{part}" for part in "wxyz"),
    ]


def _joint_titles(name: str, joint: Joint) -> list[str]:
    if isinstance(joint, Spherical):
        return [f"q:{name}.q{part}" for part in "wxyz"]
    return [f"q:{name}{part}" for part in ((".x", ".y", ".angle") if isinstance(joint, Planar) else ("",))]


def load_motion(path: str | os.PathLike[str], model: Model | None = None) -> RecordedMotion:
    """Read a run that `save_npz` or `save_csv` wrote, or anything that `load_joint_log` reads for this model."""
    with open(path, "rb") as file:
        is_zip = file.read(len(_ZIP_MARK)) == _ZIP_MARK
    if is_zip or Path(path).suffix.lower() == ".npz":
        run = load_trajectory(path)
        return RecordedMotion(run.time, run.columns())
    with naming_file(path):
        lines = lines_of(Path(path))
        for number, records in headers_in(lines):
            for delimiter, (titles, taken) in records.items():
                titles = [title.strip() for title in titles]
                if "time" in titles and any(title.startswith("orientation:") for title in titles):
                    return _saved_table(lines, number + taken, delimiter, titles)
        if model is None:
            raise ModelError("it is no saved run, and there is no hinge or slider for a joint log to move.")
        log, matches = read_log(lines, model)
    joints = {node.joint.name or node.name: node.joint for node in model.tree.carriers}
    columns = {f"q:{name}": _unwrapped(values, joints[name]) for name, values in log.joints.items()}
    return RecordedMotion(log.time, columns, matches)


def _saved_table(lines: list[str], first: int, delimiter: str, titles: list[str]) -> RecordedMotion:
    if not (rows := dict(rows_from(lines, first, delimiter))):
        raise ModelError("it has a header, but no samples.")
    places = [place for place, title in enumerate(titles) if title == "time" or title.startswith(_PLAYED)]
    check_table(rows, len(titles), places)
    columns = {}
    for place in places:
        if (title := titles[place]) in columns:
            raise ModelError(f"it has two columns {title!r}. Delete one.")
        columns[title] = np.array([number_in(cells[place], line, title) for line, cells in rows.items()])
    time, numbers = columns["time"], np.array(list(rows))
    for line in numbers[np.isnan(time)]:
        raise not_a_number(rows[line][titles.index("time")], line, "time")
    check_rising(np.diff(time) <= 0, numbers)
    return RecordedMotion(time, columns)


def _unwrapped(values: Array, joint: Joint) -> Array:
    """Without the jumps of an encoder that counts one turn only, as on a wheel. A few far waypoints are no such."""
    seen = np.isfinite(values)
    steps = np.abs(np.diff(values[seen]))
    is_endless = isinstance(joint, Revolute) and (joint.limits is None or np.ptp(joint.limits) > math.tau)
    if not (is_endless and len(steps) > 2 and np.ptp(values[seen]) < 1.001 * math.tau):
        return values
    # It wraps where it jumps by all but a step of a turn, while it is under way.
    beside = np.maximum(np.r_[0, steps[:-1]], np.r_[steps[1:], 0])
    wraps = (steps > math.pi) & (math.tau - steps < np.minimum(3 * beside, math.pi / 2))
    found = values.copy()
    found[seen] -= math.tau * np.r_[0, np.cumsum(wraps * np.sign(np.diff(values[seen])))]
    return found
