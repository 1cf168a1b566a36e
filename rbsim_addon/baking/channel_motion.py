"""From a Trajectory to the channels of an object or a bone, and how closely they must be keyed."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import bpy
import numpy as np
from numpy.typing import NDArray

import rbsim
from rbsim.rotations import Rotation, angular_velocity_from_samples, quaternion_rate

from ..blender import matrices
from ..blender.transform_channels import euler_places
from ..blender.units import Array, Units
from ..rig import axes
from ..rig.sources import FixedChannels, RotationMode
from ..scene import extents
from ..scene.unbaked_poses import Pose

# The most that a curve may stray between its keys: in radians, and as a share of the body's size.
TOLERANCE = 1e-3
# Blades turn many times in a frame, and carry nothing.
BLADE_TOLERANCE = 1e-2
# A share of a frame.
BRIEF = 0.1
EULER_ORDERS: tuple[RotationMode, ...] = ("XYZ", "YZX", "ZXY")
# In place of the frames in a second, for speeds that are already by the frame.
_BY_FRAME = np.ones((1, 1))
_QUATERNION_RATES = quaternion_rate(np.eye(4), np.eye(3)[:, None]).reshape(12, 4).T


@dataclass(frozen=True)
class ChannelCurve:
    """A property and its slopes per frame, at every sample or only the first. A column is an F-curve.

    Work on it is several times as quick if each column lies in one piece, in Fortran's order.
    """

    path: str
    values: Array
    slopes: Array
    tolerance: float
    leeway: float = 0.0  # how far it may stray if its keys are thinned

    def stray(self, per_frame: int, stride: int) -> Array:
        """By frame, how many tolerances a cubic through every `stride`th sample is from those halfway."""
        strays = self._strays(per_frame, stride)
        return np.asarray(strays[:, 0] if stride == per_frame else np.asfortranarray(strays).max(axis=1))

    def stays_rough(self, per_frame: int) -> bool:
        """Whether even the closest keys miss for long. No keys are close enough for the instant of an impact."""
        return bool(((self._strays(per_frame, 2) > 1).mean(axis=1) > BRIEF).any())

    def _strays(self, per_frame: int, stride: int) -> Array:
        span, half = stride / per_frame, stride // 2
        values, slopes = self.values[::stride], self.slopes[::stride] * span
        middle = (values[:-1] + values[1:]) / 2 + (slopes[:-1] - slopes[1:]) / 8
        # Whole turns between keys can put the middle right by chance, but not its slope as well.
        slope = 1.5 * (values[1:] - values[:-1]) - (slopes[:-1] + slopes[1:]) / 4
        misses = [middle - self.values[half::stride], (slope - self.slopes[half::stride] * span) / 4]
        worst = np.sqrt(np.maximum(*(np.einsum("ij,ij->i", miss, miss) for miss in misses))) / self.tolerance
        return np.asarray(worst.reshape(-1, per_frame // stride))

    def keyed_samples(self, per_frame: int) -> NDArray[np.intp]:
        """The samples to key: every frame, and as few within each as keep to the tolerance."""
        frames = (len(self.values) - 1) // per_frame
        is_key, is_rough = np.zeros(frames * per_frame + 1, dtype=bool), np.ones(frames, dtype=bool)
        is_key[::per_frame], keyed, stride = True, is_key[:-1].reshape(frames, per_frame), per_frame
        while stride > 2 and is_rough.any():
            is_rough &= self.stray(per_frame, stride) > 1
            stride //= 2
            keyed[is_rough, ::stride] = True
        return is_key.nonzero()[0]


@dataclass(frozen=True)
class Motion:
    """All that a bake writes to one object or bone.

    `scales` are a bone's own and those of its bendy ends. At the frames of `switches` its constraints
    come on and go off again, in turn.
    """

    fixed: FixedChannels
    tracks: tuple[ChannelCurve, ChannelCurve]
    scales: tuple[ChannelCurve, ...] = ()
    switches: tuple[float, ...] = ()

    def rate_for_spin(self) -> int:
        turn = self.tracks[1]
        return rate_for_spins(2 * turn.slopes) if turn.path == "rotation_quaternion" else 1

    def thinned(self, stride: int) -> Motion:
        """The same motion with only every `stride`th sample."""
        if stride == 1:
            return self
        location, turn = (
            replace(track, values=track.values[::stride], slopes=track.slopes[::stride])
            for track in self.tracks
        )
        return replace(self, tracks=(location, turn))


class _States(NamedTuple):
    """A body's motion relative to its parent, at each sample.

    All is in the parent's frame.
    """

    position: Array
    velocity: Array
    orientation: Array
    spin: Array


def rate_for_spins(spins: Array) -> int:
    """The samples to a frame, a power of two, at which every second one can key all these rows of radians a frame."""
    # A quaternion goes half as far. A cubic through the ends of an arc of x radians misses its middle by x^4 / 384.
    keys = math.sqrt(np.einsum("ij,ij->i", spins, spins).max()) / 2 / (384 * TOLERANCE / 2) ** 0.25
    return 2 << math.ceil(math.log2(max(keys, 1)))


def motion_of(
    run: rbsim.Trajectory, model: rbsim.Model, body: rbsim.Body, pose: Pose, parent: Pose | None, units: Units
) -> Motion:
    axis, joint, spin, fps = _hinge_axis(body.joint), body.joint, None, units.fps_at(run.time)
    if axis is not None:
        angles, rates = run.q[:, model.q_slice(body.name)], run.v[:, model.v_slice(body.name)]
        spin = ChannelCurve("rotation_euler", angles * axis, rates * axis / fps, TOLERANCE), axis
    # On a hinge through its origin, only the angle changes.
    stays = axis is not None and isinstance(joint, rbsim.Revolute) and not np.cross(axis, joint.anchor).any()
    states = _in_parent(run, body, slice(1 if stays else None))
    return _motion(states, spin, extents.size(body), pose, parent, units, fps)


def spin_of(
    run: rbsim.Trajectory, rotor: bpy.types.Object, pose: Pose, body: Pose, units: Units, angle: float
) -> Motion:
    """The motion of a rotor's object on the body that holds it, from this angle on."""
    name, sense = rotor.name_full, 1 if rotor.rbsim.rotor.spin == "ANTICLOCKWISE" else -1
    angles = angle + (run.rotor_angle(name) - run.rotor_angle(name)[0])[:, None]
    return spin_through(
        angles, sense * run.rotor_speed(name)[:, None] / units.fps_at(run.time), rotor, pose, body, units
    )


