"""A first look at a run. Needs matplotlib."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .run.trajectory import Trajectory
from .spec.checks import Array

_MOST_LINES = 10


def _draw(axes: Axes, time: Array, title: str, labels: Sequence[str], rows: Array) -> None:
    lines = axes.plot(time, rows[:, :_MOST_LINES], linewidth=1.2) if len(labels) else []
    axes.set_title(
        title + (f" (first {_MOST_LINES} of {len(labels)})" if len(labels) > _MOST_LINES else ""),
        loc="left",
        parse_math=False,
    )
    axes.grid(alpha=0.3)
    if len(labels) > 1:
        legend = axes.legend(
            lines,
            labels[:_MOST_LINES],
            loc="center left",
            bbox_to_anchor=(1, 0.5),
            frameon=False,
            fontsize="small",
        )
        for text in legend.get_texts():
            text.set_parse_math(False)


def plot(run: Trajectory, title: str) -> Figure:
    """Plot the joint rates, the last body's path, the energies, and the error in their balance."""
    figure = Figure(figsize=(10, 10), layout="constrained")
    figure.suptitle(title, parse_math=False)
    rates, path, energies, error = figure.subplots(4, sharex=True)
    body = run.body_names[-1]
    _draw(rates, run.time, "Joint rates (rad/s, m/s)", run.dof_names, run.v)
    _draw(path, run.time, f"Position of {body} (m)", "xyz", run.position(body))
    changes = [
        run.kinetic_energy - run.kinetic_energy[0],
        run.potential_energy - run.potential_energy[0],
        run.work,
    ]
    _draw(
        energies,
        run.time,
        "Change in energy (J)",
        ("kinetic", "potential", "work done"),
        np.transpose(changes),
    )
    _draw(error, run.time, "Energy error (J)", ("error",), (run.energy - run.energy[0] - run.work)[:, None])
    error.set_xlabel("Time (s)")
    return figure
