"""Reading the scene and simulating it in chunks, which changes nothing in it."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import bpy
import numpy as np

import rbsim

from ..blender import messages
from ..blender.owners import Owner
from ..blender.units import Units, typed
from ..properties.scene import FIXED_STEP
from ..rig.sources import BodySource
from ..scene import hierarchy, keyability
from ..scene.footage import Footage
from ..translate.read_objects import ObjectSource
from ..translate.read_scene import read_scene
from . import holding, playback
from .following import Viewpoint
from .lead_in import LeadIn

# Samples times bodies; each takes about 400 bytes until the keys are written.
MOST_POSES = 6_000_000


class SceneRun:
    """A run with one sample to a frame. Call `advance` until it returns True.

    Attributes:
        sources: the bodies, rotors and thrusters, by name.
        viewpoint: the frame in which it is shown.
        moving: those of the sources that it moves.
        riders: the bones that are keyed along with those, and are not among them.
        held: the owners that keep their bakes: all that is locked, or outside the `selection`.
        warnings: what the user should be told, so far.
    """

    def __init__(
        self,
        context: bpy.types.Context,
        selection: Collection[Owner] | None = None,
        footage: Footage | None = None,
    ) -> None:
        self.warnings: list[str] = []
        self._footage = footage
        with messages.collecting(self.warnings, Units.of(context.scene)):
            self._read(context, selection)
            rotors = {name: ObjectSource(self.rig, obj) for name, obj in self.rig.rotors.items()}
            thrusters = {name: ObjectSource(self.rig, obj) for name, obj in self.rig.thrusters.items()}
            bodies = {
                name: source for name, source in self.rig.bodies.items() if source.owner not in self.held
            }
            self.sources: dict[str, BodySource] = {**bodies, **rotors, **thrusters}
            self.moving = {
                name: source
                for name, source in self.sources.items()
                if name in rotors or (name not in thrusters and hierarchy.moves(source.owner))
            }
            self.riders: dict[str, BodySource] = {
                source.name: source
                for figure in self.rig.figures
                for source in figure
                if not hierarchy.moves(source.owner) and holding.mover_of(source.owner) not in self.held
            }
            self.viewpoint = Viewpoint(self.rig)
            self._check()
            self.moving |= self.viewpoint.carried
            self.model = self.rig.spec.compile()
        self._lead_in = LeadIn(self.rig, self.model, self.moving, self.solver_options)
        self._simulation: rbsim.Simulation | None = None
        self._crowded = [name for crowd in self.rig.crowds for name in crowd.names]

    def _read(self, context: bpy.types.Context, selection: Collection[Owner] | None) -> None:
        whole = self.rig = read_scene(context, decorations=False, footage=self._footage)
        self.held = holding.held_in(whole, selection)
        if self.held and whole.units.intervals > 0:
            self.refuse_following("keep some of its bodies' motion")
            self.rig = holding.holding(context, whole, self.held)
            still_there = self.rig.rotors | self.rig.thrusters
            self.held |= {
                obj for name, obj in (whole.rotors | whole.thrusters).items() if name not in still_there
            }

    def refuse_following(self, what: str) -> None:
        if self.rig.scene.rbsim.follow:
            raise rbsim.ModelError(
                f"A scene that follows a body cannot {what}. Bake all of it, or clear Follow."
            )

    @property
    def keyed(self) -> dict[str, BodySource]:
        """All that a bake keys and a live run shows."""
        return self.moving | self.riders

    @property
    def progress(self) -> float:
        """The share of the run that is done, from 0 to 1."""
        return 0.0 if self._simulation is None else self._simulation.progress

    def advance(self, seconds: float) -> bool:
        with messages.collecting(self.warnings, self.rig.units):
            if not self._lead_in.advance(seconds):
                return False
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
        count = (
            len(self.rig.spec.bodies)
            + len(self.rig.rotors)
            - sum(len(crowd.names) for crowd in self.rig.crowds)
        )
        return self.rig.units.intervals * count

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

    def _start(self, per_frame: int, start: rbsim.State | None = None) -> rbsim.Simulation:
        units = self.rig.units
        options: dict[str, Any] = {
            "poses_only": self._crowded,
            "poses_every": per_frame,
            "q": self._lead_in.q,
            "v": self._lead_in.v,
            **self.solver_options,
        }
        if not (start or units.paces):
            return rbsim.Simulation(self.model, units.duration, fps=units.fps * per_frame, **options)
        skipped = round(units.frame_at(start.time) - units.first_frame) if start else 0
        frames = (
            units.first_frame + np.arange(skipped * per_frame, units.intervals * per_frame + 1) / per_frame
        )
        return rbsim.Simulation(self.model, times=units.time_at(frames), start=start, **options)

    def _check(self) -> None:
        if self.held and not (self.moving or self.rig.crowds):
            raise rbsim.ModelError("All that can move is locked, or not selected. Unlock or select a body.")
        if not (self.moving or self.rig.crowds):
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
        for crowd in self.rig.crowds:
            keyability.check_editable(crowd.emitter)
            if len(crowd.names) * (self.rig.units.intervals + 1) > playback.MOST_POSES:
                raise messages.refusal(
                    crowd.emitter,
                    f"is past the limit of {playback.MOST_POSES:,} for instances times frames. Shorten the range.",
                )
        for source in (self.keyed | self.viewpoint.carried).values():
            source.check_keyable()
