"""Logs of joint positions and efforts, as robots, scripts and spreadsheets save them."""

from __future__ import annotations

import csv
import math
import os
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import ModelError
from ...formats.text import decoded
from ...model.model import Model
from ...spec.checks import Array
from ...spec.joints import Prismatic

MOST_BYTES = 2**29
_KINDS = {
    "time": ("t", "time", "timestamp", "stamp", "elapsed"),
    "position": ("q", "pos", "position", "positions", "angle", "theta"),
    "effort": ("tau", "effort", "efforts", "eff", "torque", "trq", "force"),
}
_FILLERS = ("joint", "j", "axis", "actual", "measured", "field")
_UNITS = {
    "time": {"s": 1, "sec": 1, "secs": 1, "seconds": 1, "ms": 1e-3, "us": 1e-6, "μs": 1e-6, "ns": 1e-9},
    "angle": {"rad": 1, "radians": 1, "mrad": 1e-3, "rev": math.tau}
    | dict.fromkeys(("deg", "degrees", "°"), math.pi / 180),
    "length": {"m": 1, "cm": 1e-2, "mm": 1e-3},
    "torque": {"nm": 1, "mnm": 1e-3, "nmm": 1e-3, "ncm": 1e-2, "knm": 1e3},
    "force": {"n": 1, "kn": 1e3},
}
_MISSING = ("", "nan", "na", "n/a", "#n/a", "null", "none", "-")
# A spreadsheet's error, such as #REF!, is no comment.
_COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]+[!?])|//|%)")
_DELIMITERS = "\t;,| "
_MOST_LINES_ABOVE = 200


class JointLog(NamedTuple):
    """A log of joint positions and efforts, in SI units and by joint, as `identify` takes them.

    An empty cell is NaN.
    """

    time: Array
    joints: dict[str, Array]
    efforts: dict[str, Array]


class _Column(NamedTuple):
    place: int
    title: str
    kind: str
    owner: str
    unit: str


def load_joint_log(path: str | os.PathLike[str], model: Model) -> JointLog:
    """Read a table with a column of times, and columns of positions and efforts that are named after the joints.

    docs/identify.md lists the names and units that it knows. Other columns are passed over.
    """
    try:
        return _read(_lines(Path(path)), model)
    except (ModelError, csv.Error) as error:
        raise ModelError(f"{os.fspath(path)!r}: {error}") from None


def _lines(path: Path) -> list[str]:
    if path.stat().st_size > MOST_BYTES:
        raise ModelError(f"it is past the limit of {MOST_BYTES >> 20} MB. Cut out one stretch of it.")
    return decoded(path.read_bytes()).splitlines()


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        line = re.sub(r"\s+([\[(])", r"\1", line.strip())
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+|°", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text).casefold())


def _bare(words: list[str]) -> str:
    return " ".join(word for word in words if word not in _FILLERS)


def _column(place: int, title: str, names: dict[str, str]) -> _Column | None:
    """The column that a title describes, or None. Its owner is a joint's name, or a number."""
    prefix, _, rest = title.partition(":")
    if prefix in ("q", "effort") and rest in names:
        return _Column(place, title, "position" if prefix == "q" else "effort", names[rest], "")
    bracket = re.search(r"[\[(]([^\])]*[^\])\d][^\])]*)[\])]$", title)
    words, unit = _words(title[: bracket.start()] if bracket else title), ""
    if bracket:
        unit = re.sub(r"[\s*·.-]", "", bracket[1].casefold())
    elif (
        len(words) > 1 and _bare(words) not in names and any(words[-1] in known for known in _UNITS.values())
    ):
        unit = words.pop()
    for kind, labels in _KINDS.items():
        for index in (index for index, word in enumerate(words) if word in labels):
            owner = _bare(words[:index] + words[index + 1 :])
            if kind == "time":
                if owner in ("", "time", "stamp", "elapsed"):
                    return _Column(place, title, kind, "", unit)
            elif owner in names or owner.isdecimal():
                return _Column(place, title, kind, names.get(owner, f"\n{owner}"), unit)
    if words and _bare(words) in names:
        kind = "effort" if unit in _UNITS["torque"] | _UNITS["force"] else "position"
        return _Column(place, title, kind, names[_bare(words)], unit)
    return None


def _joint_names(model: Model) -> dict[str, str]:
    """Each way to spell a joint, less those that fit two."""
    dofs = {node: model.dof_names[node.v.start] for node in model.tree.carriers if node.joint.nv == 1}
    found: dict[str, set[str]] = {}
    for node, dof in dofs.items():
        for name in (dof, node.name):
            found.setdefault(_bare(_words(name)), set()).add(dof)
    names = {name: min(owners) for name, owners in found.items() if len(owners) == 1 and not name.isdecimal()}
    if len(dofs) == 1:
        names[""] = model.dof_names[0]
    return names | {node.name: dof for node, dof in dofs.items()} | {dof: dof for dof in dofs.values()}


