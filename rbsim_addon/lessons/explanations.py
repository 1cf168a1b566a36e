"""What a lesson says and graphs, and the explanation that suits any bake."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..baking.recording import Recording
from ..overlays.graph_quantities import Curve, curves_of
from ..overlays.screen import INK
from ..overlays.vectors import KINDS


class Graph(NamedTuple):
    title: str
    curves: Sequence[Curve]
    against: Curve | None = None


@dataclass
class Explanation:
    """`towards` is the way from the bodies to the camera, if it matters."""

    title: str
    sentences: Sequence[str] = ()
    graphs: Sequence[Graph] = ()
    towards: Any = None


def energy_graph(run: Recording) -> Graph:
    kinetic, potential, work = run.totals[:, :3].T.astype(float)
    # Only its changes matter, and they are lost beside a great height.
    potential = potential - potential.min()
    rows = {"Kinetic": kinetic, "Potential": potential, "Total": kinetic + potential, "Work put in": work}
    colors = KINDS["velocity"].color, KINDS["weight"].color, INK, KINDS["thrust"].color
    curves = [
        Curve(label, "J", values, color) for (label, values), color in zip(rows.items(), colors, strict=True)
    ]
    largest = max(abs(curve.values).max() for curve in curves)
    return Graph("Energy", [curve for curve in curves if abs(curve.values).max() >= 1e-4 * largest])


def explain_any(run: Recording, title: str, sentences: Sequence[str]) -> Explanation:
    """Energy, and the velocity of the body whose momentum changes most; or if none's does, the heaviest one's spin."""
    changes = run.masses * np.ptp(run.velocities, axis=0).max(axis=1)
    name = str(run.bodies[changes.argmax()])
    second = Graph(f"{name}: velocity", curves_of(run, "velocity", name))
    if np.ptp(run.centers, axis=0).max() < 2 * run.sizes.max():
        name = str(run.bodies[run.masses.argmax()])
        second = Graph(f"{name}: angular velocity", curves_of(run, "angular_velocity", name))
    axes = [curve._replace(label=label) for curve, label in zip(second.curves, "xyz", strict=False)]
    return Explanation(title, sentences, [energy_graph(run), second._replace(curves=axes)])