def spin_through(
    angles: Array, rates: Array, rotor: bpy.types.Object, pose: Pose, body: Pose, units: Units
) -> Motion:
    """The same, from columns of its angles and of their slopes per frame."""
    axis = axes.DIRECTIONS[rotor.rbsim.rotor.axis]
    place, still = np.linalg.inv(body.rigid)[None] @ pose.rigid, np.zeros((1, 3))
    start = Rotation(matrices.quaternion_of(place[0, :3, :3])) @ Rotation.from_rotation_vector(
        angles[0] * axis
    )
    states = _States(place[:, :3, 3] * units.metres, still, start.as_quaternion()[None], still)
    spin = ChannelCurve("rotation_euler", angles * axis, rates * axis, BLADE_TOLERANCE), axis
    return _motion(states, spin, extents.DEFAULT_REACH, pose, body, units, _BY_FRAME)


def motion_through(
    frames: Array,
    rows: Array,
    angles: Array | None,
    body: rbsim.Body,
    pose: Pose,
    parent: Pose | None,
    units: Units,
) -> Motion:
    """A motion that is known by its poses on the parent alone, and by a column of `angles` if it is on a hinge."""
    axis, spin = _hinge_axis(body.joint), None
    if axis is not None and angles is not None:
        rates = np.gradient(angles, frames, axis=0)
        spin = ChannelCurve("rotation_euler", angles * axis, rates * axis, TOLERANCE), axis
    spins = angular_velocity_from_samples(frames, Rotation(rows[:, 3:]))
    states = _States(rows[:, :3], np.gradient(rows[:, :3], frames, axis=0), rows[:, 3:], spins)
    return _motion(states, spin, extents.size(body), pose, parent, units, _BY_FRAME)


