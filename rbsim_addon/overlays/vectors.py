"""The vectors that arrows show, from a Recording, and the scales to which they are drawn."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from rbsim.rotations import Rotation

from ..baking.recording import Recording
from ..blender.units import Array
from .screen import Color


class Kind(NamedTuple):
    """Kinds of one unit share a scale. An axial one is drawn with two heads."""

    label: str
    unit: str
    color: Color
    is_axial: bool = False


# By the name of each one's switch.
KINDS = {
    "weight": Kind("Weight", "N", (0.5, 0.68, 1.0)),
    "joint_force": Kind("Joint force", "N", (0.92, 0.92, 0.92)),
    "contact_force": Kind("Contact force", "N", (1.0, 0.4, 0.35)),
    "thrust": Kind("Thrust", "N", (1.0, 0.5, 0.1)),
    "other_force": Kind("Other forces", "N", (0.78, 0.55, 1.0)),
    "velocity": Kind("Velocity", "m/s", (0.4, 1.0, 0.5)),
    "torque": Kind("Torque", "N·m", (1.0, 0.82, 0.2), is_axial=True),
    "angular_velocity": Kind("Angular velocity", "rad/s", (0.25, 0.9, 1.0), is_axial=True),
    "angular_momentum": Kind("Angular momentum", "N·m·s", (1.0, 0.35, 0.75), is_axial=True),
}
# Of the time: loads may pass the full length for so long, since their peaks would dwarf all else.
PEAKS = 0.03
# In seconds. What would move a body by its size, or turn it by a radian, only in more than the run is not blown up.
LEAST_DURATION = 10.0
# Of the full length: what never gets longer is left out.
NEGLIGIBLE = 0.004


@dataclass(frozen=True)
class Vectors:
    """Arrows of one kind, for each of a Recording's samples.

    Attributes:
        names: whose they are.
        tails, values: (samples, arrows, 3), in Blender lengths and in the kind's unit.
        scales: for each, the Blender length of one unit.
    """

    kind: Kind
    names: Sequence[str]
    tails: Array
    values: Array
    scales: Array

    @property
    def spans(self) -> Array:
        """From the tails to the tips."""
        return np.asarray(self.values * self.scales[:, None])

    def only(self, columns: Any) -> Vectors:
        names = [self.names[column] for column in columns]
        return Vectors(
            self.kind, names, self.tails[:, columns], self.values[:, columns], self.scales[columns]
        )


def chosen(names: Any, wanted: set[str] | None) -> Any:
    """The places in `names` of those that are wanted."""
    return np.arange(len(names)) if wanted is None else np.flatnonzero(np.isin(names, list(wanted)))


def full_length(run: Recording, names: set[str] | None, size: float) -> float:
    """That of the longest arrows: the width of the largest body that is drawn, times the overlay's size."""
    sizes = run.sizes[chosen(run.bodies, names)]
    return 2 * size * float((sizes if len(sizes) else run.sizes).max())


def shown(run: Recording, switches: Sequence[str], names: set[str] | None, size: float) -> dict[str, Vectors]:
    """The arrows of those kinds for the bodies and rotors of those names, or for all."""
    full, bodies = full_length(run, names, size), chosen(run.bodies, names)
    found = {name: _of_bodies(run, name, bodies) for name in switches if name != "thrust" and len(bodies)}
    greatest: dict[str, float] = defaultdict(float)
    for name, vectors in found.items():
        lengths = np.linalg.norm(vectors.values, axis=2).max(axis=1, initial=0)
        is_load = name in ("joint_force", "contact_force", "other_force", "torque")
        usual = np.quantile(lengths, 1 - PEAKS * is_load) or lengths.max()
        greatest[vectors.kind.unit] = max(
            greatest[vectors.kind.unit], usual, _least(run, name, bodies), 1e-30
        )
    scales = {unit: full / value for unit, value in greatest.items()}
    if "thrust" in switches and len(rotors := chosen(run.rotors, names)):
        # So that it can be seen to bear the weight.
        scales["N"] = float(run.thrust_lengths[rotors].min()) * size
        thrusts = Vectors(KINDS["thrust"], run.rotors, run.hubs, run.thrusts, run.thrust_lengths * size)
        found["thrust"] = thrusts.only(rotors)
    for name, vectors in found.items():
        if name != "thrust":
            vectors = replace(vectors, scales=vectors.scales * scales[vectors.kind.unit])
        found[name] = vectors.only(np.flatnonzero(abs(vectors.spans).max(axis=(0, 2)) > NEGLIGIBLE * full))
    return {name: vectors for name, vectors in found.items() if len(vectors.names)}


def anchors(run: Recording, columns: Any) -> Array:
    """(samples, bodies, 3): where their joints are."""
    turns = run.orientations[:, columns].reshape(-1, 4)
    arms = Rotation(turns).apply(np.tile(run.anchors[columns], (len(run.frames), 1)))
    return np.asarray(run.centers[:, columns] + arms.reshape(len(run.frames), -1, 3) / run.metres)


def _of_bodies(run: Recording, name: str, columns: Any) -> Vectors:
    if name != "angular_momentum":
        run.check_whole(KINDS[name].label.lower())
    if name == "contact_force" and len(run.presses):
        return _presses(run, columns)
    values = {
        "weight": run.weights,
        "joint_force": run.joint_forces,
        "contact_force": run.contact_forces,
        "other_force": run.other_forces,
        "velocity": run.velocities,
        "torque": run.torques,
        "angular_velocity": run.angular_velocities,
        "angular_momentum": run.spins,
    }[name]
    tails = anchors(run, columns) if name == "joint_force" else run.centers[:, columns]
    return Vectors(KINDS[name], run.bodies[columns], tails, values[:, columns], np.ones(len(columns)))


def _presses(run: Recording, columns: Any) -> Vectors:
    """One for each body and each other that ever presses on it, at their centre of pressure."""
    rows = run.presses[np.isin(run.presses[:, 1], columns)]
    pairs, owners = np.unique(rows[:, 1:3], axis=0, return_inverse=True)
    tails, values = np.zeros((2, len(run.frames), len(pairs), 3))
    every_frame = np.arange(run.frames[0], run.frames[-1] + 0.5)
    for place, column in enumerate(pairs[:, 0].astype(int)):
        own, forces = rows[owners.ravel() == place], np.zeros((len(every_frame), 3))
        forces[np.round(own[:, 0] - every_frame[0]).astype(int)] = own[:, 6:]
        for axis, centers in enumerate(run.centers[:, column].T):
            arms = own[:, 3 + axis] - np.interp(own[:, 0], run.frames, centers)
            tails[:, place, axis] = centers + np.interp(run.frames, own[:, 0], arms)
            values[:, place, axis] = np.interp(run.frames, every_frame, forces[:, axis])
    names = run.bodies[pairs[:, 0].astype(int)]
    return Vectors(KINDS["contact_force"], names, tails, values, np.ones(len(pairs)))


def _least(run: Recording, name: str, columns: Any) -> float:
    """The least value that gets an arrow of full length, which keeps round-off from showing."""
    if name == "angular_momentum":
        return float(run.least_spin)
    rate, size = 1 / max(float(np.ptp(run.times)), LEAST_DURATION), run.sizes[columns].max() * run.metres
    return float(
        {
            "N": run.masses[columns].max() * size * rate**2,
            "m/s": size * rate,
            "N·m": run.inertias[columns].max() * rate**2,
            "rad/s": rate,
        }[KINDS[name].unit]
    )
