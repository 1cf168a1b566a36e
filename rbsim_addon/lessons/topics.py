"""What is drawn, graphed and said about the four presets that have a lesson of their own.

A user may change them in any way, so each claim is made only if the bake bears it out.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rbsim.rotations import Rotation

from ..baking.recording import Recording
from ..blender.units import Array
from ..overlays import poinsot, tumbling, vectors
from ..overlays.graph_quantities import Curve
from ..overlays.illustrations import TRACED, Illustrations
from ..overlays.screen import INK, Color
from ..overlays.vectors import KINDS, Kind, Vectors
from .explanations import Explanation, Graph, energy_graph

# Of an arrow's full length.
TRAIL = 0.005
# Of a graph's range.
UNSEEN = 0.02
UP = np.array([0.0, 0.0, 1.0])
SECOND: Color = (0.4, 0.8, 1.0)
AXIS_COLORS = [color for _, color in tumbling.AXES.values()]


def _arrow(kind: Kind, name: str, tails: Array, values: Array, scale: float) -> Vectors:
    return Vectors(kind, [name], tails[:, None], values[:, None], np.array([scale]))


def _scale(length: float, *values: Array) -> float:
    """That which gives the greatest of them this length."""
    return length / max(*(float(np.linalg.norm(own, axis=-1).max()) for own in values), 1e-9)


def _unit(rows: Array) -> Array:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-30))


def _momenta_about(run: Recording, points: Array, velocities: Array | float = 0.0) -> Array:
    """(samples, bodies, 3): angular momenta about points that have those velocities."""
    arms = (run.centers - points[:, None]) * run.metres
    return np.asarray(run.spins + run.masses[:, None] * np.cross(arms, run.velocities - velocities))


def _true(*claims: tuple[Any, str]) -> list[str]:
    return [sentence for holds, sentence in claims if holds]


def _is_steady(rows: Array, beside: Array) -> bool:
    """Whether they change by less than could be seen beside the others."""
    return bool(np.ptp(rows, axis=0).max() <= UNSEEN * abs(beside).max())


def gyroscope(drawing: Illustrations) -> Explanation:
    """Both the angular momentum and the weight's torque are about the pivot, where the support has none."""
    run, full = drawing.run, drawing.full
    pivots, weights = vectors.anchors(run, [0])[:, 0], run.weights.sum(axis=1)
    centers = run.masses @ run.centers / run.masses.sum()
    momenta = _momenta_about(run, pivots).sum(axis=1)
    torques = np.cross((centers - pivots) * run.metres, weights)
    reach = np.linalg.norm(centers - pivots, axis=1).max() + 0.72 * full
    per_momentum, per_newton = _scale(reach, momenta), _scale(0.6 * full, weights)
    tips = pivots + per_momentum * momenta
    drawing.add_arrows(
        _arrow(KINDS["weight"], "Gyroscope", centers, weights, per_newton),
        _arrow(
            KINDS["joint_force"]._replace(label="Support"),
            "Gyroscope",
            pivots,
            run.joint_forces[:, 0],
            per_newton,
        ),
        _arrow(KINDS["angular_momentum"], "Gyroscope", pivots, momenta, per_momentum),
        _arrow(KINDS["torque"], "Gyroscope", tips, torques, _scale(0.45 * full, torques)),
    )
    # On the side that the wheel leaves free.
    drawing.move_label("Support", pivots - centers, pivots)
    # Behind the tip, since the torque is before it.
    drawing.move_label("Angular momentum", 0.3 * _unit(momenta) - _unit(torques))
    drawing.balls.append((tips + 0.3 * full * UP, 0.0))
    drawing.add_trail("Gyroscope Angular Momentum", tips, TRAIL * full, KINDS["angular_momentum"].color)
    gains = np.cumsum(np.diff(run.times)[:, None] * (torques[1:] + torques[:-1]) / 2, axis=0)
    is_all = _is_steady(momenta[1:] - gains, momenta)
    stays_up = (centers[0, 2] - centers[:, 2]).max() < 0.5 * np.linalg.norm(centers[0] - pivots[0])
    graphs = [
        Graph(
            title,
            [Curve(axis, kind.unit, rows[:, at], (kind.color, SECOND)[at]) for at, axis in enumerate("xy")],
        )
        for title, kind, rows in (
            ("Angular momentum L", KINDS["angular_momentum"], momenta),
            ("Torque, the slope of L" if is_all else "Torque of the weight", KINDS["torque"], torques),
        )
    ]
    torque, spin = np.linalg.norm(torques, axis=1).mean(), np.linalg.norm(momenta[:, :2], axis=1).mean()
    rate, level = torque / (spin or 1), "L" if abs(momenta[:, 2]).max() < UNSEEN * spin else "horizontal L"
    sentences = _true(
        (stays_up, "The spinning wheel has angular momentum, L, along its axle."),
        (
            True,
            "Weight pulls down and the support pushes up. Together they make a torque, which points sideways.",
        ),
        (
            is_all and stays_up,
            "Torque is the rate of change of L. So the tip of L moves the way that the torque points: round, not down.",
        ),
        (
            is_all and not stays_up,
            "Torque is the rate of change of L. With so little spin, that tips the wheel over.",
        ),
        (not is_all, "Other torques act here too, and all of them together change L."),
        (
            is_all and rate > 0 and np.ptp(np.linalg.norm(momenta[:, :2], axis=1)) < 0.1 * spin,
            f"It goes round once in {math.tau / (rate or 1):.3g} s. That rate is torque / {level} "
            f"= {torque:.3g} / {spin:.3g} = {rate:.3g} rad/s.",
        ),
    )
    title = "Why a gyroscope does not fall" if stays_up else "A gyroscope that falls"
    return Explanation(title, sentences, graphs, (0.42, -1.0, 0.8))


