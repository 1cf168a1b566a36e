"""What the titles of a log's columns say."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from ....errors import ModelError
from ....model.model import Model
from ....spec.joints import Prismatic

JOINT_KINDS = ("position", "effort")
_LABELS = {
    "time": ("t", "time", "timestamp", "stamp", "elapsed"),
    "position": ("q", "pos", "position", "positions", "angle", "theta"),
    "effort": ("tau", "effort", "efforts", "eff", "torque", "trq", "force"),
}
_FILLERS = ("joint", "j", "axis", "actual", "measured", "field")
_NO_POSITIONS = (
    "v",
    "qd",
    "dq",
    "vel",
    "velocity",
    "speed",
    "acc",
    "acceleration",
    "current",
    "control",
    "header",
)
SECONDS = ("s", "sec", "secs", "seconds")
NANOSECONDS = ("ns", "nsec", "nsecs", "nanosec", "nanosecs", "nanoseconds")
UNITS: dict[str, dict[str, float]] = {
    "time": dict.fromkeys(SECONDS, 1.0)
    | {"ms": 1e-3, "us": 1e-6, "μs": 1e-6}
    | dict.fromkeys(NANOSECONDS, 1e-9),
    "angle": {"rad": 1, "radians": 1, "mrad": 1e-3, "rev": math.tau}
    | dict.fromkeys(("deg", "degrees", "°"), math.pi / 180),
    "length": {"m": 1, "cm": 1e-2, "mm": 1e-3},
    "torque": {"nm": 1, "mnm": 1e-3, "nmm": 1e-3, "ncm": 1e-2, "knm": 1e3},
    "force": {"n": 1, "kn": 1e3},
}


class Column(NamedTuple):
    """A column of use.

    Attributes:
        kind: "position" or "effort"; "name", of joints; "time"; or "stamp", the time in a message's header.
        joint: the joint that its title names, if any.
        number: that in its title, which stands for a joint.
    """

    place: int
    title: str
    kind: str
    joint: str | None = None
    number: int | None = None
    unit: str = ""

    @property
    def topic(self) -> str:
        """For a stamp, what its title has before the message's header."""
        return self.title.rpartition("header")[0].removesuffix("header/")


def is_unit(word: str) -> bool:
    return any(word in known for known in UNITS.values())


def unit_in(text: str) -> str:
    return re.sub(r"[\s*·.()\[\]-]", "", text.casefold())


