"""What a lesson says and graphs, and the explanation that suits any bake."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..baking.recording import Recording
from ..overlays.graph_quantities import Curve, curves_of

# In radians, over the whole bake.
_LEAST_TURN = 0.01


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
    """Those of its curves that differ from zero. A great height would dwarf the changes, so it is left out."""
    total, kinetic, potential, work = curves_of(run, "energy")
    lowest = potential.values.min()
    total, potential = (own._replace(values=own.values - lowest) for own in (total, potential))
    curves = [
        own for own in (kinetic, potential, total, work) if own is total or abs(own.values).max() > own.noise
    ]
    return Graph("Energy above lowest point" if abs(lowest) > total.noise else "Energy", curves)


def explain_any(run: Recording, title: str, sentences: Sequence[str]) -> Explanation:
    """Energy, and the velocity of the body whose momentum changes most; or if none's does, the heaviest one's spin.

    With no title, it goes by its bodies' names.
    """
    changes = run.masses * np.ptp(run.velocities, axis=0).max(axis=1)
    name, quantity = str(run.bodies[changes.argmax()]), "velocity"
    is_steady = all(np.ptp(own.values) <= own.noise for own in curves_of(run, quantity, name))
    is_turning = abs(run.angular_velocities[:, run.masses.argmax()]).max() * np.ptp(run.times) > _LEAST_TURN
    if (is_steady or np.ptp(run.centers, axis=0).max() < 2 * run.sizes.max()) and is_turning:
        name, quantity = str(run.bodies[run.masses.argmax()]), "angular_velocity"
    axes = [
        own._replace(label=label) for own, label in zip(curves_of(run, quantity, name), "xyz", strict=True)
    ]
    second = Graph(f"{name}: {quantity.replace('_', ' ')}", axes)
    title = title or (" and ".join(run.bodies) if len(run.bodies) <= 2 else name)
    return Explanation(title, sentences, [energy_graph(run), second])
