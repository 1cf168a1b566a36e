"""A bake: read the scene, run it in chunks, and only then write the keys."""

from __future__ import annotations

import gc
import math
import time
from dataclasses import replace

import bpy
import numpy as np

import rbsim

from ..blender import actions, fcurves, messages
from ..blender.units import Array
from ..properties.scene import NOT_CONSERVED
from ..scene import backup, extents, file_format, hierarchy, keyability
from ..scene.staging import back_to_this_frame
from . import clearing, fingerprint, freshness, outputs, recording, thinning
from .channel_motion import Motion, motion_of, rate_for_spins, spin_of
from .scene_run import MOST_POSES, SceneRun
from .touching import has_loose_colliders, touching_bodies
from .write_keys import write_motion

# Samples to a frame. At most every second one becomes a key, and the others check the curve between.
FIRST_RATE = 4
# Blender merges keys that are under a hundredth of a frame apart.
HIGHEST_RATE = 128
# Samples times bodies that are spent on the corners of impacts.
MOST_IMPACT_POSES = 150_000
# How many poses may be taken just in case: in all, and for each second that the run itself takes.
MOST_SPARE_POSES = 1_000_000
SPARE_POSES_PER_SECOND = 100_000
# The share of a run that is cheap to throw away.
EARLY = 0.15
# In bodies times frames.
LARGE = 100_000