def t_handle(drawing: Illustrations) -> Explanation:
    run, full = drawing.run, drawing.full
    moments, frames = poinsot.principal_frames(run, 0)
    rates, spins, centers = run.angular_velocities[:, 0], run.spins[:, 0], run.centers[:, 0]
    for picture in poinsot.of(run, [0], 1.0):
        drawing.add_ellipsoid(picture, has_label=True)
        drawing.add(tumbling.make_axes(run, 0, picture.radii)[0])
        drawing.add_arrows(
            # Its tip is the point of contact.
            _arrow(
                KINDS["angular_velocity"],
                "T-handle",
                centers,
                rates,
                _scale(1, rates) / _scale(1, picture.touches),
            ),
            _arrow(KINDS["angular_momentum"], "T-handle", centers, spins, _scale(1.05 * full, spins)),
        )
        # Its tip is among too many lines, so its label stands under the plane.
        drawing.move_label(
            "Angular velocity", -UP + 0 * rates, centers + picture.feet - picture.plane_radius * UP
        )
        drawing.move_label("Angular momentum", UP + 0 * rates)
    own = frames.inverse().apply(rates).T
    curves = [
        Curve(label, "rad/s", rows, color)
        for label, rows, color in zip(("Least", "Middle", "Greatest"), own, AXIS_COLORS, strict=True)
    ]
    least, middle, greatest = moments / moments[0]
    is_free = _is_steady(spins, spins) and rates.any()
    flips = is_free and min(own[1].max(), -own[1].min()) > 0.8 * abs(own).max()
    sentences = _true(
        (
            is_free,
            "No torque acts on the handle. Its angular momentum and the energy of its spin cannot change.",
        ),
        (
            True,
            f"Its moments of inertia are as {least:.0f} : {middle:.1f} : {greatest:.1f}."
            + " It spins about the middle axis, the green one." * bool(flips),
        ),
        (
            is_free,
            "To keep both, its inertia ellipsoid must roll on a fixed plane, touching it along the yellow line.",
        ),
        (
            flips,
            "That line does not circle the middle axis. It runs from one end of it to the other, so the handle flips.",
        ),
    )
    graphs = [
        Graph("Spin about its own axes", curves),
        Graph("Middle against least", curves[1:2], curves[0]),
    ]
    side = spins[0] / (np.linalg.norm(spins[0]) or 1)
    towards = 0.55 * side + (0, -1.0, 0.3) if abs(side[1]) < 0.7 else 0.55 * side + (1.0, 0, 0.3)
    return Explanation(
        "Why a T-handle flips" if flips else "How a T-handle spins", sentences, graphs, towards
    )


