"""The impulse that a block asks for at some rate, under a penalty, and how stiffly that changes with the rate.

It is P(anchor - penalty rate), where P projects onto what the block allows. A point of contact allows a cone. That
alone would lift what slides, so its normal rate is raised by friction times slip (De Saxce). Any other block allows a
cylinder. With that lift and those bounds held, the impulse is the slope of a convex energy.
"""

from __future__ import annotations

from ..algebra.vectors import ZERO, Mat3, Vec3, dot
from ..language import Scalar, clamp, formula, inlined, kernel, larger, sqrt, where
from .solver import Trial, within_circle


@formula
def _root(square: Scalar) -> Scalar:
    return where(square > 0, sqrt(square), 0.0)


@formula
def slip_of(rate: Vec3) -> Scalar:
    return _root(rate.y * rate.y + rate.z * rate.z)


@inlined
def unbounded(trial: Trial, rate: Vec3) -> Vec3:
    across = trial.tangent_penalty
    return trial.anchor - Vec3((rate.x + trial.lift) * trial.normal_penalty, rate.y * across, rate.z * across)


@inlined
def bounded(trial: Trial, impulse: Vec3) -> Vec3:
    normal, limit = clamp(impulse.x, trial.least, trial.most), trial.limit
    if trial.slope > 0:
        lean = trial.slope * trial.normal_penalty / trial.tangent_penalty
        on_cone = (impulse.x + lean * slip_of(impulse)) / (1 + lean * trial.slope)
        normal = larger(normal, on_cone)
        limit = trial.slope * normal
    return within_circle(normal, impulse.y, impulse.z, limit)


@kernel
def stiffness_roots(trial: Trial) -> Mat3:
    """R with R R' the slope of the impulse that a block wants, against its rate.

    Along a slip there is none, so steps would leap the narrow range in which it sticks. It gets some for as long as the
    last step's friction did not point this way (Chan, Golub and Mulet).
    """
    asked, wanted = unbounded(trial, trial.rate), trial.wanted
    holds = trial.least <= asked.x and asked.x <= trial.most and trial.least < trial.most
    normal = Vec3(_root(trial.normal_penalty * (1.0 if holds else 0.0)), 0.0, 0.0)
    pull, limit = slip_of(asked), trial.slope * wanted.x if trial.slope > 0 else trial.limit
    if not (limit > 0 and trial.tangent_penalty > 0):
        return Mat3(normal * (0.0 if trial.slope > 0 and pull > 0 else 1.0), ZERO, ZERO)
    if pull <= limit:
        root = sqrt(trial.tangent_penalty)
        return Mat3(normal, Vec3(0.0, root, 0.0), Vec3(0.0, 0.0, root))
    along, across = Vec3(0.0, asked.y, asked.z) / pull, trial.tangent_penalty * limit / pull
    if trial.slope > 0:
        stiffness = 1 / (1 / trial.normal_penalty + trial.slope * trial.slope / trial.tangent_penalty)
        normal = Vec3(1.0, along.y * trial.slope, along.z * trial.slope) * sqrt(stiffness)
    doubt = 1 - clamp(dot(trial.guess, along) / larger(limit, slip_of(trial.guess)), 0.0, 1.0)
    return Mat3(normal, along * _root(doubt * across), Vec3(0.0, -along.z, along.y) * sqrt(across))
