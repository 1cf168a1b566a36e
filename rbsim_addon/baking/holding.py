"""Bodies that keep the motion that they have, since they are locked or not selected. They still push the others."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

import rbsim

from ..blender import matrices, messages, modifiers
from ..blender.owners import Owner, ancestry, name_of
from ..blender.units import Array
from ..rig.crowds import Crowd
from ..rig.rig import ReadRig
from ..scene import hierarchy
from . import playback, shown_motion

# Bodies times samples.
MOST_POSES = 300_000
_LINKS = (rbsim.Spring, rbsim.Loop, rbsim.ForceLaw)
UNBREAKABLE: dict[str, Any] = dict.fromkeys(("break_force", "break_torque", "break_at"), math.inf)


def is_locked(owner: Any) -> bool:
    """With no bake there is nothing to keep yet."""
    if not (owner.rbsim.locked and owner.rbsim.enabled):
        return False
    return bool(modifiers.playback_of(owner) if hierarchy.is_emitter(owner) else owner.rbsim.backup.is_baked)


def held_in(rig: ReadRig, selection: Collection[Owner] | None) -> set[Owner]:
    """The bodies and emitters that are not simulated again.

    Keys are relative to the parent, so a selection takes in what hangs from it, and a lock what it hangs from. What is
    geared or steered together goes together.
    """
    owners = [source.owner for source in rig.bodies.values()]
    baked = {owner for owner in owners if hierarchy.moves(owner) or hierarchy.is_emitter(owner)}
    held = set(filter(is_locked, baked))
    if selection is None and not held:
        return held
    ties = [
        {mover_of(rig.bodies[name].owner) for name in part.bodies if name in rig.bodies} & baked
        for part in rig.spec.parts
        if len(part.bodies) > 1 and not isinstance(part, _LINKS)
    ]
    count, chosen = -1, baked if selection is None else {*selection, *map(mover_of, selection)}
    while count != (count := len(chosen) + len(held)):
        chosen = chosen.union(*(tie for tie in ties if tie & chosen))
        chosen |= {owner for owner in baked if not chosen.isdisjoint(ancestry(owner))}
        held = held.union(*(tie for tie in ties if tie & held), *map(ancestry, held)) & baked
    return held | (baked - chosen)


def mover_of(owner: Owner) -> Owner:
    """The nearest at or above it that a bake moves, or else itself."""
    return next(filter(hierarchy.moves, ancestry(owner)), owner)


def holding(context: bpy.types.Context, rig: ReadRig, held: set[Owner]) -> ReadRig:
    """The rig with those bodies animated as they play, and without all that would drive them."""
    tracks = _body_tracks(context, rig, [name_of(owner) for owner in held if hierarchy.moves(owner)])
    for crowd in rig.crowds:
        tracks |= _crowd_tracks(rig, crowd) if crowd.emitter in held else {}
    spec, carriers = rig.spec.emptied(), dict[str | None, str | None]({None: None})
    # Those that are still simulated stay the last.
    loose = {name for crowd in rig.crowds if crowd.emitter not in held for name in crowd.names}
    for name, body in sorted(rig.spec.bodies.items(), key=lambda item: item[0] in loose):
        carriers[name] = name if body.joint.nq or body.can_break else carriers[body.parent]
        spec.put_body(_following(body, tracks[name]) if name in tracks else body)
    for part in rig.spec.parts:
        moved = {carriers[name] for name in part.bodies} - {None}
        if isinstance(part, rbsim.Spring) or not moved or not moved <= tracks.keys():
            spec.add_part(part)
    for name, track in tracks.items():
        if spec.bodies[name].joint.nq:
            spec.add_animation(name, track)
    spec.glues = tuple(
        replace(glue, bodies=free, to=(*glue.to, *(name for name in glue.bodies if name in tracks)))
        for glue in spec.glues
        if (free := tuple(name for name in glue.bodies if name not in tracks))
    )
    kept = {getattr(part, "name", None) for part in spec.parts}
    return replace(
        rig,
        spec=spec,
        rotors={name: obj for name, obj in rig.rotors.items() if name in kept},
        thrusters={name: obj for name, obj in rig.thrusters.items() if name in kept},
        crowds=[crowd for crowd in rig.crowds if crowd.emitter not in held],
    )


def _following(body: rbsim.Body, track: rbsim.Track) -> rbsim.Body:
    joint = rbsim.Free() if np.ptp(track.rows, axis=0).any() or body.appears_at else rbsim.Fixed()
    place, turn = np.split(track.rows[0], [3])
    return replace(
        body, parent=None, position=place, orientation=turn, joint=joint, asleep=False, **UNBREAKABLE
    )


def _body_tracks(context: bpy.types.Context, rig: ReadRig, names: list[str]) -> dict[str, rbsim.Track]:
    if not names:
        return {}
    units, sources = rig.units, [rig.bodies[name] for name in sorted(names)]
    room = max(MOST_POSES // (len(sources) * units.intervals), 1)
    rate = min(
        max(shown_motion.rate_for(source.owner) for source in sources), 1 << room.bit_length() >> 1, 32
    )
    frames = units.first_frame + np.arange(units.intervals * rate + 1) / rate
    found = shown_motion.poses_at(context, sources, frames.tolist())
    return {
        source.name: rbsim.Track(units.time_at(frames), rows)
        for source, rows in zip(sources, found, strict=True)
    }


def _crowd_tracks(rig: ReadRig, crowd: Crowd) -> dict[str, rbsim.Track]:
    if (stored := stored_poses(rig, crowd)) is None:
        bodies = (rig.spec.bodies[name] for name in crowd.names)
        return {body.name: rbsim.Track([0], [[*body.position, *body.orientation]]) for body in bodies}
    poses, frames = stored
    firsts = np.minimum(frames.searchsorted(crowd.births), len(frames) - 1)
    return {
        name: rbsim.Track(
            rig.units.time_at(frames[first:]), np.c_[rows[first:, :3], matrices.unbroken(rows[first:, 3:])]
        )
        for name, first, rows in zip(crowd.names, firsts, poses.swapaxes(0, 1), strict=True)
    }


def stored_poses(rig: ReadRig, crowd: Crowd) -> tuple[Array, Array] | None:
    """A crowd's baked poses in metres, and their frames."""
    if (stored := playback.read(crowd.emitter)) is None:
        return None
    poses, first = stored
    if poses.shape[1] != len(crowd.names):
        raise messages.refusal(
            crowd.emitter,
            f"has {len(crowd.names):,} instances, and its bake {poses.shape[1]:,}. Unlock it and bake it all.",
        )
    poses[..., :3] *= rig.units.metres
    return poses, first + np.arange(len(poses), dtype=float)  # type: ignore[return-value]
