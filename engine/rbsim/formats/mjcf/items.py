"""An element with what it inherits: its words, numbers and pose, in radians."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...errors import ModelError
from ...geometry.frames import Frame, cross, turn_about, turn_z_onto
from ...rotations import Rotation
from ...spec.checks import IDENTITY, LARGEST_NUMBER, ORIGIN, Array
from ..urdf.values import NUMBER
from ..xml_text import Located
from .files import where

ORIENTATIONS = ("quat", "axisangle", "euler", "xyaxes", "zaxis")
# Of these, the numbers that an element leaves out at the end are inherited.
_PARTIAL = ("size", "friction", "gear", "gainprm", "biasprm", "dynprm")
# Any other attribute may be read once for each of many copies, and so must be short.
_LISTS = ("vertex", "face", "texcoord", "elevation", "qpos", "qvel", "ctrl", "act", "mpos", "mquat")
LONGEST_ATTRIBUTE = 1000
_INFINITE = ("inf", "-inf", "+inf")


def merged(inherited: Mapping[str, str], own: Mapping[str, str]) -> dict[str, str]:
    own = {key: words for key, words in own.items() if words.strip()}
    is_turned = not own.keys().isdisjoint(ORIENTATIONS)
    found = {key: words for key, words in inherited.items() if not (is_turned and key in ORIENTATIONS)} | own
    for key in _PARTIAL:
        if key in own and key in inherited:
            words = own[key].split()
            found[key] = " ".join(words + inherited[key].split()[len(words) :])
    return found


class Angles(NamedTuple):
    """How a file spells its angles."""

    unit: float = math.pi / 180
    sequence: str = "xyz"  # lower case for axes that turn along

    def euler(self, angles: Array) -> Frame:
        turn = Frame.of()
        for letter, angle in zip(self.sequence, angles * self.unit, strict=True):
            step = Frame.of(turn_about(np.eye(3)["xyz".index(letter.lower())], angle))
            turn = turn.then(step) if letter.islower() else step.then(turn)
        return turn


class Item(NamedTuple):
    element: Located
    given: Mapping[str, str]
    angles: Angles = Angles()

    @property
    def tag(self) -> str:
        return self.element.tag

    def error(self, problem: str) -> ModelError:
        return ModelError(f"{where(self.element)} {problem}")

    def has(self, key: str) -> bool:
        return key in self.given

    def text(self, key: str, default: str = "") -> str:
        return self.given.get(key, default)

    def word(self, key: str, options: Collection[str]) -> str:
        """One of the options, by default the first."""
        if (word := self.text(key, next(iter(options))).strip()) not in options:
            raise self.error(f"has {key}={word!r:.80}. Give one of {', '.join(options)}.")
        return word

    def flag(self, key: str, default: bool = False) -> bool:
        return self.word(key, ("true", "false") if default else ("false", "true")) == "true"

    def all_numbers(self, key: str) -> Array:
        if len(self.text(key)) > LONGEST_ATTRIBUTE and key not in _LISTS:
            raise self.error(f"has a {key} of over {LONGEST_ATTRIBUTE:,} characters. Shorten it.")
        words, may_be_open = self.text(key).split(), key.endswith("range")
        for word in words:
            if not (NUMBER.fullmatch(word) and abs(float(word)) <= LARGEST_NUMBER) and not (
                may_be_open and word.lower() in _INFINITE
            ):
                raise self.error(
                    f"has {word!r:.40} in its {key}. Give finite numbers between spaces, with a point for decimals."
                )
        return np.array(words, dtype=float)

    def numbers(self, key: str, default: Sequence[float], least: int | None = None) -> Array:
        """As many numbers as `default` has. Past the `least` that must be given, they are its own."""
        found = np.array(default, dtype=float)
        if key in self.given:
            own = self.all_numbers(key)
            if not (least or len(found)) <= len(own) <= len(found):
                raise self.error(f"has {len(own)} numbers in its {key}. Give {len(found)}.")
            found[: len(own)] = own
        return found

    def number(self, key: str, default: float = 0.0) -> float:
        return float(self.numbers(key, (default,))[0]) if key in self.given else default

    def amount(self, key: str, default: float = 0.0) -> float:
        if (found := self.number(key, default)) < 0:
            raise self.error(f"has a {key} of {found:g}. Make it zero or more.")
        return found

    def whole(self, key: str, default: int = 0) -> int:
        if (found := self.number(key, default)) % 1:
            raise self.error(f"has a {key} of {found:g}. Give a whole number.")
        return int(found)

    def direction(self, key: str, default: Sequence[float]) -> Array:
        return self._unit(key, self.numbers(key, default))

    def _unit(self, key: str, vector: Array) -> Array:
        if (size := math.hypot(*vector)) < 1e-14:
            raise self.error(f"has a {key} that gives no direction. Check its numbers.")
        return vector / size

    def frame(self) -> Frame:
        """Its pose in its parent, by `pos` and any orientation."""
        return Frame.of(self._quaternion(), self.numbers("pos", ORIGIN))

    def _quaternion(self) -> Array:
        if len(keys := [key for key in ORIENTATIONS if key in self.given]) > 1:
            raise self.error(f"has both {keys[0]} and {keys[1]}. Remove one.")
        if keys == ["euler"]:
            return self.angles.euler(self.numbers("euler", ORIGIN)).quaternion
        if keys == ["zaxis"]:
            return np.array(turn_z_onto(self.direction("zaxis", ORIGIN)))
        if keys == ["axisangle"]:
            given = self.numbers("axisangle", IDENTITY)
            return np.array(turn_about(self._unit("axisangle", given[:3]), given[3] * self.angles.unit))
        if keys == ["xyaxes"]:
            x, y = self.numbers("xyaxes", 2 * ORIGIN).reshape(2, 3)
            x = self._unit("xyaxes", x)
            y = self._unit("xyaxes", y - x * (x @ y))
            return Rotation.from_matrix(np.c_[x, y, cross(x, y)]).as_quaternion()
        return self.direction("quat", IDENTITY)

    def span(self) -> tuple[Frame, float]:
        """The pose and the half length that `fromto` gives."""
        start, end = self.numbers("fromto", 2 * ORIGIN).reshape(2, 3)
        turn = turn_z_onto(self._unit("fromto", start - end))
        return Frame.of(turn, (start + end) / 2), math.dist(start, end) / 2

    def range(self, stem: str = "") -> tuple[float, float] | None:
        """Its `range`, or that with this stem in front, if it is in force."""
        lower, upper = self.numbers(f"{stem}range", (0, 0)).tolist()
        limited = self.word(f"{stem}limited", ("auto", "true", "false"))
        if limited == "true" and lower >= upper:
            raise self.error(
                f"is limited, with a {stem}range from {lower:g} to {upper:g}. Put the lower first."
            )
        return (lower, upper) if limited != "false" and lower < upper else None