def _header(lines: list[str], model: Model) -> tuple[int, str, int, list[_Column]]:
    """Find the header. Returns its line, its delimiter, its width and the columns of use."""
    names = _joint_names(model)
    for number, line in enumerate(lines[:_MOST_LINES_ABOVE]):
        for delimiter in (delimiter for delimiter in _DELIMITERS if delimiter in line):
            titles = _cells(line.lstrip("#/% "), delimiter)
            columns = [found for place, title in enumerate(titles) if (found := _column(place, title, names))]
            if {"time", "position"} <= {column.kind for column in columns}:
                return number, delimiter, len(titles), columns
    example = model.dof_names[0] if model.nv else "elbow"
    raise ModelError(
        f"no line names a column of times and one of joint positions. Start it with a header such as "
        f"'time, q:{example}, effort:{example}', or 'time, q1, tau1'."
    )


def _numbered(columns: list[_Column], model: Model) -> list[_Column]:
    """With joints in place of numbers, which count from 0 or from 1 in the model's order."""
    numbers = {column.owner: int(column.owner[1:9]) for column in columns if column.owner.startswith("\n")}
    first = min([1, *numbers.values()])
    if numbers and max(numbers.values()) - first != model.nv - 1:
        raise ModelError(
            f"its joints are numbered up to {max(numbers.values())}, but the model has {model.nv} freedoms. "
            f"Name the columns after them: {', '.join(model.dof_names):.200}."
        )
    dofs = {owner: model.dof_names[number - first] for owner, number in numbers.items()}
    return [column._replace(owner=dofs.get(column.owner, column.owner)) for column in columns]


def _factor(column: _Column, model: Model) -> float:
    quantity = "time"
    if column.kind != "time":
        slides = isinstance(model.tree.dof_nodes[model.dof_names.index(column.owner)].joint, Prismatic)
        quantity = (("angle", "length") if column.kind == "position" else ("torque", "force"))[slides]
    if column.unit and column.unit not in _UNITS[quantity]:
        raise ModelError(
            f"column {column.title!r} holds a {quantity}, whose unit must be one of {', '.join(_UNITS[quantity])}."
        )
    return _UNITS[quantity].get(column.unit, 1)


def _number(cell: str, line: int, column: _Column) -> float:
    if cell.casefold() in _MISSING and column.kind != "time":
        return math.nan
    try:
        number = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ModelError(f"line {line} has {cell!r:.40} under {column.title!r}. Put a plain number there.")
    return number


def _read(lines: list[str], model: Model) -> JointLog:
    header, delimiter, width, columns = _header(lines, model)
    rows: dict[int, list[str]] = {}
    for number, line in enumerate(lines[header + 1 :], start=header + 2):
        if _COMMENT.match(line) or not any(cells := _cells(line, delimiter)):
            continue
        if any(cells[width:]) or len(cells) <= columns[-1].place:
            raise ModelError(
                f"line {number} has {len(cells)} cells, but the header has {width}. Mend or delete it."
            )
        units = [re.sub(r"[\s*·.()\[\]-]", "", cells[column.place].casefold()) for column in columns]
        if not rows and all(not unit or any(unit in known for known in _UNITS.values()) for unit in units):
            columns = [
                column._replace(unit=unit or column.unit) for column, unit in zip(columns, units, strict=True)
            ]
        else:
            rows[number] = cells
    if not rows:
        raise ModelError("it has a header, but no samples.")
    marks = {
        mark for cells in rows.values() for column in columns for mark in ",." if mark in cells[column.place]
    }
    if len(marks) > 1:
        raise ModelError("its numbers have both commas and points. Save it without thousands separators.")
    found: dict[str, dict[str, Array]] = {kind: {} for kind in _KINDS}
    titles: dict[tuple[str, str], str] = {}
    for column in _numbered(columns, model):
        if column.owner in found[column.kind]:
            first = titles[column.kind, column.owner]
            raise ModelError(
                f"columns {first!r} and {column.title!r} hold the same {column.kind}. Delete one."
            )
        titles[column.kind, column.owner] = column.title
        numbers = [_number(cells[column.place], number, column) for number, cells in rows.items()]
        found[column.kind][column.owner] = np.array(numbers) * _factor(column, model)
    if (stuck := np.flatnonzero(np.diff(found["time"][""]) <= 0)).size:
        raise ModelError(
            f"the time does not rise at line {list(rows)[stuck[0] + 1]}. Sort the lines, or delete it."
        )
    return JointLog(found["time"][""], found["position"], found["effort"])