def _words(text: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", unicodedata.normalize("NFKC", text))
    return re.findall(r"[^\W\d_]+|\d+|°", spaced.casefold())


def _bare(words: list[str]) -> str:
    return " ".join(word for word in words if word not in _FILLERS)


class JointNames:
    """Finds a model's joints by the names that a log gives them."""

    def __init__(self, model: Model) -> None:
        self._model = model
        dofs = {
            node.name: model.dof_names[node.v.start] for node in model.tree.carriers if node.joint.nv == 1
        }
        self.of_joints = {dof: dof for dof in dofs.values()}
        self.of_motors = {body: dof for body, dof in dofs.items() if body not in model.rotor_names}
        self.exact = dofs | self.of_joints
        spellings: dict[str, set[str]] = {}
        for name, dof in [*dofs.items(), *self.of_joints.items()]:
            spellings.setdefault(_bare(_words(name)), set()).add(dof)
        self.loose = {
            name: min(owners)
            for name, owners in spellings.items()
            if len(owners) == 1 and not name.isdecimal()
        }
        self.only = next(iter(dofs.values())) if len(dofs) == 1 else None

    def find(self, name: str) -> str | None:
        """The joint of that name; or failing that, the only one that differs just in case and punctuation."""
        return self.exact.get(name) or self.loose.get(_bare(_words(name)) or "\n")

    def factor(self, column: Column, joint: str | None = None) -> float:
        """What turns a column's numbers into SI units. `joint` is None for times."""
        quantity = "time"
        if joint is not None:
            slides = isinstance(
                self._model.tree.dof_nodes[self._model.dof_names.index(joint)].joint, Prismatic
            )
            quantity = (("angle", "length") if column.kind == "position" else ("torque", "force"))[slides]
        if column.unit and column.unit not in UNITS[quantity]:
            units = ", ".join(UNITS[quantity])
            raise ModelError(
                f"column {column.title!r} holds a {quantity}, whose unit must be one of {units}."
            )
        return UNITS[quantity].get(column.unit, 1)


def is_saved_run(titles: Sequence[str]) -> bool:
    return "kinetic_energy" in titles and any(title.startswith("q:") for title in titles)


def columns_of(titles: Sequence[str], names: JointNames) -> list[Column]:
    """The columns of use. In a saved run the titles are exact, and a name may be anything."""
    found, is_exact = [], is_saved_run(titles)
    for place, title in enumerate(titles):
        prefix, _, name = title.partition(":")
        if prefix == "q" and name in names.of_joints:
            found.append(Column(place, title, "position", name))
        elif prefix == "effort" and name in names.of_motors:
            found.append(Column(place, title, "effort", names.of_motors[name]))
        elif title == "time":
            found.append(Column(place, title, "time"))
        elif not is_exact:
            column = _described(Column(place, title.strip(), ""), names)
            found += [column] if column else []
    return found


def stray_titles(titles: Sequence[str], columns: Sequence[Column]) -> list[str]:
    """The titles that are of no use, and may be those of other joints' positions."""
    used, others = (
        {column.place for column in columns},
        {*_LABELS["time"], *_LABELS["effort"], *_NO_POSITIONS},
    )
    return [
        title.strip()
        for place, title in enumerate(titles)
        if place not in used and _words(title) and others.isdisjoint(_words(title))
    ]


def _described(column: Column, names: JointNames) -> Column | None:
    """A column with what its title says, or None if it is of no use."""
    title = column.title
    if title.startswith("/") and "header/" not in title:
        return _of_topic(column, names)
    bracket = re.search(r"[\[(]([^\])]*[^\])\d][^\])]*)[\])]$", title)
    if bracket and title not in names.exact:
        title, column = title[: bracket.start()].strip(), column._replace(unit=unit_in(bracket[1]))
    words = _words(title)
    if not column.unit and words and is_unit(words[-1]) and not names.find(title):
        if words[-1] in SECONDS + NANOSECONDS and len(words) == 1 and len(words[0]) > 2:
            return column._replace(kind="time", unit=words[0])
        if len(words) > 1:
            column = column._replace(unit=words.pop())
    if words[-2:] == ["header", "stamp"]:
        return column._replace(kind="stamp")
    if words == ["rosbag", "timestamp"]:
        return column._replace(kind="time", unit="ns")
    listed = re.fullmatch(r"(?:field )?(?:joint|(?:joint )?names?(?: (\d{1,8}))?)", " ".join(words))
    if listed and title not in names.exact:
        return column._replace(kind="name", number=int(listed[1]) if listed[1] else None)
    return _labelled(column, title, words, names)


def _labelled(column: Column, title: str, words: list[str], names: JointNames) -> Column | None:
    """A column whose title has a word for its kind, or a joint's name, or both."""
    for kind, labels in _LABELS.items():
        for index in (index for index, word in enumerate(words) if word in labels):
            owner = _bare(words[:index] + words[index + 1 :])
            if kind == "time":
                if owner in ("", "time", "stamp", "elapsed"):
                    return column._replace(kind=kind)
                continue
            as_typed = re.sub(rf"(?i)^{words[index]}[\s_.:/]|[\s_.:/]{words[index]}$", "", title, count=1)
            if joint := (as_typed != title and names.exact.get(as_typed)) or (
                owner and names.loose.get(owner)
            ):
                return column._replace(kind=kind, joint=joint)
            if not owner or owner.isdecimal():
                return column._replace(kind=kind, number=int(owner[:8]) if owner else None)
    if joint := names.exact.get(title) or names.find(" ".join(words)):
        is_effort = column.unit in UNITS["torque"] | UNITS["force"]
        return column._replace(kind="effort" if is_effort else "position", joint=joint)
    return None


def _of_topic(column: Column, names: JointNames) -> Column | None:
    """A column whose title is a path: /topic/elbow/position, /topic/position[0] or /topic/name[0]."""
    *folders, last = column.title.split("/")
    found = _described(column._replace(title=last), names)
    if found and found.kind in JOINT_KINDS and found.joint is None and found.number is None:
        # A joint's name may have slashes too, so the longest end of the path counts.
        ends = ["/".join(folders[first:]) for first in range(len(folders))]
        joint = next((names.exact[end] for end in ends if end in names.exact), None) or names.find(
            folders[-1]
        )
        return found._replace(title=column.title, joint=joint) if joint else None
    return found._replace(title=column.title) if found and found.number is not None else None
