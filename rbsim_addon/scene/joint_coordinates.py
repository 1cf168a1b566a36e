"""Between a joint's coordinates and its body's pose on the parent, as rows of x, y, z and a quaternion."""

from __future__ import annotations

import math

import numpy as np

import rbsim
from rbsim.rotations import Rotation

from ..blender.units import Array


def poses(body: rbsim.Body, rows: Array) -> Array:
    joint = body.joint
    if isinstance(joint, rbsim.Free):
        return rows
    axis, anchor = _geometry(joint)
    slide, turn = np.zeros((len(rows), 3)), Rotation(np.tile([1.0, 0, 0, 0], (len(rows), 1)))
    if isinstance(joint, rbsim.Spherical):
        turn = Rotation(rows)
    elif isinstance(joint, rbsim.Planar):
        slide, turn = rows[:, :2] @ _plane(axis), Rotation.from_rotation_vector(rows[:, 2:] * axis)
    elif isinstance(joint, rbsim.Prismatic):
        slide = (rows - joint.start) * axis
    elif isinstance(joint, rbsim.Revolute | rbsim.Helical):
        turned = (rows - joint.start) * axis
        slide, turn = turned * getattr(joint, "pitch", 0.0), Rotation.from_rotation_vector(turned)
    start = Rotation(body.orientation)
    places = start.apply(slide + anchor - turn.apply(anchor)) + np.array(body.position)
    return np.hstack([places, (start @ turn).as_quaternion()])


def coordinates(body: rbsim.Body, rows: Array, start_row: int) -> Array:
    """The joint's coordinates for each row of poses.

    Rows must be under half a turn apart. That at `start_row` is the start pose, or near it.
    """
    joint = body.joint
    if isinstance(joint, rbsim.Free):
        return rows
    axis, back = _geometry(joint)[0], Rotation(body.orientation).inverse()
    slide, turns = (
        back.apply(rows[:, :3] - np.array(body.position)),
        (back @ Rotation(rows[:, 3:])).as_quaternion(),
    )
    if isinstance(joint, rbsim.Spherical):
        return turns
    angles = np.unwrap(2 * np.arctan2(turns[:, 1:] @ axis, turns[:, 0]))[:, None]
    angles -= math.tau * np.round(angles[start_row] / math.tau)
    if isinstance(joint, rbsim.Planar):
        return np.hstack([slide @ _plane(axis).T, angles])
    return np.asarray(
        vars(joint)["start"] + (slide @ axis[:, None] if isinstance(joint, rbsim.Prismatic) else angles)
    )


def _geometry(joint: rbsim.Joint) -> tuple[Array, Array]:
    return np.array(getattr(joint, "axis", (0.0, 0.0, 1.0))), np.array(
        getattr(joint, "anchor", (0.0, 0.0, 0.0))
    )


def _plane(normal: Array) -> Array:
    """A planar joint's x and y: those of the body, after the shortest turn that takes z onto the normal."""
    x, y, z = normal
    shortest = (1 + z, -y, x, 0.0) if x or y or z > 0 else (0.0, 1.0, 0.0, 0.0)
    return Rotation(shortest).as_matrix().T[:2]
