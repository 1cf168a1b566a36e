"""The keys that a bake keeps from before the frame on which it starts."""

from __future__ import annotations

from typing import NamedTuple

import bpy
import numpy as np

from rbsim.rotations import Rotation

from ..blender import matrices
from ..blender.bulk_values import rows_of
from ..blender.owners import Owner
from ..blender.transform_channels import Channel, Channels
from ..blender.units import Array
from ..rig import axes
from ..rig.sources import BodySource, FixedChannels
from ..scene import bake_record
from . import shown_motion

_MOVING = ("location", "rotation_euler", "rotation_quaternion")


class EarlierKeys(NamedTuple):
    """`curves` has the frames, values and slopes of each channel as three rows. `first_frame` is that of the bake."""

    first_frame: float
    curves: dict[Channel, Array]


def fit_in(source: BodySource, fixed: FixedChannels) -> bool:
    """Whether a body's baked keys mean the same beside these fixed channels."""
    shown = Channels.shown(source.owner)
    delta = shown.vector("delta_rotation_quaternion") - (1, 0, 0, 0)
    if fixed.rotation_mode != "QUATERNION":
        delta = shown.vector("delta_rotation_euler") - fixed.delta_euler
    gaps = np.r_[
        delta, shown.vector("delta_location"), np.ravel(shown.parent_inverse - _inverse(source, fixed))
    ]
    return shown.rotation_mode == fixed.rotation_mode and bool(np.abs(gaps).max() < 1e-6)


def before(source: BodySource, fixed: FixedChannels, frame: float) -> EarlierKeys:
    """Those of a baked body. If they do not fit, `fixed` must be for quaternions."""
    curves = bake_record.curves_of(source.owner)
    paths = (*_MOVING, "scale", *bake_record.WIDTHS) if source.owner.rbsim.backup.is_posed else _MOVING
    named = (
        (bake_record.split_path(curve)[2], curve) for curve in (*curves.baked.values(), *curves.switches)
    )
    found = {(path, curve.array_index): _keys(curve, frame) for path, curve in named if path in paths}
    first = source.owner.rbsim.backup.frame
    return EarlierKeys(first, found if fit_in(source, fixed) else _converted(source, fixed, first, frame))


def outputs_before(owner: Owner, frame: float) -> dict[Channel, Array]:
    curves = bake_record.curves_of(owner).outputs
    return {(bake_record.split_path(curve)[2], curve.array_index): _keys(curve, frame) for curve in curves}


def rotor_angle(rotor: bpy.types.Object, frame: float) -> float:
    """The angle that a baked rotor has turned through by a frame."""
    angles = Channels.shown(rotor).keyed(bake_record.curves_of(rotor).baked, frame).vector("rotation_euler")
    return float(angles @ axes.DIRECTIONS[rotor.rbsim.rotor.axis])


def _inverse(source: BodySource, fixed: FixedChannels) -> Array:
    return source.start.channels.parent_inverse if fixed.parent_inverse is None else fixed.parent_inverse


def _keys(curve: bpy.types.FCurve, frame: float) -> Array:
    places, handles = (
        rows_of(curve.keyframe_points, name, 2).astype(float) for name in ("co", "handle_right")
    )
    run, rise = (handles - places).T
    return np.asarray(np.vstack([places.T, rise / np.maximum(run, 1e-9)])[:, places[:, 0] < frame - 1e-3])


def _converted(source: BodySource, fixed: FixedChannels, first: float, last: float) -> dict[Channel, Array]:
    shown, curves = Channels.shown(source.owner), bake_record.curves_of(source.owner).baked
    rate = min(2 * shown_motion.rate_for(source.owner), 64)
    frames = first + np.arange(round((last - first) * rate) + 1) / rate
    placed = [shown.keyed(curves, frame).placement for frame in frames.tolist()]
    change = np.linalg.solve(_inverse(source, fixed), shown.parent_inverse)
    places = np.array([own.location for own in placed]) @ change[:3, :3].T + change[:3, 3]
    nearest = matrices.nearest_rotation(change[:3, :3] @ [own.rotation for own in placed])
    turns = matrices.unbroken(Rotation.from_matrix(nearest).as_quaternion())
    return {
        (path, index): np.array([frames, values, np.gradient(values, frames, edge_order=2)])[:, :-1]
        for path, rows in (("location", places), ("rotation_quaternion", turns))
        for index, values in enumerate(rows.T)
    }
