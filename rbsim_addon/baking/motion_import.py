"""Keying a file's motion as a bake of the robots that it fits. All others keep what they have."""

from __future__ import annotations

import math
from pathlib import Path

import bpy
import numpy as np

import rbsim
from rbsim.rotations import Rotation

from ..blender import actions, fcurves, messages
from ..blender.owners import owners_of
from ..blender.units import Array, Units
from ..rig.rig import ReadRig
from ..rig.sources import BodySource
from ..scene import backup, extents, file_format, hierarchy, keyability
from ..translate.build_scene import FACTORY_RANGE
from ..translate.read_objects import ObjectSource
from ..translate.read_scene import read_scene
from . import clearing, fingerprint, freshness, holding, thinning
from .bake import HIGHEST_RATE
from .channel_motion import Motion, motion_through, rate_for_spins, spin_through
from .motion_matching import Match, listed, matches_in, mismatch, warn_of_unmatched
from .motion_paths import MotionPaths
from .scene_run import MOST_POSES
from .write_keys import write_motion

# Blender's own limit.
_LAST_FRAME = 1_048_574

# Each with its samples to a frame.
Motions = dict[str, tuple[BodySource, Motion, int]]


def import_motion(context: bpy.types.Context, path: str, warnings: list[str]) -> None:
    """Key the file from the scene's first frame on. The scene is untouched if that is refused."""
    scene, file = context.scene, Path(path).name
    # What would spoil a simulation, such as a missing mass, does not matter here.
    with messages.collecting([], Units.of(scene)):
        rig = read_scene(context, decorations=False, is_frozen=True)
    if not rig.bodies:
        raise rbsim.ModelError("The scene has no robot. Import one first, with File > Import.")
    with messages.collecting(warnings, rig.units):
        try:
            matches = matches_in(context, rig, path)
        except OSError as error:
            raise rbsim.ModelError(f"Cannot read {path!r}: {error.strerror}.") from None
        frames = _frame_count(rig, matches, file)
        motions = _motions(rig, matches, frames, file)
        warn_of_unmatched(matches)
        last = _fit_range(scene, rig.units, frames)
        _write(rig, matches, motions)
    result, count = scene.rbsim.result, len(motions)
    result.warnings.clear()
    for text in warnings:
        result.warnings.add().text = text
    result.summary = (
        f"{file} on {count:,} {'body' if count == 1 else 'bodies'}, frames {scene.frame_start} to {last}"
    )
    result.is_baked, result.is_imported, result.is_one_run, result.is_partial = True, True, False, False
    result.recording, result.frame_end = "", scene.frame_end
    result.fingerprint, result.checksum = fingerprint.at_start(scene), freshness.checksum(scene)
    clearing.show(scene)


