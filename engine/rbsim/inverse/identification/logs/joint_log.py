"""Logs of joint positions and efforts, as robots, scripts and spreadsheets save them."""

from __future__ import annotations

import csv
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....errors import ModelError
from ....formats.text import decoded
from ....model.model import Model
from ....spec.checks import Array
from .cells import Rows, check_table, number_in, record_at, rows_from
from .columns import JOINT_KINDS, Column, JointNames, columns_of, is_saved_run, is_unit, stray_titles, unit_in
from .messages import (
    ROS2_COLUMNS,
    Matches,
    Series,
    is_ros2_message,
    is_rostopic_header,
    named_series,
    names_its_joints,
)
from .times import times_of

MOST_BYTES = 2**29
_DELIMITERS = "\t;,| "
_MOST_LINES_ABOVE = 200


class JointLog(NamedTuple):
    """A log of joint positions and efforts, in SI units and by joint, as `identify` takes them.

    An empty cell is NaN.
    """

    time: Array
    joints: dict[str, Array]
    efforts: dict[str, Array]


class _Header(NamedTuple):
    lines_above_data: int
    delimiter: str
    titles: list[str]
    columns: list[Column]


def load_joint_log(path: str | os.PathLike[str], model: Model) -> JointLog:
    """Read a table of times, and of joints' positions and efforts: a saved run, a ROS log, or one of your own.

    docs/identify.md lists the names and units that it knows. Other columns and other joints are passed over.
    """
    with naming_file(path):
        return read_log(lines_of(Path(path)), model)[0]


