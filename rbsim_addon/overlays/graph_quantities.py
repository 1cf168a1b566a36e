"""The quantities of a bake that graphs and the Graph Editor show, by name."""

from __future__ import annotations

import colorsys
import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

import rbsim
from rbsim.rotations import Rotation

from ..baking.recording import Column, Recording
from ..blender.units import Array

Color = Sequence[float]
RED, GREEN, BLUE = (1.0, 0.36, 0.33), (0.45, 0.88, 0.25), (0.33, 0.62, 1.0)
YELLOW, ORANGE, WHITE = (1.0, 0.87, 0.25), (1.0, 0.58, 0.15), (0.95, 0.95, 0.95)
CYAN, VIOLET = (0.2, 0.88, 0.92), (0.75, 0.5, 1.0)
PALETTE = (
    *(YELLOW, CYAN, RED, GREEN, VIOLET, ORANGE, BLUE, WHITE),
    *((1.0, 0.4, 0.78), (0.1, 0.62, 0.5), (0.72, 0.55, 0.38), (0.58, 0.6, 0.68)),
)
# Of the circle of hues, between further colours. No two of them are the same.
_GOLDEN_SHARE = 0.381966
MOST_NAMES_LISTED, _MOST_LETTERS = 20, 150
# Of what a quantity is made from. Sums cancel and slopes magnify, so they are known less well than a state.
_STATE_NOISE, _SUM_NOISE, _SLOPE_NOISE = 1e-6, 1e-4, 1e-3


class Curve(NamedTuple):
    """A value for each of a Recording's samples.

    Attributes:
        color: in screen colours. By default it gets one that no other curve has.
        noise: a change this small is an error of arithmetic, which a graph does not magnify.
    """

    label: str
    unit: str
    values: Array
    color: Color | None = None
    noise: float = 0.0


# Each curve under the name that gives it alone.
Parts = list[tuple[str, Curve]]


class _Body:
    """One body of a Recording, and the sizes that its quantities would have if anything happened to it."""

    def __init__(self, run: Recording, column: int) -> None:
        self.run, self.column = run, column
        self.length = float(run.sizes[column] * run.metres)
        self.mass, self.inertia = float(run.masses[column]), run.inertias[column].astype(float)
        self.rate = max(_largest(self.rows("angular_velocities")), 1 / float(np.ptp(run.times) or 1))
        self.speed = max(_largest(self.rows("velocities")), self.rate * self.length)
        self.force = max(_largest(self.rows("weights")), self.mass * self.speed * self.rate)
        self.spin = float(np.trace(self.inertia)) * self.rate

    def rows(self, field: str) -> Array:
        return np.asarray(getattr(self.run, field)[:, self.column], dtype=float)

    def places(self) -> Array:
        return np.asarray(self.rows("centers") * self.run.metres - self.run.shifts)

    def principal_rates(self) -> Array:
        # Where two moments are equal, round-off would choose the axes. The body's own are the better choice.
        inertia = np.where(abs(self.inertia) > _STATE_NOISE * np.trace(self.inertia), self.inertia, 0)
        axes = np.linalg.eigh(inertia)[1]
        axes *= np.sign(axes[abs(axes).argmax(axis=0), range(3)])
        axes[:, 2] = np.cross(axes[:, 0], axes[:, 1])
        turns = Rotation(self.rows("orientations")).as_matrix()
        return np.asarray(np.einsum("si,sij->sj", self.rows("angular_velocities"), turns) @ axes)

    def kinetic_energy(self) -> Array:
        moving = self.mass * self.rows("velocities") ** 2
        return np.asarray((moving + self.rows("spins") * self.rows("angular_velocities")).sum(axis=1) / 2)


class _OfBody(NamedTuple):
    """`read` gives the values, and their noise."""

    title: str
    unit: str
    read: Callable[[_Body], tuple[Array, float]]


