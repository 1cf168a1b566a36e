"""Names, numbers and poses, as URDF spells them in attributes."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from ...errors import ModelError, ModelWarning, WarningCode
from ...geometry.frames import Frame
from ...rotations import Rotation
from ...spec import checks
from ...spec.checks import IDENTITY, LARGEST_NUMBER, ORIGIN

# URDF must give limits, and has no word for none. This is the number that Gazebo uses.
UNLIMITED = 1e16
# Our own element, for what URDF lacks. Other readers pass over it.
EXTRA = "rbsim"
SURFACE = ("friction", "restitution", "rolling_friction", "spinning_friction")
MOMENTS = {"ixx": (0, 0), "ixy": (0, 1), "ixz": (0, 2), "iyy": (1, 1), "iyz": (1, 2), "izz": (2, 2)}
EXPAND_XACRO = (
    "Expand it first, if you trust it to run: load it with xacro=True or --xacro, or write it out with "
    "rbsim expand robot.urdf.xacro robot.urdf"
)

NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)


class Notes(NamedTuple):
    """Gathers the warnings about one link or joint. They are given only once the whole file has worked."""

    found: list[ModelWarning]
    title: str
    body: str | None = None
    code: WarningCode = WarningCode.FILE_FLAW

    def add(self, message: str) -> None:
        self.found.append(ModelWarning(f"{self.title} {message}", self.body, code=self.code))

    def repaired(self, message: str) -> None:
        self.found.append(
            ModelWarning(f"Repaired: {self.title} {message}", self.body, code=WarningCode.FILE_REPAIRED)
        )


def is_unexpanded(words: str) -> bool:
    return "${" in words or "$(" in words


def child(parent: Element, tag: str) -> Element:
    """The first child with that tag. One that is left out is like one with no attributes."""
    found = parent.find(tag)
    return Element(tag) if found is None else found


def label(element: Element, key: str = "name") -> str:
    return element.get(key, "").strip()


def text(element: Element, key: str) -> str:
    """The text of a required attribute. Raises a ModelError if it is missing, or is xacro."""
    words = label(element, key)
    if not words:
        raise ModelError(f"a <{element.tag}> with a {key} is missing. Add it.")
    if is_unexpanded(words):
        raise ModelError(f"<{element.tag}> has {key}={words!r:.80}, which is xacro. {EXPAND_XACRO}")
    return words


def numbers(element: Element, key: str, *counts: int) -> tuple[float, ...]:
    words = text(element, key).split()
    if len(words) in counts and all(map(NUMBER.fullmatch, words)):
        found = tuple(map(float, words))
        if max(map(abs, found)) <= LARGEST_NUMBER:
            return found
    wanted = "one finite number" if counts[0] == 1 else f"{counts[0]} finite numbers between spaces"
    raise ModelError(
        f"<{element.tag}> has {key}={element.get(key)!r:.80}. "
        f"Give {wanted}, below {LARGEST_NUMBER:g} in size and with a point for decimals."
    )


def number(element: Element, key: str, default: float = 0.0) -> float:
    return numbers(element, key, 1)[0] if label(element, key) else default


def vector(element: Element, key: str, default: tuple[float, ...] = ORIGIN) -> tuple[float, ...]:
    return numbers(element, key, 3) if label(element, key) else default


def read_origin(parent: Element) -> Frame:
    origin = child(parent, "origin")
    angles, position = vector(origin, "rpy"), vector(origin, "xyz")
    turn = Rotation.from_euler(angles, "xyz", intrinsic=False).as_quaternion() if any(angles) else IDENTITY
    if not label(origin, "quat_xyzw"):
        return Frame.of(turn, position)
    given = np.array(checks.quaternion("quat_xyzw", np.roll(numbers(origin, "quat_xyzw", 4), 1)))
    if label(origin, "rpy") and abs(given @ turn) < 1 - 1e-9:
        raise ModelError("an <origin> has both rpy and quat_xyzw, and they differ. Remove one.")
    return Frame.of(given, position)


def spelled(given: float | Iterable[float]) -> str:
    """Numbers as text, with the fewest digits that read back exactly."""
    return " ".join(repr(float(part) + 0.0).removesuffix(".0") for part in np.atleast_1d(np.array(given)))


def write_origin(parent: Element, frame: Frame) -> None:
    angles = Rotation(frame.quaternion).as_euler("xyz", intrinsic=False)
    SubElement(parent, "origin", xyz=spelled(frame.position), rpy=spelled(angles))
