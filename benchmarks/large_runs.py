"""What the benchmarks of large scenes share: their options, rbsim's run, and how a run ended."""

from __future__ import annotations

import argparse
import math
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from cases import RESULTS
from large_scenes import FPS, FRICTION, GRAVITY, SCENES, Form, LargeScene

import rbsim
from rbsim.rotations import Rotation

# The size at which a scene is run first, so that loading code is not timed.
WARM_UP = 0.02


def parse_options(about: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--size", type=float, default=1.0, help="scales the number of bodies")
    parser.add_argument("--scene", action="append", choices=SCENES, help="default: all")
    parser.add_argument(
        "--limit", type=float, default=120.0, help="the CPU seconds at which a run is stopped"
    )
    return parser.parse_args()


class Outcome(NamedTuple):
    """The CPU seconds of a run, the share of it that was done by then, and where its bodies were."""

    seconds: float
    share: float
    positions: np.ndarray
    orientations: np.ndarray

    def save(self, size: float, scene: str, engine: str) -> None:
        np.savez(results_at(size) / f"{scene}, {engine}.npz", **self._asdict())

    @classmethod
    def load(cls, size: float, scene: str, engine: str) -> Outcome | None:
        if not (path := results_at(size) / f"{scene}, {engine}.npz").exists():
            return None
        with np.load(path) as arrays:
            return cls(*(arrays[name][()] for name in cls._fields))

    def time_in_words(self) -> str:
        stopped = f", stopped at {self.share:.0%}" if self.share < 1 else ""
        return f"{self.seconds:7.2f} s{stopped}"


def results_at(size: float) -> Path:
    folder = RESULTS / f"large-{size:g}"
    folder.mkdir(exist_ok=True)
    return folder


def _shape_of(form: Form) -> rbsim.Shape:
    if form.vertices is not None:
        return rbsim.Mesh(form.vertices, form.triangles, collision="hull" if form.kind == "hull" else "auto")
    if form.kind == "box":
        return rbsim.Box(form.measures)
    return rbsim.Sphere(*form.measures) if form.kind == "ball" else rbsim.Capsule(*form.measures)


def spec_of(scene: LargeScene) -> rbsim.Spec:
    spec, things = rbsim.Spec((0, 0, -GRAVITY)), scene.things
    ground = [rbsim.Plane(), *map(_shape_of, filter(None, [scene.vessel]))]
    spec.add_body("ground", joint=rbsim.Fixed(), shapes=ground, friction=FRICTION)
    shapes = {form: _shape_of(form) for form in {thing.form for thing in things}}
    for number, (form, position, orientation, density, velocity, joint) in enumerate(things):
        parent, held = None, rbsim.Free(velocity)
        if joint:
            into_parent = Rotation(things[joint.parent].orientation).inverse()
            position = into_parent.apply(position - things[joint.parent].position)
            orientation = (into_parent @ Rotation(orientation)).as_quaternion()
            parent, held = str(joint.parent), rbsim.Spherical(joint.in_child)
        place = {"position": position, "orientation": orientation, "joint": held}
        spec.add_body(str(number), parent, shapes=[shapes[form]], density=density, friction=FRICTION, **place)
    return spec


def run_rbsim(scene: LargeScene, limit: float = math.inf, quality: str = "final") -> Outcome:
    """Its time includes describing and compiling the scene, and reading the poses."""
    began = time.process_time()
    simulation = rbsim.Simulation(spec_of(scene).compile(), scene.seconds, fps=FPS, quality=quality)
    while not simulation.advance(1.0) and time.process_time() < began + limit:
        pass
    run = simulation.trajectory()
    names = run.body_names[1:] if len(run.time) else ()
    poses = [np.array([read(name)[-1] for name in names]) for read in (run.position, run.orientation)]
    return Outcome(time.process_time() - began, simulation.progress, *poses)


def warm_up(name: str) -> None:
    scene = SCENES[name](WARM_UP)
    rbsim.compiler.precompile(spec_of(scene).compile())
    scene.seconds = 0.25
    run_rbsim(scene)