@contextmanager
def naming_file(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except (ModelError, csv.Error) as error:
        raise ModelError(f"{os.fspath(path)!r}: {error}") from None


def lines_of(path: Path) -> list[str]:
    if path.stat().st_size > MOST_BYTES:
        raise ModelError(f"it is past the limit of {MOST_BYTES >> 20} MB. Cut out one stretch of it.")
    return io.StringIO(decoded(path.read_bytes()), newline="").readlines()


def read_log(lines: list[str], model: Model) -> tuple[JointLog, Matches]:
    names = JointNames(model)
    first, delimiter, titles, columns = _header(lines, names)
    rows = dict(rows_from(lines, first, delimiter))
    columns = _with_units(columns, rows, titles)
    if not rows:
        raise ModelError("it has a header, but no samples.")
    is_from_ros = not titles or is_rostopic_header(titles)
    is_from_ros |= any(column.kind == "stamp" or column.title.startswith("/") for column in columns)
    is_named = names_its_joints(rows, columns, names)
    series, matches = (
        named_series(rows, titles, columns, names)
        if is_named
        else _titled_series(rows, titles, columns, model)
    )
    if is_from_ros or is_named:
        # Rows and columns may belong to other topics and other joints.
        series = {key: values for key, values in series.items() if not np.isnan(values).all()}
        if not series:
            raise ModelError("its columns of joints are empty.")
        is_used = np.isfinite(list(series.values())).sum(axis=0) > 0
        rows = {line: cells for (line, cells), used in zip(rows.items(), is_used, strict=True) if used}
        series = {key: values[is_used] for key, values in series.items()}
        time, series = _merged(times_of(rows, columns, names, is_from_ros), series, np.array(list(rows)))
    else:
        time = times_of(rows, columns, names, False)
        check_rising(np.diff(time) <= 0, np.array(list(rows)))
    by_kind = ({joint: it for (own, joint), it in series.items() if own == kind} for kind in JOINT_KINDS)
    return JointLog(time, *by_kind), matches


def headers_in(lines: list[str]) -> Iterator[tuple[int, dict[str, tuple[list[str], int]]]]:
    """Yield each line that may be the header: its number, and its record under each delimiter that it has."""
    for number, line in enumerate(lines[:_MOST_LINES_ABOVE]):
        yield (
            number,
            {mark: record_at(lines, number, mark, is_header=True) for mark in _DELIMITERS if mark in line},
        )


def _header(lines: list[str], names: JointNames) -> _Header:
    for number, records in headers_in(lines):
        # The names in a saved run may hold any of the other delimiters.
        saved = {mark: record for mark, record in records.items() if is_saved_run(record[0])}
        for delimiter, (titles, taken) in (saved or records).items():
            columns = columns_of(titles, names)
            kinds = {column.kind for column in columns}
            is_named = (
                "name" in kinds or names.only or any(it.joint or it.number is not None for it in columns)
            )
            if "position" in kinds and kinds & {"time", "stamp"} and is_named:
                return _Header(number + taken, delimiter, titles, columns)
            if is_ros2_message(titles, names) and any(map(names.find, titles[3:])):
                return _Header(number, delimiter, [], ROS2_COLUMNS)
    example = next(iter(names.of_joints), "elbow")
    raise ModelError(
        f"no line names a column of times and one of joint positions. Start it with a header such as "
        f"'time, q:{example}, effort:{example}', or 'time, q1, tau1'. "
        f"The model's joints are {', '.join(names.of_joints) or 'none':.200}."
    )


def _with_units(columns: list[Column], rows: Rows, titles: list[str]) -> list[Column]:
    """The columns with the units that their tool always uses, or with those of a row of units, which is taken out."""
    if is_rostopic_header(titles):
        return [it._replace(unit=it.unit or "ns") if it.kind in ("time", "stamp") else it for it in columns]
    line, cells = next(iter(rows.items()), (0, []))
    if len(cells) > columns[-1].place:
        units = [unit_in(cells[column.place]) for column in columns]
        if any(units) and all(not unit or is_unit(unit) for unit in units):
            del rows[line]
            return [it._replace(unit=unit or it.unit) for it, unit in zip(columns, units, strict=True)]
    return columns


def _titled_series(
    rows: Rows, titles: list[str], columns: list[Column], model: Model
) -> tuple[Series, Matches]:
    """Each joint's values by kind, from the columns whose titles name or number it."""
    names, columns = JointNames(model), [column for column in columns if column.kind != "name"]
    check_table(rows, len(titles), [column.place for column in columns])
    numbered = _numbered(columns, model)
    found: dict[tuple[str, str], Column] = {}
    for column in (column for column in columns if column.kind in JOINT_KINDS):
        joint = column.joint or (names.only if column.number is None else numbered[column.number])
        if joint and (other := found.setdefault((column.kind, joint), column)) is not column:
            raise ModelError(
                f"columns {other.title!r} and {column.title!r} hold the same {column.kind}. Delete one."
            )
    if not any(kind == "position" for kind, _ in found):
        raise ModelError(f"it names none of the model's joints, which are {', '.join(names.of_joints):.200}.")
    matches: Matches = dict.fromkeys(stray_titles(titles, columns))
    matches |= {column.title: joint for (kind, joint), column in found.items() if kind == "position"}
    return {
        (kind, joint): names.factor(column, joint)
        * np.array([number_in(cells[column.place], line, column.title) for line, cells in rows.items()])
        for (kind, joint), column in found.items()
    }, matches


def _numbered(columns: list[Column], model: Model) -> dict[int, str]:
    """The joint for each number in a title. They count from 0 or from 1, in the model's order."""
    numbers = {column.number: column for column in columns if column.number is not None}
    first, advice = min([1, *numbers]), f"Name the columns after them: {', '.join(model.dof_names):.200}."
    for column in numbers.values():
        if column.title.startswith("/") and model.nv > 1:
            raise ModelError(f"{column.title!r} has a number, but ROS sends joints in any order. {advice}")
    if numbers and max(numbers) - first != model.nv - 1:
        raise ModelError(
            f"its joints are numbered up to {max(numbers)}, but the model has {model.nv} freedoms. {advice}"
        )
    return {number: model.dof_names[number - first] for number in numbers}


def check_rising(is_stuck: NDArray[np.bool_], lines: Array) -> None:
    if is_stuck.any():
        line = lines[is_stuck.argmax() + 1]
        raise ModelError(f"the time does not rise at line {line}. Sort the lines, or delete it.")


def _merged(time: Array, series: Series, lines: Array) -> tuple[Array, Series]:
    """One row for each time. Each joint may have its own rows, and a message may come twice."""
    times, places = np.unique(time, return_inverse=True)
    merged = {key: np.full(len(times), np.nan) for key in series}
    for key, values in series.items():
        seen = ~np.isnan(values)
        steps = np.diff(time[seen])
        check_rising((steps < 0) | ((steps == 0) & (np.diff(values[seen]) != 0)), lines[seen])
        merged[key][places[seen]] = values[seen]
    return times, merged
