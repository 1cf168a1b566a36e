"""Reading the scene and simulating it in chunks, which changes nothing in it."""

from __future__ import annotations

from typing import Any

import bpy

import rbsim

from ..blender import messages
from ..blender.units import Units, typed
from ..properties.scene import FIXED_STEP
from ..rig.sources import BodySource
from ..scene import hierarchy
from ..translate.read_objects import ObjectSource
from ..translate.read_scene import read_scene
from .following import Viewpoint

# Samples times bodies; each takes about 400 bytes until the keys are written.
MOST_POSES = 6_000_000


class SceneRun:
    """A run with one sample to a frame. Call `advance` until it returns True.

    Attributes:
        sources: the bodies, rotors and thrusters, by name.
        viewpoint: the frame in which it is shown.
        warnings: what the user should be told, so far.
    """

    def __init__(self, context: bpy.types.Context) -> None:
        self.warnings: list[str] = []
        with messages.collecting(self.warnings, Units.of(context.scene)):
            self.rig = read_scene(context, decorations=False)
            rotors = {name: ObjectSource(self.rig, obj) for name, obj in self.rig.rotors.items()}
            thrusters = {name: ObjectSource(self.rig, obj) for name, obj in self.rig.thrusters.items()}
            self.sources: dict[str, BodySource] = {**self.rig.bodies, **rotors, **thrusters}
            self._moving = {
                name: source
                for name, source in self.sources.items()
                if name in rotors or (name not in thrusters and hierarchy.moves(source.owner))
            }
            self.viewpoint = Viewpoint(self.rig)
            self._check()
            self._moving |= self.viewpoint.carried
            self.model = self.rig.spec.compile()
        self._simulation: rbsim.Simulation | None = None

    @property
    def progress(self) -> float:
        """The share of the run that is done, from 0 to 1."""
        return 0.0 if self._simulation is None else self._simulation.progress

    def advance(self, seconds: float) -> bool:
        with messages.collecting(self.warnings, self.rig.units):
            self._simulation = self._simulation or self._start(1)
            return self._simulation.advance(seconds)

    def finish(self) -> None:
        """Block until the run is done, compiling here if need be."""
        while not self.advance(0.1):
            pass

    def trajectory(self) -> rbsim.Trajectory:
        return self._simulation.trajectory()

    @property
    def _bodies_times_frames(self) -> int:
        return self.rig.units.intervals * (len(self.rig.spec.bodies) + len(self.rig.rotors))

    @property
    def solver_options(self) -> dict[str, Any]:
        settings = self.rig.scene.rbsim
        has_step = settings.integrator in FIXED_STEP
        return {
            "integrator": settings.integrator.lower(),
            "step": typed(settings.step) if has_step else None,
            "tolerance": 10.0**-settings.tolerance_digits
            if not has_step and settings.use_tolerance
            else None,
            "conserve": settings.conserve,
            "quality": settings.quality.lower(),
        }

    def _start(self, per_frame: int) -> rbsim.Simulation:
        units = self.rig.units
        return rbsim.Simulation(self.model, units.duration, fps=units.fps * per_frame, **self.solver_options)

    def _check(self) -> None:
        if not self._moving:
            raise rbsim.ModelError(
                "Nothing in the scene can move. Add a preset, or make a body that is neither Fixed nor Animated."
            )
        if self.rig.units.intervals < 1:
            raise rbsim.ModelError("The frame range is one frame long. Set its end after its start.")
        if 2 * self._bodies_times_frames > MOST_POSES:
            raise rbsim.ModelError(
                f"{len(self.rig.bodies):,} bodies over {self.rig.units.intervals + 1:,} frames is past the "
                f"limit of {MOST_POSES // 2:,} for bodies times frames. Shorten the frame range."
            )
        for source in (self._moving | self.viewpoint.carried).values():
            source.check_keyable()
