"""What a finished run has found, and putting that in the scene."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

import rbsim

from ..blender import actions, fcurves, messages
from ..blender.owners import Owner
from ..blender.units import Array
from ..properties.scene import NOT_CONSERVED
from ..scene import backup, file_format, hierarchy
from . import clearing, earlier_keys, freshness, history, outputs, playback, recording, thinning
from .channel_motion import Motion
from .resuming import Resumption
from .scene_run import SceneRun
from .write_keys import write_motion


@dataclass
class Findings:
    """All is by name in the Spec, and from the first of `frames`.

    Attributes:
        motions: each with its number of samples to a frame.
        measured: the owners of the outputs.
        levels: at each frame.
        crowds: the poses of all instances, in metres.
        figures: fields of the scene's `rbsim.result`.
    """

    frames: tuple[float, float]
    motions: dict[str, tuple[Motion, int]]
    histories: dict[str, history.History]
    measured: dict[str, Owner]
    outputs: dict[str, dict[str, Array]]
    levels: list[dict[str, Array]]
    crowds: playback.Poses
    recording: recording.Recording
    figures: dict[str, Any]


def figures_of(run: rbsim.Trajectory, has_contact: bool, is_conserved: bool) -> dict[str, Any]:
    drifts = dict(vars(run.drift))
    for quantity in ("momentum", "angular_momentum"):
        drifts[f"removed_{quantity}"] = getattr(run.removed_drift, quantity) if is_conserved else None
    if has_contact and not run.drift.energy:
        # Only time out of contact counts, and there was none.
        drifts["energy"] = None
    found = {f"{name}_drift": NOT_CONSERVED if drift is None else drift for name, drift in drifts.items()}
    scopes = {f"{quantity}_scope": run.drift.scope(quantity) for quantity in vars(run.drift)}
    return {
        **found,
        **scopes,
        "has_contact": has_contact,
        "impacts": len(run.contacts),
        "breaks": len(run.breaks),
    }


def keyed_objects(job: SceneRun, measured: dict[str, Owner]) -> list[bpy.types.Object]:
    owners = (*(source.owner for source in job.keyed.values()), *measured.values())
    return list(dict.fromkeys(map(fcurves.animated_by, owners)))


def write(job: SceneRun, found: Findings, resumption: Resumption | None) -> None:
    """Replace the bake of all that is not held. It uses up the motions, since they take as much memory as the keys."""
    scene, (first, last) = job.rig.scene, found.frames
    keyed = job.keyed
    earlier = {
        name: earlier_keys.before(keyed[name], found.motions[name][0].fixed, first)
        for name in (resumption.continued if resumption else ())
    }
    measures = {
        name: earlier_keys.outputs_before(own, first) for name, own in found.measured.items() if resumption
    }
    recorded = recording.load(scene) if resumption else None
    levels = _levels(found, scene.rbsim.result.levels if job.held or resumption else "")
    with messages.collecting(job.warnings, job.rig.units):
        clearing.unbake(scene, of_bodies_only=True, spared=job.held)
    with actions.copying() as copies:
        for obj in keyed_objects(job, found.measured):
            backup.claim_action(obj, copies)
            obj.rbsim.backup.scene_name = scene.name
    _write_crowds(job, found, resumption)
    checksums = {}
    for name in list(found.motions):
        (exact, rate), body, source = found.motions.pop(name), job.rig.spec.bodies.get(name), keyed[name]
        motion = thinning.loosened(exact, body, scene.rbsim) if body else exact
        checksums[source.owner] = write_motion(source, motion, first, rate, earlier.get(name))
    for name, own in found.histories.items():
        history.store(job.moving[name].owner, resumption.whole_history(name, own) if resumption else own)
    for name, rows in found.outputs.items():
        outputs.write(found.measured[name], rows, first, measures.get(name, {}))
    file_format.stamp(scene)
    recording.store(scene, recorded.continued(found.recording) if recorded else found.recording)
    result = scene.rbsim.result
    for name, value in found.figures.items():
        setattr(result, name, value)
    for text in job.warnings:
        result.warnings.add().text = text
    result.is_baked, result.is_partial, result.frame_end = (
        True,
        last < job.rig.units.last_frame,
        scene.frame_end,
    )
    result.levels, result.checksum = levels, freshness.checksum(scene, checksums)


def summary(job: SceneRun, found: Findings, seconds: float) -> str:
    scene, rig = job.rig.scene, job.rig
    count = sum(hierarchy.moves(source.owner) for source in job.moving.values()) + found.crowds.shape[1]
    bodies = f"{count:,} {'body' if count == 1 else 'bodies'}"
    if rotors := len(rig.rotors):
        bodies += f" and {rotors} {'rotor' if rotors == 1 else 'rotors'}"
    if scene.rbsim.quality == "DRAFT":
        bodies += " as a draft"
    first, last = (min(round(frame / rig.units.stretch), scene.frame_end) for frame in found.frames)
    return f"{bodies}, frames {first} to {last}, in {seconds:.2f} s"


def _levels(found: Findings, stored: str) -> str:
    """Those of the run by frame, over the stored ones of earlier frames and of the bodies that are held."""
    merged = json.loads(stored or "{}")
    for passed, levels in enumerate(found.levels):
        for name, own in levels.items():
            merged.setdefault(repr(float(found.frames[0] + passed)), {})[name] = own.tolist()
    return json.dumps(merged)


def _write_crowds(job: SceneRun, found: Findings, resumption: Resumption | None) -> None:
    start, earlier = 0, resumption.crowds if resumption else {}
    for crowd in job.rig.crowds:
        own = found.crowds[:, start : (start := start + len(crowd.names))]
        before, first_frame = earlier.get(crowd.emitter, (own[:0], found.frames[0]))
        poses = np.concatenate([before, own], dtype=np.float32)
        poses[..., :3] /= job.rig.units.metres
        playback.write(crowd, poses, first_frame)