def pendulum(drawing: Illustrations) -> Explanation:
    run, full = drawing.run, drawing.full
    weights, velocities = run.weights[:, -1], run.velocities[:, -1]
    drawing.add_arrows(
        _arrow(KINDS["weight"], "Last Link", run.centers[:, -1], weights, _scale(0.5 * full, weights)),
        _arrow(
            KINDS["velocity"], "Last Link", run.centers[:, -1], velocities, _scale(0.9 * full, velocities)
        ),
    )
    pins = vectors.anchors(run, [0, -1])
    tips = 2 * run.centers[:, -1] - pins[:, 1]
    drawing.add_trail("Pendulum Tip", tips, 0.7 * TRAIL * full, TRACED)
    arms = run.centers[:, 0] - pins[:, 0]
    angles = Curve("Angle", "rad", np.unwrap(np.arctan2(-arms[:, 0], -arms[:, 2])))
    speeds = Curve("Speed", "rad/s", run.angular_velocities[:, 0, 1], TRACED)
    kinetic, potential = run.totals[:, :2].T.astype(float)
    keeps, is_single = _is_steady(kinetic + potential, kinetic), len(run.bodies) == 1
    sentences = _true(
        (
            True,
            "Weight speeds it up on the way down, and slows it on the way up."
            + " The pins add no energy." * keeps,
        ),
        (keeps, "So height turns into speed, and speed back into height. The total stays level."),
        (not keeps, "The total energy changes by the work of all else that acts on it, such as friction."),
        (keeps and is_single, "The angle and its speed go round one closed loop, again and again."),
        (not is_single, "The links pass energy back and forth. In wide swings, the path need never repeat."),
    )
    title = "Speed against angle" + ", top link" * (not is_single)
    return Explanation(
        "A pendulum keeps its energy" if keeps else "The energy of a pendulum",
        sentences,
        [energy_graph(run), Graph(title, [speeds], angles)],
        (0.16, -1.0, 0.14),
    )


def reaction_wheels(drawing: Illustrations) -> Explanation:
    """The wheels' spins about their own centres, and all the rest about the common centre of mass."""
    run, full = drawing.run, drawing.full
    # For its arrows, which are short beside its solar panels.
    drawing.full *= 0.6
    centers, drift = (run.masses @ rows / run.masses.sum() for rows in (run.centers, run.velocities))
    wheels = run.spins[:, 1:].sum(axis=1)
    hub = _momenta_about(run, centers, drift[:, None]).sum(axis=1) - wheels
    scale, of_hub = _scale(0.4 * full, wheels, hub), KINDS["angular_momentum"]._replace(label="Satellite")
    of_wheels = of_hub._replace(label="Wheels", color=SECOND)
    turned = (
        Rotation(run.orientations[:, 0]) @ Rotation(run.orientations[0, 0]).inverse()
    ).as_rotation_vector()
    axis = turned[-1] / (np.linalg.norm(turned[-1]) or 1)
    # They start outside the hub, which would hide short ones.
    drawing.add_arrows(
        _arrow(of_hub, "Angular Momentum of", centers + 0.2 * full * axis, hub, scale),
        _arrow(of_wheels, "Angular Momentum of", centers - 0.2 * full * axis, wheels, scale),
    )
    momenta = [
        Curve(label, of_hub.unit, rows @ axis, color)
        for label, rows, color in (
            ("Satellite", hub, of_hub.color),
            ("Wheels", wheels, SECOND),
            ("Total", hub + wheels, INK),
        )
    ]
    angles = Curve("Angle", "degrees", np.degrees(np.linalg.norm(turned, axis=1)), KINDS["torque"].color)
    is_free, spins = _is_steady(hub + wheels, wheels), np.linalg.norm(run.angular_velocities[:, 0], axis=1)
    is_zero = is_free and abs(hub + wheels).max() <= UNSEEN * abs(wheels).max()
    sentences = _true(
        (
            is_free,
            "In space there is nothing to push on. The total angular momentum "
            + ("is zero, and stays zero." if is_zero else "cannot change."),
        ),
        (True, "When motors spin the wheels one way, they turn the satellite the other way."),
        (
            is_zero and spins[-1] < UNSEEN * spins.max(),
            f"Brake the wheels, and it stops too: turned by {angles.values[-1]:.0f}°, with no propellant spent.",
        ),
    )
    graphs = [Graph("Angular momentum", momenta), Graph("How far it has turned", [angles])]
    return Explanation("How a satellite turns on wheels", sentences, graphs, (1.0, -0.55, 0.3))


class Topic(NamedTuple):
    """`bodies` says whether these names, without their numbers, are those of the preset."""

    explain: Callable[[Illustrations], Explanation]
    collection: str
    bodies: Callable[[list[str]], bool]
    slow_motion: float
    video_seconds: float


TOPICS = {
    "gyroscope": Topic(gyroscope, "Gyroscope", ["Axle", "Wheel"].__eq__, 2, 20),
    "t_handle": Topic(t_handle, "T-handle", ["T-handle"].__eq__, 4, 24),
    "pendulum": Topic(
        pendulum, "Pendulum", lambda names: all(name.startswith("Link ") for name in names), 4, 16
    ),
    "reaction_wheels": Topic(
        reaction_wheels, "Reaction wheels", ["Satellite", "Wheel X", "Wheel Y", "Wheel Z"].__eq__, 2, 12
    ),
}