def _motion(
    states: _States,
    hinge: tuple[ChannelCurve, Array] | None,
    size: float,
    pose: Pose,
    parent: Pose | None,
    units: Units,
    fps: Array,
) -> Motion:
    """Turn states in the parent's frame into the values of an object's or a bone's channels.

    `hinge` has the angles and the axis, if it turns only about one of its own axes.
    """
    mount = pose.mount if parent is None else np.linalg.inv(parent.rigid) @ pose.mount
    mount_scale, parent_inverse = matrices.even_scale(mount[:3, :3]), None
    if mount_scale is None:
        # A turn under an uneven scale is a shear, which no keys can hold: cancel the scale instead.
        parent_inverse = pose.channels.parent_inverse @ np.linalg.inv(mount)
        mount, mount_scale = np.eye(4), 1.0
    assert pose.scale is not None
    scale = pose.scale / mount_scale
    keeps_scale = (np.abs(scale - pose.channels.scale) <= matrices.ROUND_OFF * np.abs(scale)).all()

    position, velocity, orientation, spin = states
    places = np.divide(position, units.metres, order="F")
    speeds = np.divide(velocity, units.metres * fps[: len(velocity)], order="F")
    if not matrices.is_identity(mount):
        into_channels, turn = (
            np.linalg.inv(mount[:3, :3]).T,
            Rotation.from_matrix(mount[:3, :3].T / mount_scale),
        )
        places, speeds = (places - mount[:3, 3]) @ into_channels, speeds @ into_channels
        orientation, spin = (turn @ Rotation(orientation)).as_quaternion(), turn.apply(spin)
    location = ChannelCurve("location", places, speeds, TOLERANCE * size / units.metres / abs(mount_scale))
    mode: RotationMode
    if hinge is None:
        mode, delta, rotation = "QUATERNION", np.zeros(3), _quaternions(orientation, spin, fps)
    else:
        # The unwrapped angle on the first Euler axis is exact at any speed; the delta holds the rest.
        rotation, axis = hinge
        index = int(np.abs(axis).argmax())
        at_zero = Rotation(orientation[0]) @ Rotation.from_rotation_vector(-rotation.values[0])
        mode, delta = EULER_ORDERS[index], np.zeros(3)
        delta[euler_places(mode)] = at_zero.as_euler(mode, intrinsic=False)
    return Motion(
        FixedChannels(mode, delta, None if keeps_scale else scale, parent_inverse), (location, rotation)
    )


def _in_parent(run: rbsim.Trajectory, body: rbsim.Body, samples: slice) -> _States:
    def state(name: str) -> list[Array]:
        return [
            read(name)[samples]
            for read in (run.position, run.velocity, run.orientation, run.angular_velocity)
        ]

    position, velocity, orientation, spin = state(body.name)
    if body.parent is None:
        return _States(position, velocity, orientation, spin)
    origin, carried_velocity, axes, carried_spin = state(body.parent)
    offset, into_parent = position - origin, Rotation(axes).inverse()
    return _States(
        into_parent.apply(offset),
        into_parent.apply(velocity - carried_velocity - np.cross(carried_spin, offset)),
        (into_parent @ Rotation(orientation)).as_quaternion(),
        into_parent.apply(spin - carried_spin),
    )


def _hinge_axis(joint: rbsim.Joint) -> Array | None:
    """The axis of a hinge or screw that turns about one of the object's own."""
    if isinstance(joint, rbsim.Revolute | rbsim.Helical) and np.sort(np.abs(joint.axis))[1] < 1e-7:
        return np.round(joint.axis)
    return None


def _quaternions(orientation: Array, spin: Array, fps: Array) -> ChannelCurve:
    unbroken, per_frame = matrices.unbroken(np.asfortranarray(orientation)), np.divide(spin, fps, order="F")
    # As `quaternion_rate`, without its checks, which would take most of the time.
    slopes = _QUATERNION_RATES @ (per_frame.T[:, None] * unbroken.T).reshape(12, -1)
    return ChannelCurve("rotation_quaternion", unbroken, slopes.T, TOLERANCE / 2)
