"""Logs in which each row names its own joints, as a ROS JointState message does."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Sequence

import numpy as np

from ....errors import ModelError
from ....spec.checks import Array
from .cells import Rows, is_missing, is_number, number_in, wrong_width
from .columns import JOINT_KINDS, Column, JointNames

Series = dict[tuple[str, str], Array]
# For each of a log's names or titles, the joint whose position it gives, if the model has that.
Matches = dict[str, str | None]

# `ros2 topic echo --csv` writes no header. Its rows are a stamp, a frame, and the message's arrays end to end.
ROS2_COLUMNS = [
    Column(0, "sec", "stamp", unit="sec"),
    Column(1, "nanosec", "stamp", unit="nanosec"),
    Column(3, "name", "name", number=0),
]
_NAME = re.compile(r"(?!(?i:inf|infinity)$)(?=.*[^\W\deE])[\w./:-]+")
_ARRAYS = ("position", "velocity", "effort")


def is_ros2_message(cells: Sequence[str], names: JointNames) -> bool:
    if len(cells) < 5 or not (cells[0].isdecimal() and cells[1].isdecimal()):
        return False
    count = _count_names(cells[3:], names)
    return 0 < count < len(cells) - 3 and (len(cells) - 3) % count == 0


def is_rostopic_header(titles: Sequence[str]) -> bool:
    return any(title.startswith("field.") for title in titles)


def names_its_joints(rows: Rows, columns: Sequence[Column], names: JointNames) -> bool:
    """Whether its rows name joints. A lone column of names may hold those of runs or of people."""
    for column in (column for column in columns if column.kind == "name"):
        found = {cell for cells in rows.values() for cell in cells[column.place : column.place + 1]}
        if column.number is not None or any(cell.startswith("[") or names.find(cell) for cell in found):
            return True
    return False


def named_series(
    rows: Rows, titles: Sequence[str], columns: Sequence[Column], names: JointNames
) -> tuple[Series, Matches]:
    """Each joint's values by kind, with NaN in the rows that do not name it."""
    series: Series = {}
    find, seen = functools.cache(names.find), {}
    for row, (line, cells) in enumerate(rows.items()):
        taken = set()
        for name, column, cell in _readings(line, cells, titles, columns, names):
            seen[name] = joint = find(name)
            if joint is None:
                continue
            if (key := (column.kind, joint)) in taken:
                raise ModelError(f"line {line} has two {column.kind}s of {joint!r}. Delete one.")
            taken.add(key)
            if key not in series:
                series[key] = np.full(len(rows), np.nan)
            series[key][row] = number_in(cell, line, column.title) * names.factor(column, joint)
    if not series:
        raise ModelError(
            f"it has the joints {', '.join(seen):.200}, but the model has {', '.join(names.of_joints):.200}. "
            "Give them the same names."
        )
    return series, seen


def _listed(cell: str) -> list[str]:
    """The entries of a cell such as "['a', 'b']" or "(0.1, 0.2)"; or the cell itself."""
    if inside := re.fullmatch(r"(?:array\('d', )?[\[(](.*?)[\])]\)?", cell, re.DOTALL):
        entries = re.findall(r"""'([^']*)'|"([^"]*)"|([^\s,]+)""", inside[1])
        return ["".join(forms) for forms in entries]
    return [cell]


def _count_names(cells: Sequence[str], names: JointNames) -> int:
    is_name = (cell in names.exact or (_NAME.fullmatch(cell) and not is_missing(cell)) for cell in cells)
    return next((place for place, found in enumerate(is_name) if not found), len(cells))


def _readings(
    line: int, cells: list[str], titles: Sequence[str], columns: Sequence[Column], names: JointNames
) -> Iterator[tuple[str, Column, str]]:
    """Yield each value of a row, with its joint's name and its column."""
    name_places = [column.place for column in columns if column.kind == "name"]
    rest, count = cells[name_places[0] :], len(name_places)
    fits_header = (
        len(cells) == len(titles)
        and not _count_names(rest[count : count + 1], names)
        and not any(is_number(cell) and cell not in names.exact for cell in rest[:count])
    )
    # rostopic takes its header from the first message, though other nodes may send other joints.
    if not titles or (is_rostopic_header(titles) and not fits_header):
        yield from _end_to_end(line, rest, titles, names)
        return
    if any(cells[len(titles) :]) or len(cells) <= columns[-1].place:
        raise wrong_width(line, cells, len(titles))

    def entries(kind: str) -> list[tuple[Column, str]]:
        own = sorted(
            (it for it in columns if it.kind == kind and not it.joint), key=lambda it: it.number or 0
        )
        has_lists = rest[0].startswith(("[", "(")) and rest[0] not in names.exact
        return [
            (it, entry)
            for it in own
            for entry in (_listed(cells[it.place]) if has_lists else [cells[it.place]])
        ]

    joints = entries("name")
    for kind in JOINT_KINDS:
        values = entries(kind)
        if values and len(values) != len(joints):
            raise ModelError(
                f"line {line} has {len(joints)} names, but {len(values)} {kind}s. Give one for each."
            )
        yield from ((name, *value) for (_, name), value in zip(joints, values, strict=False))


def _end_to_end(
    line: int, cells: list[str], titles: Sequence[str], names: JointNames
) -> Iterator[tuple[str, Column, str]]:
    """The readings in cells that hold names, then positions, and then any speeds and efforts."""
    while cells and not cells[-1]:
        cells = cells[:-1]
    count = _count_names(cells, names)
    arrays, extra = divmod(len(cells) - count, count or 1)
    if extra or arrays > len(_ARRAYS) or (cells and not (count and arrays)):
        raise ModelError(
            f"line {line} has {count} names, but {len(cells) - count} numbers. Mend or delete it."
        )
    in_header = [kind for kind in _ARRAYS if f"field.{kind}0" in titles]
    # A second array of two may hold speeds or efforts, and only a header can tell.
    kinds = in_header if arrays == len(in_header) else _ARRAYS if arrays == len(_ARRAYS) else _ARRAYS[:1]
    for array, kind in enumerate(kinds, start=1):
        for place in range(count if kind in JOINT_KINDS else 0):
            yield cells[place], Column(place, kind, kind), cells[array * count + place]
