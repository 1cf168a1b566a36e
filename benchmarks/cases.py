"""Three smooth scenes, each with a point whose place at the end is the answer."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

import rbsim

RESULTS = Path(__file__).parents[1] / ".dev" / "benchmarks"
RESULTS.mkdir(parents=True, exist_ok=True)


@dataclass
class Case:
    title: str
    spec: rbsim.Spec
    duration: float
    point: tuple[float, float, float]  # of the last body
    target: float = 10  # times as fast as MuJoCo at equal error

    @cached_property
    def model(self) -> rbsim.Model:
        return self.spec.compile()

    def end(self, **settings: float | str) -> np.ndarray:
        run = rbsim.simulate(self.model, self.duration, fps=1 / self.duration, **settings)
        return run.position(run.body_names[-1], self.point)[-1]

    @cached_property
    def answer(self) -> np.ndarray:
        """rbsim's own at its tightest. That MuJoCo converges on it is the check."""
        return self.end(tolerance=1e-15)


def _tumbling_box() -> rbsim.Spec:
    spec = rbsim.Spec(gravity=(0, 0, 0))
    spec.add_body(
        "box", joint=rbsim.Free(angular_velocity=(0.1, 10, 0.1)), shapes=[rbsim.Box((0.1, 0.2, 0.3))], mass=1
    )
    return spec


def _gyroscope() -> rbsim.Spec:
    """A disc on a ball pivot, in steady precession at 3000 rpm."""
    spec, spin = rbsim.Spec(), 100 * np.pi
    joint = rbsim.Spherical(angular_velocity=(spin, 0, 9.81 * 0.1 / (0.005 * spin)))
    spec.add_body("disc", joint=joint, mass=1, center_of_mass=(0.1, 0, 0), inertia=(0.005, 0.00251, 0.00251))
    return spec


def _whip() -> rbsim.Spec:
    spec, parent = rbsim.Spec(), None
    for index, mass in enumerate([0.1] * 19 + [100]):
        box = rbsim.Box((0.1, 0.02, 0.02), position=(0.05, 0, 0))
        place, hinge = (0.1 * (index > 0), 0, 0), rbsim.Revolute((0, 1, 0))
        parent = spec.add_body(
            f"link{index}", parent, position=place, joint=hinge, shapes=[box], mass=mass, collides=False
        )
    return spec


CASES = (
    Case("Tumbling box", _tumbling_box(), 60, (0.05, 0.1, 0.15)),
    Case("Gyroscope", _gyroscope(), 10, (0.1, 0, 0)),
    # Any longer, and its chaos leaves no answer to compare with.
    Case("Whip", _whip(), 1, (0.1, 0, 0), target=5),
)
