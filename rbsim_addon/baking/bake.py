"""A bake: read the scene, run it in chunks, and only then write the keys."""

from __future__ import annotations

import gc
import math
import time
from collections.abc import Collection, Iterator
from dataclasses import replace

import bpy
import numpy as np

import rbsim

from ..blender import messages
from ..blender.owners import Owner, name_of
from ..blender.units import Array
from ..scene import extents, keyability
from ..scene.footage import Footage
from . import (
    clearing,
    earlier_keys,
    findings,
    fingerprint,
    history,
    holding,
    lead_in,
    outputs,
    rig_poses,
)
from .channel_motion import Motion, motion_of, rate_for_spins, spin_of
from .recorder import Recorder
from .resuming import Resumption
from .scene_run import MOST_POSES, SceneRun
from .touching import has_loose_colliders, touching_bodies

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

    def __init__(
        self,
        context: bpy.types.Context,
        selection: Collection[Owner] | None = None,
        from_frame: float | None = None,
        footage: Footage | None = None,
    ) -> None:
        """`from_frame` is a whole frame of its keys. Those before it are kept."""
        self._began = time.perf_counter()
        super().__init__(context, selection, footage)
        # Now, since the scene can be edited while it runs.
        self._fingerprint, units = fingerprint.at_start(context.scene), self.rig.units
        self.first_frame, self._resumption = units.first_frame, None
        if from_frame is not None:
            self.refuse_following("bake on from a frame after a change")
            self.first_frame = from_frame
            self._resumption = Resumption(context, self.rig, self.model, self.keyed, from_frame)
        self._frames, self._may_repeat = round(units.last_frame - self.first_frame), True
        self._measured = {
            name: source.owner
            for name, source in self.sources.items()
            if name in self.rig.rotors or name in self.rig.thrusters or outputs.are_wanted(source.owner)
        }
        self._keyed = findings.keyed_objects(self, self._measured)
        for obj in self._keyed:
            keyability.check_editable(obj)
        clearing.check(context.scene, of_bodies_only=True)
        with messages.collecting(self.warnings, self.rig.units):
            clearing.warn_of_other_scenes(context.scene)
        self._poses = self.rig.starts | {name: source.start for name, source in self.moving.items()}
        self._holders = {rotor.name: rotor.body for rotor in extents.rotors_of(self.rig.spec)}
        # Impacts would only have the run repeated for more samples.
        self._expects_impacts = has_loose_colliders(self.rig.spec)
        self._rate = self._impact_rate if self._expects_impacts else self._first_rate
        # The frames after which the spins are next looked at.
        self._look_after = 2 if self._expects_impacts else self._frames
        self._spent, self._recorder = 0.0, Recorder(self.rig, self.model)
        self._found: findings.Findings

    @property
    def frames_done(self) -> int:
        return max(len(self._recorder.contacts) - 1, 0) if self._simulation else 0

    def poses(self) -> Array:
        """(bodies, 7), as far as it has come. At least a frame must be done."""
        return self.viewpoint.of_poses(self._simulation.poses(), self.model.body_names)

    def stop_here(self) -> None:
        """End it at the next whole frame, ready for `write`. At least one must be done."""
        self._frames, self._may_repeat = min(self.frames_done + 1, self._frames), False
        while not self.advance(math.inf):
            pass

    def advance(self, seconds: float) -> bool:
        with messages.collecting(self.warnings, self.rig.units):
            if not (self._resumption or self._lead_in.advance(seconds)):
                return False
            if self._simulation is None:
                start = self._resumption.state if self._resumption else None
                self._simulation, self._spent = self._start(self._rate, start), 0.0
            began, frames = time.perf_counter(), self._frames
            if self._rate < self._highest_rate:
                frames = min(self._look_after, frames)
            has_arrived = self._recorder.advance(self._simulation, self._rate, seconds, frames)
            self._spent += time.perf_counter() - began
            if has_arrived and frames == self._frames:
                return self._take(self._simulation.trajectory())
            if has_arrived:
                self._look_at_spins(self._simulation.trajectory())
            elif not self._expects_impacts and 0 < self.progress < EARLY and self._spare_rate > self._rate:
                # Samples are cheap beside a slow run, so take plenty now rather than repeat it for more.
                self._rate, self._simulation = self._spare_rate, None
            return False

    def write(self, context: bpy.types.Context) -> None:
        # A large run takes as much memory as its keys, so it goes first.
        self._simulation = None
        if self._bodies_times_frames > LARGE:
            gc.collect()
        findings.write(self, self._found, self._resumption)
        result = self.rig.scene.rbsim.result
        result.fingerprint, result.is_one_run = self._fingerprint, not (self.held or self._resumption)
        result.summary = findings.summary(self, self._found, time.perf_counter() - self._began)
        clearing.show(self.rig.scene)

    def _rate_within(self, poses: float) -> int:
        """The most samples to a frame that keep the run within so many poses.

        It is a power of two, so that each body can key every second, fourth, ... sample as it needs.
        """
        if not self._may_repeat:
            return self._rate
        room = int(poses) // self._bodies_times_frames if self.moving else 1
        if self._crowded:
            # Each sample costs as much as if the instances were keyed.
            room = min(room, max(MOST_POSES // (len(self._crowded) * self._frames), FIRST_RATE))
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
        fps = self.rig.units.fps_at(run.time)
        spins = [
            (run.angular_velocity(name) / fps)[: self._look_after * self._rate]
            for name in self.moving
            if name in self.rig.bodies and history.is_loose(self.rig.spec.bodies[name])
        ]
        needed = rate_for_spins(np.concatenate([np.zeros((1, 3)), *spins]))
        self._look_after *= 2
        if needed > self._rate:
            ample = min(2 * needed, self._rate_within(MOST_SPARE_POSES))
            self._rate, self._simulation = min(max(needed, ample), self._highest_rate), None

    def _motion(self, run: rbsim.Trajectory, name: str) -> Motion:
        source, pose, units = self.moving[name], self._poses[name], self.rig.units
        has_earlier_keys = self._resumption and name in self._resumption.continued
        if name in self.rig.rotors:
            angle = earlier_keys.rotor_angle(source.owner, self.first_frame) if has_earlier_keys else 0.0
            return spin_of(run, source.owner, pose, self._poses[self._holders[name]], units, angle)
        body, mount = self.rig.spec.bodies[name], self.rig.mounts[name]
        body = body if body.parent == mount else replace(body, parent=mount)
        if name in self.viewpoint.carried or body.can_break:
            body = replace(body, joint=rbsim.Free(), **holding.UNBREAKABLE)
        parent = self._poses[body.parent] if body.parent else None
        motion = motion_of(run, self.model, body, pose, parent, units)
        lacks_deltas = not source.has_deltas and abs(motion.fixed.delta_euler).max() > 1e-6
        if lacks_deltas or (has_earlier_keys and not earlier_keys.fit_in(source, motion.fixed)):
            # Nothing can hold the rest of the hinge's turn, or the earlier keys too, so it gets quaternion keys.
            return motion_of(run, self.model, replace(body, joint=rbsim.Free()), pose, parent, units)
        return motion

    def _posed_motions(self, run: rbsim.Trajectory) -> Iterator[tuple[str, tuple[Motion, int]]]:
        rate = min(self._rate, rig_poses.HIGHEST_RATE)
        kept = slice(None, None, self._rate // rate)
        frames = self.first_frame + np.arange(len(run.time[kept])) / rate

        def poses_of(name: str) -> Array:
            return np.hstack([run.position(name)[kept], run.orientation(name)[kept]])

        for figure in self.rig.figures:
            for source, motion in rig_poses.RigPoses(self.rig, figure, self.held, frames, poses_of).motions(
                rate
            ):
                if source.name in self.moving or source.name in self.riders:
                    yield source.name, (motion, rate)

    def _take(self, run: rbsim.Trajectory) -> bool:
        """Keep a finished run, or start another if its samples are too far apart for some body."""
        wanted: dict[str, int] = {}
        motions: dict[str, tuple[Motion, int]] = {}
        if self._resumption:
            self._resumption.check(run)
        shifts, unshifted, run = self.viewpoint.shifts(run), run, self.viewpoint.of(run)
        touching = touching_bodies(self.rig.spec, run)
        posed = dict(self._posed_motions(run))
        for name in (name for name in self.moving if name not in posed):
            motion = self._motion(run, name)
            if name in touching and self._impact_rate < HIGHEST_RATE:
                # No rate is enough for the corner of an impact, so only a fast spin may ask for more.
                wanted[name] = max(self._impact_rate, motion.rate_for_spin())
                rate = min(wanted[name], self._rate)
                motions[name] = motion.thinned(self._rate // rate), rate
                continue
            motions[name] = motion, self._rate
            stray = max(float(track.stray(self._rate, 2).max(initial=0)) for track in motion.tracks)
            # A cubic's error falls with the fourth power of the spacing.
            wanted[name] = self._rate << math.ceil(math.log2(max(stray, 1)) / 4)
        if max(wanted.values(), default=0) > self._rate and self._rate < self._highest_rate:
            self._rate = min(max(*wanted.values(), self._spare_rate), self._highest_rate)
            self._simulation = None
            return False
        for name in (name for name, rate in wanted.items() if rate > self._rate):
            motion = motions[name][0]
            if name in touching:
                is_rough = motion.rate_for_spin() > self._rate
            else:
                is_rough = any(track.stays_rough(self._rate) for track in motion.tracks)
            if is_rough:
                messages.warn(
                    self.moving[name].owner,
                    f"moves too fast or too roughly for {self._rate // 2} keys a frame: it is right at each key, "
                    "but not quite between them. Raise the frame rate.",
                )
        motions |= posed
        if self._lead_in.closing and not self._resumption and self._frames == self.rig.units.intervals:
            for name, source in self.keyed.items():
                if name_of(holding.mover_of(source.owner)) in self._lead_in.closing:
                    motions[name] = lead_in.closed(*motions[name]), motions[name][1]
        bodies = [name for name in self.moving if name in self.rig.bodies and not self.viewpoint.carried]
        crowds = self._simulation.kept_poses() if self._crowded else np.zeros((0, 0, 7), np.float32)
        crowds[..., :3] += shifts[:: self._rate, None][: len(crowds)]
        self._found = findings.Findings(
            frames=(self.first_frame, self.first_frame + self._frames),
            motions=motions,
            histories=history.of_run(run, self.model, dict.fromkeys(bodies), self._rate, self.rig.units),
            measured=self._measured,
            outputs={name: outputs.read(run, name, obj, self._rate) for name, obj in self._measured.items()},
            levels=self._recorder.levels,
            crowds=crowds,
            recording=self._recorder.record(unshifted, self._rate, shifts),
            figures=findings.figures_of(run, bool(touching), self.rig.scene.rbsim.conserve),
        )
        return True
