"""Poinsot's picture of a tumbling body.

With I its inertia, w its angular velocity and L = I w, the ellipsoid x . I x = k^2 turns with the body. The line of w
meets it at k w / sqrt(w . L), where its normal is L. Without a torque L and w . L stay, so the tangent plane there does
too, and the ellipsoid rolls on it. That point draws the polhode on the ellipsoid, and the herpolhode on the plane.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from rbsim.rotations import Rotation

from ..baking.recording import Recording
from ..blender.units import Array

# Of the body's size: the longest half axis.
REACH = 1.5
# A needle or a point has no ellipsoid to draw.
_LEAST_RATIO = 1e-6


class Poinsot(NamedTuple):
    """In Blender lengths, with samples along the first axis.

    Attributes:
        radii: along the principal axes, from the least moment to the greatest.
        frames: the rotations of those axes.
        touches: from the centre of mass to the point of contact.
        normals: of the plane.
    """

    name: str
    radii: Array
    centers: Array
    frames: Rotation
    touches: Array
    normals: Array

    @property
    def polhode(self) -> Array:
        """In the principal axes."""
        return np.asarray(self.frames.inverse().apply(self.touches))

    @property
    def feet(self) -> Array:
        """From the centre of mass straight to the plane."""
        return np.asarray(self.normals * (self.normals * self.touches).sum(axis=1, keepdims=True))

    @property
    def plane_radius(self) -> float:
        return max(1.15 * float(np.linalg.norm(self.touches - self.feet, axis=1).max()), 0.7 * self.radii[0])


def principal_frames(run: Recording, column: int) -> tuple[Array, Rotation]:
    """A body's moments from the least to the greatest, and the rotation of their axes at each sample."""
    run.check_whole("principal axes")
    moments, axes = np.linalg.eigh(run.inertias[column].astype(float))
    # Each points the way that it mostly does in the body.
    axes *= np.sign(axes[abs(axes).argmax(axis=0), range(3)])
    axes[:, 2] *= np.sign(np.linalg.det(axes))
    return moments, Rotation(run.orientations[:, column]) @ Rotation.from_matrix(axes)


def of(run: Recording, columns: Any, size: float) -> list[Poinsot]:
    """For those of the bodies that turn. While one rests, its picture stays as it last was."""
    found = []
    for column in columns:
        moments, frames = principal_frames(run, column)
        rates, spins = run.angular_velocities[:, column].astype(float), run.spins[:, column].astype(float)
        speeds = np.linalg.norm(rates, axis=1)
        turning = np.flatnonzero(speeds > max(1e-6 * speeds.max(), 1e-9))
        if len(turning) and moments[0] > _LEAST_RATIO * moments[2]:
            last = turning[np.maximum(turning.searchsorted(np.arange(len(rates)), "right") - 1, 0)]
            rates, spins, scale = (
                rates[last],
                spins[last],
                REACH * size * run.sizes[column] * moments[0] ** 0.5,
            )
            touches = scale * rates / np.sqrt((rates * spins).sum(axis=1, keepdims=True))
            normals = spins / np.linalg.norm(spins, axis=1, keepdims=True)
            centers = run.centers[:, column]
            found.append(Poinsot(run.bodies[column], scale / moments**0.5, centers, frames, touches, normals))
    return found