OF_SCENE = {
    "time": "Time",
    "energy": "Energy",
    "total_momentum": "Momentum",
    "total_angular_momentum": "Angular Momentum",
}
OF_BODIES = {
    "position": _OfBody("Position", "m", lambda it: (it.places(), _STATE_NOISE * it.length)),
    "velocity": _OfBody("Velocity", "m/s", lambda it: (it.rows("velocities"), _STATE_NOISE * it.speed)),
    "speed": _OfBody(
        "Speed", "m/s", lambda it: (np.linalg.norm(it.rows("velocities"), axis=1), _STATE_NOISE * it.speed)
    ),
    "acceleration": _OfBody(
        "Acceleration", "m/s²", lambda it: (it.rows("accelerations"), _SLOPE_NOISE * it.speed * it.rate)
    ),
    "angular_velocity": _OfBody(
        "Angular Velocity", "rad/s", lambda it: (it.rows("angular_velocities"), _STATE_NOISE * it.rate)
    ),
    "spin": _OfBody("Spin", "rad/s", lambda it: (it.principal_rates(), _SUM_NOISE * it.rate)),
    "momentum": _OfBody(
        "Momentum", "N·s", lambda it: (it.mass * it.rows("velocities"), _STATE_NOISE * it.mass * it.speed)
    ),
    "angular_momentum": _OfBody(
        "Angular Momentum", "N·m·s", lambda it: (it.rows("spins"), _SUM_NOISE * it.spin)
    ),
    "kinetic_energy": _OfBody(
        "Kinetic Energy", "J", lambda it: (it.kinetic_energy(), _STATE_NOISE * it.mass * it.speed**2)
    ),
    "torque": _OfBody("Torque", "N·m", lambda it: (it.rows("torques"), _SLOPE_NOISE * it.spin * it.rate)),
    "weight": _OfBody("Weight", "N", lambda it: (it.rows("weights"), 0.0)),
    "joint_force": _OfBody("Joint Force", "N", lambda it: (it.rows("joint_forces"), _STATE_NOISE * it.force)),
    "joint_torque": _OfBody(
        "Joint Torque", "N·m", lambda it: (it.rows("joint_torques"), _STATE_NOISE * it.force * it.length)
    ),
    "contact_force": _OfBody(
        "Contact Force", "N", lambda it: (it.rows("contact_forces"), _STATE_NOISE * it.force)
    ),
    "other_force": _OfBody(
        "Other Forces", "N", lambda it: (it.rows("other_forces"), _SLOPE_NOISE * it.force)
    ),
}
OF_PARTS = {
    "joint_value": "Joint Value",
    "joint_speed": "Joint Speed",
    "effort": "Effort",
    "rotor_speed": "Rotor Speed",
    "thrust": "Thrust",
    "power": "Power",
    "propellant": "Propellant",
    "sensor": "Sensor",
}
TITLES = OF_SCENE | {name: own.title for name, own in OF_BODIES.items()} | OF_PARTS
# In SI units: far below what a joint, a machine or a sensor does, and far above round-off.
_PART_NOISE = 1e-11


def curves_of(run: Recording, quantity: str, body: str = "") -> list[Curve]:
    """The curves of a quantity such as "energy", "spin" or "velocity.z".

    For those in OF_PARTS, `body` may also name a rotor, a thruster or a sensor, and none stands for all.
    """
    parts = parts_of(run, quantity.partition(".")[0], body)
    found = [
        curve
        for name, curve in parts
        if name == quantity or (name.startswith(f"{quantity}.") and not name.endswith(".size"))
    ]
    if not found:
        names = dict.fromkeys(name for name, _ in parts)
        raise rbsim.ModelError(f"There is no quantity {quantity!r}. Choose from {', '.join(names)}.")
    return found


def parts_of(run: Recording, name: str, body: str = "") -> Parts:
    if name not in TITLES:
        raise rbsim.ModelError(f"There is no quantity {name!r}. Choose from {', '.join(TITLES)}.")
    if name in OF_SCENE:
        return _of_scene(run, name)
    run.check_whole(TITLES[name].lower())
    return _of_body(run, name, body) if name in OF_BODIES else _of_parts(run, name, body)


def time_of(run: Recording) -> Curve:
    """The simulated time. Format 1 kept only the frames."""
    return Curve("Time", "s", run.times) if run.is_whole else Curve("Frame", "", run.frames)


def columns_of(run: Recording, name: str) -> list[tuple[Column, Array]]:
    """The columns of one of OF_PARTS."""
    return [(own, values) for own, values in run.columns if own.quantity.partition(".")[0] == name]


