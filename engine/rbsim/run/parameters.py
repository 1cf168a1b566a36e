"""A scene with its start and its controls, and the numbers in it that a run can be differentiated by."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import ModelError
from ..geometry.frames import Frame, turn_about
from ..model.model import Model, Spec
from ..model.settings import Settings
from ..spec import checks
from ..spec.checks import Array
from ..spec.parts import Part
from ..spec.scene import known

# It stands for zero where zero would leave a law out of the model, and its slope with it.
TINY = 1e-300
MOMENTS = {"xx": (0, 0), "yy": (1, 1), "zz": (2, 2), "xy": (0, 1), "xz": (0, 2), "yz": (1, 2)}
_SURFACE = ("friction", "restitution", "rolling_friction", "spinning_friction")
_OF_JOINT = {
    "damping": "damping",
    "stiffness": "stiffness",
    "joint_friction": "friction",
    "rotor_inertia": "rotor_inertia",
}
_OF_PLANET = ("mu", "j2")
_VECTORS = {
    "center_of_mass": "xyz",
    "inertia": MOMENTS,
    "position": "xyz",
    "velocity": "xyz",
    "angular_velocity": "xyz",
}
KINDS = ("mass", *_VECTORS, "speed", *_SURFACE, *_OF_JOINT, "q", "v", "control", *_OF_PLANET)

Name = tuple[Any, ...]


@dataclass
class Variation:
    """A scenario while it is being changed."""

    spec: Spec
    controls: Array
    q_shift: Array  # in the tangent space
    v_shift: Array
    is_changed: bool = False  # its Spec

    def change_body(self, name: str, **fields: Any) -> None:
        self.spec.replace_body(name, **fields)
        self.is_changed = True

    def change_joint(self, name: str, **fields: Any) -> None:
        self.change_body(name, joint=replace(self.spec.bodies[name].joint, **fields))

    def change_part(self, place: int, **fields: Any) -> None:
        self.spec.replace_part(self.spec.parts[place], **fields)
        self.is_changed = True


@dataclass(frozen=True)
class Parameter:
    """One number. `scale` is a typical size of it."""

    name: Name
    value: float
    scale: float
    put: Callable[[Variation, float], None]
    least: float = -math.inf
    most: float = math.inf


class Scenario:
    """A model and its settings, with the parameters to vary.

    `gives_q` and `gives_v` say whether the settings' start state replaces the Spec's.
    """

    def __init__(
        self, model: Model, settings: Settings, names: Sequence[Name], gives_q: bool, gives_v: bool
    ) -> None:
        self.model, self.settings, self._gives = model, settings, (gives_q, gives_v)
        if isinstance(names, str) or not len(names):
            raise ModelError("parameters must list at least one, such as [('ball', 'mass')].")
        self.parameters = [parameter for name in names for parameter in self._find(name)]
        seen: set[Name] = set()
        for parameter in self.parameters:
            if parameter.name in seen:
                raise ModelError(f"The parameter {parameter.name!r} is listed twice. List it once.")
            seen.add(parameter.name)
        self.values = np.array([parameter.value for parameter in self.parameters])

    def at(self, values: Array, zero: float = TINY) -> tuple[Model, Settings]:
        nv = self.model.nv
        variation = Variation(
            copy.copy(self.model.description), self.settings.controls.copy(), np.zeros(nv), np.zeros(nv)
        )
        for parameter, value in zip(self.parameters, values.tolist(), strict=True):
            parameter.put(variation, value or (zero if parameter.least == 0 else 0.0))
        model = Model.variant(variation.spec) if variation.is_changed else self.model
        q = (self.settings.q if self._gives[0] else model.start_q).copy()
        v = (self.settings.v if self._gives[1] else model.start_v) + variation.v_shift
        for node in model.tree.carriers if variation.q_shift.any() else ():
            own, shift = q[node.q], variation.q_shift[node.v]
            plain = len(shift) - 3 * (len(own) > len(shift))
            own[:plain] += shift[:plain]
            if angle := float(np.linalg.norm(shift[plain:])):
                own[plain:] = (
                    Frame.of(own[plain:]).then(Frame.of(turn_about(shift[plain:] / angle, angle))).quaternion
                )
        return model, replace(self.settings, q=q, v=v, controls=variation.controls)

    def _find(self, name: Name) -> Iterator[Parameter]:
        if not isinstance(name, tuple | list) or not 2 <= len(name) <= 3 or not isinstance(name[1], str):
            raise ModelError(f"A parameter is a pair such as ('ball', 'mass'), not {name!r:.80}.")
        owner, (kind, _, part) = name[0], name[1].partition(".")
        asker = f"Parameter {tuple(name)!r}"
        of_parts = {name: holder for holder in reversed([*Part.kinds()]) for name in holder.parameters}
        checks.choice(f"{asker}: its kind", kind, dict.fromkeys([*KINDS, *of_parts]))
        if part:
            checks.choice(f"{asker}: its component", part, _VECTORS.get(kind, ()))
        if len(name) > 2 and kind != "control":
            raise ModelError(f"{asker}: only a control takes a row.")
        if kind == "control":
            yield from self._controls(
                known(owner, self.model.control_names, asker, "control"), name[2:], asker
            )
        elif kind in ("q", "v"):
            yield self._start(known(owner, self.model.dof_names, asker, "freedom"), kind)
        elif kind in _OF_PLANET:
            yield self._of_planet(owner, kind, asker)
        elif kind not in KINDS:
            yield self._of_part(owner, kind, of_parts[kind], asker)
        elif kind in _VECTORS:
            known(owner, self.model.body_names, asker)
            yield from (
                self._component(owner, kind, each, asker) for each in ([part] if part else _VECTORS[kind])
            )
        else:
            yield self._of_body(known(owner, self.model.body_names, asker), kind, asker)

    def _controls(self, control: str, rows: Sequence[Any], asker: str) -> Iterator[Parameter]:
        table, column = self.settings.controls, self.model.control_names.index(control)
        if not len(table):
            raise ModelError(f"{asker}: there is no table of controls. Pass one as controls.")

        def of_row(row: int) -> Parameter:
            def put(variation: Variation, value: float) -> None:
                variation.controls[row, column] = value

            return Parameter(
                (control, "control", row), table[row, column], np.abs(table[:, column]).max() or 1.0, put
            )

        chosen = [checks.count(f"{asker}: its row", row, len(table) - 1, 0) for row in rows]
        yield from map(of_row, chosen or range(len(table)))

    def _start(self, dof: str, kind: str) -> Parameter:
        """The parameter for a freedom's start position or speed. A turn of a quaternion counts from zero."""
        index, q_names = self.model.dof_names.index(dof), self.model.q_names
        start = (
            self.settings.v[index]
            if kind == "v"
            else self.settings.q[q_names.index(dof)]
            if dof in q_names
            else 0.0
        )

        def put(variation: Variation, value: float) -> None:
            (variation.v_shift if kind == "v" else variation.q_shift)[index] = value - start

        return Parameter((dof, kind), float(start), 1.0, put)

    def _places_of(self, owner: str, kind: str) -> list[int]:
        """Where the parts stand that have this kind of parameter under that name."""
        return [
            place
            for place, part in enumerate(self.model.description.parts)
            if kind in part.parameters and owner in ((vars(part)["name"],) if part.is_named else part.bodies)
        ]

    def _of_part(self, owner: str, kind: str, holder: type[Part], asker: str) -> Parameter:
        parts, title = self.model.description.parts, holder.__name__
        if holder.is_named:
            known(owner, [vars(part)["name"] for part in parts if part.is_named], asker, title.lower())
        else:
            known(owner, self.model.body_names, asker)
        if len(places := self._places_of(owner, kind)) != 1:
            raise ModelError(f"{asker} needs exactly one {title} there, and there are {len(places)}.", owner)
        (place,), field = places, parts[places[0]].parameters[kind]
        if getattr(parts[place], field) is None:
            raise ModelError(f"{asker}: its {field} is not set. Give it one to start from.", owner)
        values = np.atleast_1d(getattr(parts[place], field))
        if np.ptp(values):
            raise ModelError(f"{asker}: it differs from axis to axis. Give one number for all.", owner)
        value = float(values[0])
        return Parameter(
            (owner, kind),
            value,
            value or 1e-3,
            lambda variation, new: variation.change_part(place, **{field: new}),
            0,
        )

    def _of_planet(self, name: str, kind: str, asker: str) -> Parameter:
        planets = {planet.name: planet for planet in self.model.description.planets}
        value = getattr(planets[known(name, planets, asker, "planet")], kind)

        def put(variation: Variation, new: float) -> None:
            variation.spec.replace_planet(name, **{kind: new})
            variation.is_changed = True

        return Parameter((name, kind), value, abs(value) or 1e-3, put)

    def _of_body(self, name: str, kind: str, asker: str) -> Parameter:
        spec, mass = self.model.description, self.model.tree.nodes[name].dry.mass
        body = spec.bodies[name]
        if kind == "mass":
            return Parameter(
                (name, kind),
                mass,
                mass or 1.0,
                lambda variation, new: variation.change_body(name, mass=new, density=None),
                0,
            )
        if kind in _SURFACE:
            value, most = getattr(body, kind), 1.0 if kind == "restitution" else math.inf
            scale = value or (1e-3 if "_" in kind else 0.5)
            return Parameter(
                (name, kind),
                value,
                scale,
                lambda variation, new: variation.change_body(name, **{kind: new}),
                0,
                most,
            )
        field = _OF_JOINT.get(kind, kind)
        value = getattr(body.joint, field, None)
        if not value and (places := self._places_of(name, kind)):
            return self._of_part(name, kind, type(spec.parts[places[0]]), asker)
        if value is None:
            raise ModelError(f"{asker}: a {type(body.joint).__name__} joint has no {field}.", name)
        least = -math.inf if kind == "speed" else 0.0
        return Parameter(
            (name, kind),
            value,
            abs(value) or 1.0,
            lambda variation, new: variation.change_joint(name, **{field: new}),
            least,
        )

    def _component(self, name: str, kind: str, part: str, asker: str) -> Parameter:
        node = self.model.tree.nodes[name]
        on_joint, at = kind.endswith("velocity"), MOMENTS[part] if kind == "inertia" else ("xyz".index(part),)
        whole = getattr(node.joint if on_joint else node.body if kind == "position" else node.dry, kind, None)
        if whole is None:
            raise ModelError(f"{asker}: a {type(node.joint).__name__} joint has no {kind}.", name)

        def put(variation: Variation, value: float) -> None:
            body = variation.spec.bodies[name]
            given = getattr(body.joint if on_joint else body, kind)
            numbers = np.array(whole if given is None else given, dtype=float)
            numbers[at] = numbers[at[::-1]] = value
            (variation.change_joint if on_joint else variation.change_body)(name, **{kind: numbers})

        moment = float(np.trace(node.mass.inertia)) / 3
        scales = {
            "inertia": moment,
            "center_of_mass": math.sqrt(moment / node.mass.mass) if node.mass.mass else 0,
        }
        least = 0.0 if kind == "inertia" and at[0] == at[-1] else -math.inf
        return Parameter(
            (name, f"{kind}.{part}"), float(np.asarray(whole)[at]), scales.get(kind) or 1.0, put, least
        )