def _frame_count(rig: ReadRig, matches: list[Match], file: str) -> int:
    units, duration = rig.units, max(match.motion.duration for match in matches)
    frames = max(math.ceil(units.frame_at(duration) - units.first_frame - 1e-6), 1)
    bodies = sum(bool(rig.spec.bodies[name].joint.nq) for match in matches for name in match.members)
    most = min(MOST_POSES // (2 * max(bodies, 1)), _LAST_FRAME * min(units.stretch, 1) - units.first_frame)
    if frames > most:
        raise rbsim.ModelError(
            f"{file!r} lasts {duration:,.0f} s, or {frames:,} frames, and the limit here is {most:,.0f}. Cut out one "
            "stretch of it. If its times are not seconds, say so in its header, as in 'time [ms]'."
        )
    return frames


def _motions(rig: ReadRig, matches: list[Match], count: int, file: str) -> Motions:
    units, starts = rig.units, rig.starts

    def frames_at(rate: int) -> Array:
        return units.first_frame + np.arange(count * rate + 1) / rate

    times = units.time_at(frames_at(2))
    paths, found = MotionPaths(rig, matches, times), Motions()
    names = [name for name in rig.bodies if name in paths.jointed or name in paths.posed]
    if not (names or any(match.rotors for match in matches)):
        raise mismatch(rig, matches[0].motion, file)
    _warn_of_unmoved(rig, matches, names)
    paths.warn_of_limits(times)
    room = max(MOST_POSES // (count * max(len(names), 1)), 2)
    for name in names:
        source, body, mount = rig.bodies[name], rig.spec.bodies[name], rig.mounts[name]
        if source.owner.rbsim.use_animation and not hierarchy.moves(source.owner):
            messages.warn(source.owner, "is Animated, so it keeps its own keys.")
            continue
        rate = min(_rate_for(paths, name, units, frames_at(1)), HIGHEST_RATE, 1 << room.bit_length() >> 1)
        frames, parent = frames_at(rate), starts[mount] if mount else None
        rows = paths.poses(name, units.time_at(frames))
        angles = paths.coordinates(name, units.time_at(frames)) if name in paths.jointed else None
        motion = motion_through(frames, rows, angles, body, source.start, parent, units)
        if not source.has_deltas and abs(motion.fixed.delta_euler).max() > 1e-6:
            motion = motion_through(frames, rows, None, body, source.start, parent, units)
        found[name] = source, thinning.loosened(motion, body, rig.scene.rbsim), rate
    holders = {rotor.name: rotor.body for rotor in extents.rotors_of(rig.spec)}
    for match in matches:
        for name, theirs in match.rotors.items():
            source, angles = (
                ObjectSource(rig, rig.rotors[name]),
                match.motion.rotor_angle(theirs, times)[:, None],
            )
            rates = np.gradient(angles, frames_at(2), axis=0)
            found[name] = (
                source,
                spin_through(angles, rates, source.owner, source.start, starts[holders[name]], units),
                2,
            )
    if not found:
        raise rbsim.ModelError("All that the file moves is Animated, and keeps its own keys. Untick that.")
    _check(rig, [source for source, _, _ in found.values()])
    return found


def _rate_for(paths: MotionPaths, name: str, units: Units, frames: Array) -> int:
    """The samples to a frame that its spin needs."""
    early, late = (
        Rotation(paths.poses(name, units.time_at(frames + it))[:, 3:]) for it in (0, 1 / HIGHEST_RATE)
    )
    return rate_for_spins((late @ early.inverse()).as_rotation_vector() * HIGHEST_RATE)


def _warn_of_unmoved(rig: ReadRig, matches: list[Match], moved: list[str]) -> None:
    for match in matches:
        joints = {name: rig.spec.bodies[name].joint for name in set(match.members).difference(moved)}
        left = [rig.bodies[name].owner.rbsim.joint_name or name for name, joint in joints.items() if joint.nq]
        if left:
            messages.warn_of_scene(
                f"The file has nothing for {listed(sorted(left))}, left as in the start pose."
            )


def _check(rig: ReadRig, sources: list[BodySource]) -> None:
    in_figures = {source.owner for figure in rig.figures for source in figure}
    for source in sources:
        if holding.is_locked(source.owner):
            raise messages.refusal(source.owner, "is locked, so it keeps its bake. Unlock it.")
        if source.owner in in_figures:
            raise messages.refusal(
                source.owner, "is in a character's rig, which Import Motion cannot key. Bake it."
            )
        keyability.check_editable(fcurves.animated_by(source.owner))
        source.check_keyable()
    clearing.check(rig.scene, of_bodies_only=True)


def _fit_range(scene: bpy.types.Scene, units: Units, frames: int) -> int:
    """Lengthen a range that is as Blender made it, and return the motion's last frame."""
    last = math.ceil((units.first_frame + frames) / units.stretch)
    if last > scene.frame_end and (scene.frame_start, scene.frame_end) == FACTORY_RANGE:
        scene.frame_end = last
    elif last > scene.frame_end + 1:
        messages.warn_of_scene(
            f"The motion goes on to frame {last}. Set the scene's End there to see all of it."
        )
    return last


def _write(rig: ReadRig, matches: list[Match], motions: Motions) -> None:
    scene, owners = rig.scene, [source.owner for source, _, _ in motions.values()]
    members = (rig.bodies[name].owner for match in matches for name in match.members)
    replaced = {*owners, *(owner for owner in members if not holding.is_locked(owner))}
    clearing.unbake_some(scene, spared=set(owners_of(scene)) - replaced)
    with actions.copying() as copies:
        for obj in dict.fromkeys(map(fcurves.animated_by, owners)):
            backup.claim_action(obj, copies)
            obj.rbsim.backup.scene_name = scene.name
    for source, motion, rate in motions.values():
        write_motion(source, motion, rig.units.first_frame, rate)
    file_format.stamp(scene)