def with_colors(curves: Sequence[Curve]) -> list[Curve]:
    """Give a colour of its own to each that has none, or that of an earlier one."""
    asked = [None if curve.color is None else tuple(curve.color[:3]) for curve in curves]
    firsts: dict[Color | None, int] = {}
    kept = [color if firsts.setdefault(color, place) == place else None for place, color in enumerate(asked)]
    taken = np.reshape([color for color in kept if color], (-1, 3))
    spare = itertools.chain(
        (own for own in PALETTE if (abs(taken - own).max(axis=1) > 0.15).all()),
        (colorsys.hsv_to_rgb(count * _GOLDEN_SHARE % 1, 0.6, 1.0) for count in itertools.count()),
    )
    return [curve._replace(color=color or next(spare)) for curve, color in zip(curves, kept, strict=True)]


def shortened(text: str, fits: Callable[[str], bool]) -> str:
    """Leave out its middle until it fits, since names often differ only at the end."""
    shown, kept = text, min(len(text), _MOST_LETTERS)
    while kept > 2 and not fits(shown):
        kept -= 1
        shown = f"{text[: kept // 2]}…{text[kept // 2 - kept :]}"
    return shown


def listed(names: Sequence[str]) -> str:
    more = len(names) - MOST_NAMES_LISTED
    return ", ".join(repr(str(name)) for name in names[:MOST_NAMES_LISTED]) + f" and {more:,} more" * (
        more > 0
    )


def _of_scene(run: Recording, name: str) -> Parts:
    totals = run.totals.astype(float)
    if name == "time":
        return [(name, time_of(run))]
    if name == "energy":
        kinetic, potential, work = totals[:, :3].T
        noise = _SUM_NOISE * _largest(totals[:, [0, 2]]) + _STATE_NOISE * _largest(potential)
        noise += (
            _STATE_NOISE * _largest(run.weights) * float(run.sizes.max() * run.metres) if run.is_whole else 0
        )
        return [
            (f"energy.{label.lower()}", Curve(label, "J", values, color, noise))
            for label, values, color in (
                ("Total", kinetic + potential, WHITE),
                ("Kinetic", kinetic, ORANGE),
                ("Potential", potential, CYAN),
                ("Work", work, VIOLET),
            )
        ]
    # No more momentum than this goes with the kinetic energy.
    momentum = float(np.sqrt(2 * _largest(totals[:, 0]) * run.masses.sum()))
    if name == "total_momentum":
        return _vector(name, "N·s", totals[:, 3:6], _SUM_NOISE * momentum)
    reach = _largest(run.centers) * float(run.metres) if run.is_whole else 0.0
    noise = _SUM_NOISE * _largest(run.spins) + _STATE_NOISE * momentum * reach
    return _vector(name, "N·m·s", totals[:, 6:], noise)


def _of_body(run: Recording, name: str, body: str) -> Parts:
    if not len(found := np.flatnonzero(run.bodies == body)):
        raise rbsim.ModelError(f"The bake has no moving body {body!r}. It has {listed(run.bodies)}.")
    title, unit, read = OF_BODIES[name]
    values, noise = read(_Body(run, int(found[0])))
    if values.ndim == 1:
        return [(name, Curve(title, unit, values, None, noise))]
    return _vector(name, unit, values, noise, ("Least", "Middle", "Greatest") if name == "spin" else "XYZ")


def _of_parts(run: Recording, name: str, body: str) -> Parts:
    columns, title = columns_of(run, name), OF_PARTS[name]
    chosen = [(own, values) for own, values in columns if body in ("", own.body, own.source)]
    if not chosen:
        others = list(dict.fromkeys(own.source for own, _ in columns))
        raise rbsim.ModelError(
            f"The bake has no {title.lower()} of {body!r}. It has that of {listed(others)}."
            if others
            else f"Nothing in the bake has any {title.lower()}. Choose another quantity."
        )
    is_one = len({own.source for own, _ in chosen}) == 1
    found = []
    for own, values in chosen:
        words = [word.replace("_", " ").title() for word in own.quantity.split(".")[1:]]
        label = " ".join([title if is_one else own.source, *words])
        found.append((own.quantity, Curve(label, own.unit, values.astype(float), None, _PART_NOISE)))
    return found


def _vector(name: str, unit: str, rows: Array, noise: float, axes: Sequence[str] = "XYZ") -> Parts:
    parts = zip(
        (*axes, "Size"), (*rows.T, np.linalg.norm(rows, axis=1)), (RED, GREEN, BLUE, WHITE), strict=True
    )
    return [
        (f"{name}.{axis.lower()}", Curve(f"{TITLES[name]} {axis}", unit, values, color, noise))
        for axis, values, color in parts
    ]


def _largest(values: Array) -> float:
    return float(np.abs(values[np.isfinite(values)]).max(initial=0))
