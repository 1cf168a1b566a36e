"""A bake: read the scene, run it in chunks, and only then write the keys."""

from __future__ import annotations

import math
import time

import bpy

import rbsim
import rbsim.compiler

from . import backup, compiling, extents, file_format, hierarchy, notes, obstacles, outputs
from .keys import write_motion
from .properties.fields import reset
from .properties.scene import FIXED_STEP, NOT_CONSERVED
from .read_scene import read_scene
from .tracks import Motion, motion_of, spin_of
from .units import Array, Units, typed

# Samples to a frame. At most every second one becomes a key, and the others check the curve between.
FIRST_RATE = 4
# Blender merges keys that are under a hundredth of a frame apart.
HIGHEST_RATE = 128
# Samples times bodies; each takes about 400 bytes until the keys are written.
MOST_POSES = 5_000_000
# How many poses may be taken just in case: in all, and for each second that the run itself takes.
MOST_SPARE_POSES = 1_000_000
SPARE_POSES_PER_SECOND = 100_000
# The share of a run that is cheap to throw away.
EARLY = 0.15


class Bake:
    """Call `advance` until it returns True, then `write`. Until then the scene is untouched.

    Attributes:
        warnings: what the user should be told, so far.
    """

    def __init__(self, context: bpy.types.Context) -> None:
        self._began = time.perf_counter()
        self.warnings: list[str] = []
        with notes.collecting(self.warnings, Units.of(context.scene)):
            self.rig = read_scene(context, decorations=False)
            self._moving = {name: obj for name, obj in self.rig.objects.items() if hierarchy.moves(obj)}
            self._measured = {name: obj for name, obj in self.rig.objects.items() if outputs.are_wanted(obj)}
            self._moving |= self.rig.rotors
            self._measured |= self.rig.rotors
            self._check()
            self._poses = {
                name: self.rig.poses[obj] for name, obj in (self.rig.objects | self._moving).items()
            }
            self._poses |= self.rig.carriers.poses
            self.model = self.rig.spec.compile()
        self._holders = {rotor.name: rotor.body for rotor in extents.rotors_of(self.rig.spec)}
        self._rate = min(FIRST_RATE, self._highest_rate)
        self._simulation: rbsim.Simulation | None = None
        self._spent = 0.0
        self._motions: dict[str, Motion] = {}
        self._outputs: dict[str, dict[str, Array]] = {}
        self._drifts: dict[str, float | None] = {}

    @property
    def progress(self) -> float:
        """From 0 to 1. It starts again when fast motion turns out to need more samples."""
        return 0.0 if self._simulation is None else self._simulation.progress

    def advance(self, seconds: float) -> bool:
        with notes.collecting(self.warnings, self.rig.units):
            if self._simulation is None:
                self._simulation, self._spent = self._start(self._rate), 0.0
            began = time.perf_counter()
            is_done = self._simulation.advance(seconds)
            self._spent += time.perf_counter() - began
            if is_done:
                return self._take(self._simulation.trajectory())
            # Samples are cheap beside a slow run, so take plenty now rather than repeat it for more.
            if 0 < self.progress < EARLY and self._spare_rate > self._rate:
                self._rate, self._simulation = self._spare_rate, None
            return False

    def finish(self) -> None:
        """Block until the run is done, compiling here if need be."""
        if not rbsim.compiler.is_ready(self.model):
            compiling.wait()
        while not self.advance(0.1):
            pass

    def frame_by_frame(self) -> rbsim.Trajectory:
        """The same run with one sample to a frame, for export."""
        with notes.collecting(self.warnings, self.rig.units):
            simulation = self._start(1)
            while not simulation.advance(1.0):
                pass
            return simulation.trajectory()

    def write(self, context: bpy.types.Context) -> None:
        scene, units = self.rig.scene, self.rig.units
        _unbake(scene)
        for name, motion in self._motions.items():
            write_motion(
                self._moving[name], self._poses[name].channels, motion, units.first_frame, self._rate
            )
            # The start pose is back as it was read, so its joint value must be too: a target may have posed it since.
            if (body := self.rig.spec.bodies.get(name)) and body.joint.nq == 1:
                self._moving[name].rbsim.start = vars(body.joint)["start"]
        for name, found in self._outputs.items():
            outputs.write(self._measured[name], found, units.first_frame)
        file_format.stamp(scene)
        result, count = scene.rbsim.result, len(self._moving) - len(self.rig.rotors)
        result.is_baked = True
        bodies = f"{count} {'body' if count == 1 else 'bodies'}"
        if rotors := len(self.rig.rotors):
            bodies += f" and {rotors} {'rotor' if rotors == 1 else 'rotors'}"
        seconds = time.perf_counter() - self._began
        result.summary = f"{bodies}, frames {units.first_frame} to {units.last_frame}, in {seconds:.2f} s"
        for quantity, drift in self._drifts.items():
            setattr(result, f"{quantity}_drift", NOT_CONSERVED if drift is None else drift)
        for text in self.warnings:
            result.warnings.add().text = text
        _show(context)

    def _rate_within(self, poses: float) -> int:
        """A power of two, so that each body can key every second, fourth, ... sample as it needs."""
        room = int(poses) // (self.rig.units.intervals * (len(self.rig.spec.bodies) + len(self.rig.rotors)))
        return min(HIGHEST_RATE, 1 << room.bit_length() >> 1)

    @property
    def _highest_rate(self) -> int:
        return self._rate_within(MOST_POSES)

    @property
    def _spare_rate(self) -> int:
        """The keys are the same at any rate that is high enough, so this may depend on the clock."""
        return self._rate_within(min(SPARE_POSES_PER_SECOND * self._spent / self.progress, MOST_SPARE_POSES))

    def _start(self, per_frame: int) -> rbsim.Simulation:
        settings, units = self.rig.scene.rbsim, self.rig.units
        has_step = settings.integrator in FIXED_STEP
        return rbsim.Simulation(
            self.model,
            units.duration,
            fps=units.fps * per_frame,
            integrator=settings.integrator.lower(),
            step=typed(settings.step) if has_step else None,
            tolerance=10.0**-settings.tolerance_digits if not has_step and settings.use_tolerance else None,
            conserve=settings.conserve,
        )

    def _check(self) -> None:
        if not self._moving:
            raise rbsim.ModelError(
                "Nothing in the scene can move. Add a preset, or make a body that is neither Fixed nor Animated."
            )
        if self.rig.units.intervals < 1:
            raise rbsim.ModelError("The frame range is one frame long. Set its end after its start.")
        if self._highest_rate < 2:
            raise rbsim.ModelError(
                f"{len(self.rig.objects):,} bodies over {self.rig.units.intervals + 1:,} frames is past the "
                f"limit of {MOST_POSES // 2:,} for bodies times frames. Shorten the frame range."
            )
        for obj in (*_baked(self.rig.scene), *self._measured.values()):
            obstacles.check_editable(obj)
        for obj in self._moving.values():
            obstacles.check_keyable(obj)

    def _motion(self, run: rbsim.Trajectory, name: str) -> Motion:
        pose, units = self._poses[name], self.rig.units
        if name in self.rig.rotors:
            return spin_of(run, self.rig.rotors[name], pose, self._poses[self._holders[name]], units)
        body = self.rig.spec.bodies[name]
        return motion_of(
            run, self.model, body, pose, self._poses[body.parent] if body.parent else None, units
        )

    def _take(self, run: rbsim.Trajectory) -> bool:
        """Keep a finished run, or start another if its samples are too far apart for some body."""
        coarse: dict[str, float] = {}
        for name in self._moving:
            motion = self._motions[name] = self._motion(run, name)
            stray = max(float(track.stray(self._rate, 2).max(initial=0)) for track in motion.tracks)
            if stray > 1:
                coarse[name] = stray
        if coarse and self._rate < self._highest_rate:
            # A cubic's error falls with the fourth power of the spacing.
            doublings = math.ceil(math.log2(max(coarse.values())) / 4)
            self._rate = min(max(self._rate << doublings, self._spare_rate), self._highest_rate)
            self._simulation, self._motions = None, {}
            return False
        for name in coarse:
            if not any(track.stays_rough(self._rate) for track in self._motions[name].tracks):
                continue
            notes.warn(
                self._moving[name],
                f"moves too fast or too roughly for {self._rate // 2} keys a frame: it is right at each key, "
                "but not quite between them. Raise the frame rate.",
            )
        self._outputs = {
            name: outputs.read(run, name, obj, self._rate) for name, obj in self._measured.items()
        }
        self._drifts = vars(run.drift) | {
            f"removed_{quantity}": getattr(run.removed_drift, quantity)
            if self.rig.scene.rbsim.conserve
            else None
            for quantity in ("momentum", "angular_momentum")
        }
        return True


def clear(context: bpy.types.Context) -> None:
    """Put every baked object of the scene back as it was."""
    file_format.check(context.scene)
    for obj in _baked(context.scene):
        obstacles.check_editable(obj)
    _unbake(context.scene)
    _show(context)


def _baked(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    return [obj for obj in scene.objects if obj.rbsim.backup.has_curves]


def _unbake(scene: bpy.types.Scene) -> None:
    for obj in _baked(scene):
        backup.restore(obj)
    reset(scene.rbsim.result)


def _show(context: bpy.types.Context) -> None:
    context.scene.frame_set(context.scene.frame_current, subframe=context.scene.frame_subframe)