class Bake(SceneRun):
    """A run of the scene that ends in keyframes.

    Call `advance` until it returns True, then `write`. Until then the scene is untouched.

    Its progress starts again when fast motion turns out to need more samples.
    """

    def __init__(self, context: bpy.types.Context) -> None:
        self._began = time.perf_counter()
        super().__init__(context)
        # Now, since the scene can be edited while it runs; and at the start, since targets pose unbaked bodies.
        with back_to_this_frame(context.scene):
            context.scene.frame_set(context.scene.frame_start)
            self._fingerprint = fingerprint.of(context.scene)
        self._measured = {
            name: source.owner
            for name, source in self.sources.items()
            if name in self.rig.rotors or name in self.rig.thrusters or outputs.are_wanted(source.owner)
        }
        self._keyed = {fcurves.animated_by(each.owner): None for each in self._moving.values()}
        self._keyed |= {fcurves.animated_by(owner): None for owner in self._measured.values()}
        for obj in self._keyed:
            keyability.check_editable(obj)
        clearing.check(context.scene, of_bodies_only=True)
        with messages.collecting(self.warnings, self.rig.units):
            clearing.warn_of_other_scenes(context.scene)
        self._poses = self.rig.starts | {name: source.start for name, source in self._moving.items()}
        self._holders = {rotor.name: rotor.body for rotor in extents.rotors_of(self.rig.spec)}
        # Impacts would only have the run repeated for more samples.
        self._expects_impacts = has_loose_colliders(self.rig.spec)
        self._rate = self._impact_rate if self._expects_impacts else self._first_rate
        # The frames after which the spins are next looked at.
        self._look_after = 2 if self._expects_impacts else self.rig.units.intervals
        self._spent, self._recorder = 0.0, recording.Recorder(self.rig, self.model)
        # Each with its number of samples to a frame.
        self._motions: dict[str, tuple[Motion, int]] = {}
        self._outputs: dict[str, dict[str, Array]] = {}
        self._drifts: dict[str, float | None] = {}
        self._scopes: dict[str, str] = {}
        self._impacts, self._has_contact = 0, False

    def advance(self, seconds: float) -> bool:
        with messages.collecting(self.warnings, self.rig.units):
            if self._simulation is None:
                self._simulation, self._spent = self._start(self._rate), 0.0
            began, frames = time.perf_counter(), self.rig.units.intervals
            if self._rate < self._highest_rate:
                frames = min(self._look_after, frames)
            has_arrived = self._recorder.advance(self._simulation, self._rate, seconds, frames)
            self._spent += time.perf_counter() - began
            if has_arrived and frames == self.rig.units.intervals:
                return self._take(self._simulation.trajectory())
            if has_arrived:
                self._look_at_spins(self._simulation.trajectory())
            elif not self._expects_impacts and 0 < self.progress < EARLY and self._spare_rate > self._rate:
                # Samples are cheap beside a slow run, so take plenty now rather than repeat it for more.
                self._rate, self._simulation = self._spare_rate, None
            return False

    def write(self, context: bpy.types.Context) -> None:
        scene, units = self.rig.scene, self.rig.units
        with messages.collecting(self.warnings, units):
            clearing.unbake(scene, of_bodies_only=True)
        with actions.copying() as copies:
            for obj in self._keyed:
                backup.claim_action(obj, copies)
                obj.rbsim.backup.scene_name = scene.name
        count = sum(hierarchy.moves(source.owner) for source in self._moving.values())
        # A large run takes as much memory as its keys, so each part goes as soon as it can.
        self._simulation = None
        if self._bodies_times_frames > LARGE:
            gc.collect()
        checksums = {}
        for name in list(self._motions):
            exact, rate = self._motions.pop(name)
            body = self.rig.spec.bodies.get(name)
            motion = thinning.loosened(exact, body, scene.rbsim) if body else exact
            source = self._moving[name]
            checksums[source.owner] = write_motion(source, motion, units.first_frame, rate)
        for name, found in self._outputs.items():
            outputs.write(self._measured[name], found, units.first_frame)
        file_format.stamp(scene)
        result = scene.rbsim.result
        recording.store(scene, self._recording)
        result.is_baked, result.has_contact, result.impacts = True, self._has_contact, self._impacts
        bodies = f"{count} {'body' if count == 1 else 'bodies'}"
        if rotors := len(self.rig.rotors):
            bodies += f" and {rotors} {'rotor' if rotors == 1 else 'rotors'}"
        seconds = time.perf_counter() - self._began
        if scene.rbsim.quality == "DRAFT":
            bodies += " as a draft"
        result.summary = f"{bodies}, frames {scene.frame_start} to {scene.frame_end}, in {seconds:.2f} s"
        for quantity, drift in self._drifts.items():
            setattr(result, f"{quantity}_drift", NOT_CONSERVED if drift is None else drift)
        for quantity, scope in self._scopes.items():
            setattr(result, f"{quantity}_scope", scope)
        for text in self.warnings:
            result.warnings.add().text = text
        result.fingerprint, result.checksum = self._fingerprint, freshness.checksum(scene, checksums)
        clearing.show(scene)

    def _rate_within(self, poses: float) -> int:
        """The most samples to a frame that keep the run within so many poses.

        It is a power of two, so that each body can key every second, fourth, ... sample as it needs.
        """
        room = int(poses) // self._bodies_times_frames
        return min(HIGHEST_RATE, 1 << room.bit_length() >> 1)

    @property
    def _highest_rate(self) -> int:
        return self._rate_within(MOST_POSES)

    @property
    def _first_rate(self) -> int:
        return min(FIRST_RATE, self._highest_rate)

    @property
    def _impact_rate(self) -> int:
        return max(self._rate_within(MOST_IMPACT_POSES), self._first_rate)

    @property
    def _spare_rate(self) -> int:
        """The samples to a frame that are cheap beside the time that the run takes.

        The keys are the same at any rate that is high enough, so this may depend on the clock.
        """
        return self._rate_within(min(SPARE_POSES_PER_SECOND * self._spent / self.progress, MOST_SPARE_POSES))

    def _look_at_spins(self, run: rbsim.Trajectory) -> None:
        """Start again now if a loose body already spins too fast for the samples, and leave room for faster ones."""
        spins = [
            run.angular_velocity(name)[: self._look_after * self._rate]
            for name, body in self.rig.spec.bodies.items()
            if isinstance(body.joint, rbsim.Free) and body.parent is None
        ]
        needed = rate_for_spins(np.concatenate([np.zeros((1, 3)), *spins]) / self.rig.units.fps)
        self._look_after *= 2
        if needed > self._rate:
            ample = min(2 * needed, self._rate_within(MOST_SPARE_POSES))
            self._rate, self._simulation = min(max(needed, ample), self._highest_rate), None

    def _motion(self, run: rbsim.Trajectory, name: str) -> Motion:
        pose, units = self._poses[name], self.rig.units
        if name in self.rig.rotors:
            return spin_of(run, self.rig.rotors[name], pose, self._poses[self._holders[name]], units)
        body, mount = self.rig.spec.bodies[name], self.rig.mounts[name]
        body = body if body.parent == mount else replace(body, parent=mount)
        if name in self.viewpoint.carried:
            body = replace(body, joint=rbsim.Free())
        parent = self._poses[body.parent] if body.parent else None
        motion = motion_of(run, self.model, body, pose, parent, units)
        if not self._moving[name].has_deltas and abs(motion.fixed.delta_euler).max() > 1e-6:
            # Nothing can hold the rest of the hinge's turn, so it gets quaternion keys.
            return motion_of(run, self.model, replace(body, joint=rbsim.Free()), pose, parent, units)
        return motion

    def _take(self, run: rbsim.Trajectory) -> bool:
        """Keep a finished run, or start another if its samples are too far apart for some body."""
        wanted: dict[str, int] = {}
        shifts, run = self.viewpoint.shifts(run), self.viewpoint.of(run)
        touching = touching_bodies(self.rig.spec, run)
        for name in self._moving:
            motion = self._motion(run, name)
            if name in touching and self._impact_rate < HIGHEST_RATE:
                # No rate is enough for the corner of an impact, so only a fast spin may ask for more.
                wanted[name] = max(self._impact_rate, motion.rate_for_spin())
                rate = min(wanted[name], self._rate)
                self._motions[name] = motion.thinned(self._rate // rate), rate
                continue
            self._motions[name] = motion, self._rate
            stray = max(float(track.stray(self._rate, 2).max(initial=0)) for track in motion.tracks)
            # A cubic's error falls with the fourth power of the spacing.
            wanted[name] = self._rate << math.ceil(math.log2(max(stray, 1)) / 4)
        if max(wanted.values()) > self._rate and self._rate < self._highest_rate:
            self._rate = min(max(*wanted.values(), self._spare_rate), self._highest_rate)
            self._simulation, self._motions = None, {}
            return False
        for name in (name for name, rate in wanted.items() if rate > self._rate):
            motion = self._motions[name][0]
            if name in touching:
                is_rough = motion.rate_for_spin() > self._rate
            else:
                is_rough = any(track.stays_rough(self._rate) for track in motion.tracks)
            if is_rough:
                messages.warn(
                    self._moving[name].owner,
                    f"moves too fast or too roughly for {self._rate // 2} keys a frame: it is right at each key, "
                    "but not quite between them. Raise the frame rate.",
                )
        self._impacts, self._recording = len(run.contacts), self._recorder.record(run, self._rate, shifts)
        self._has_contact = bool(touching)
        self._outputs = {
            name: outputs.read(run, name, obj, self._rate) for name, obj in self._measured.items()
        }
        self._drifts = vars(run.drift) | {
            f"removed_{quantity}": getattr(run.removed_drift, quantity)
            if self.rig.scene.rbsim.conserve
            else None
            for quantity in ("momentum", "angular_momentum")
        }
        self._scopes = {quantity: run.drift.scope(quantity) for quantity in vars(run.drift)}
        if self._has_contact and not run.drift.energy:
            # Only time out of contact counts, and there was none.
            self._drifts["energy"] = None
        return True
