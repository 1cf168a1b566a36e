"""A first look at a run. Needs matplotlib."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .run.trajectory import Trajectory
from .spec.checks import Array

_MOST_LINES = 10
# In m or rad/s: motion below this is round-off.
_STILL = 1e-9


def _draw(axes: Axes, time: Array, title: str, labels: Sequence[str], rows: Array) -> None:
    shown = np.sort(np.argsort(-np.abs(rows).max(axis=0), kind="stable")[:_MOST_LINES])
    lines = axes.plot(time, rows[:, shown], linewidth=1.2) if len(labels) else []
    axes.set_title(
        title + (f" (largest {_MOST_LINES} of {len(labels)})" if len(labels) > _MOST_LINES else ""),
        loc="left",
        parse_math=False,
    )
    axes.grid(alpha=0.3)
    if len(labels) > 1:
        legend = axes.legend(
            lines,
            [labels[column] for column in shown],
            loc="center left",
            bbox_to_anchor=(1, 0.5),
            frameon=False,
            fontsize="small",
        )
        for text in legend.get_texts():
            text.set_parse_math(False)


def _liveliest_body(run: Trajectory) -> tuple[str, bool]:
    """The body whose origin goes furthest, or if all stay put, the one that turns fastest; and which it is."""

    def most(sizes: Callable[[str], float]) -> tuple[str, float]:
        # Of bodies that move as one, the last.
        body = max(reversed(run.body_names), key=sizes)
        return body, sizes(body)

    traveller, reach = most(lambda body: np.ptp(run.position(body), axis=0).max())
    spinner, spin = most(lambda body: np.abs(run.angular_velocity(body)).max())
    return (spinner, True) if reach < _STILL < spin else (traveller, False)


def plot(run: Trajectory, title: str) -> Figure:
    """Plot the joint rates, the motion of the body that moves most, the energies, and the error in their balance."""
    figure = Figure(figsize=(10, 10), layout="constrained")
    figure.suptitle(title, parse_math=False)
    rates, motion, energies, error = figure.subplots(4, sharex=True)
    _draw(rates, run.time, "Joint rates (rad/s, m/s)", run.dof_names, run.v)
    body, only_turns = _liveliest_body(run)
    if only_turns:
        _draw(motion, run.time, f"Orientation of {body} (quaternion)", "wxyz", run.orientation(body))
    else:
        _draw(motion, run.time, f"Position of {body} (m)", "xyz", run.position(body))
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
