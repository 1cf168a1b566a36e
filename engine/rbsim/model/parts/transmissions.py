"""Packing the springs of tendons, drives, and the drag of fluids."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...kernels.algebra.spatial import Wrench
from ...kernels.algebra.vectors import Mat3
from ...kernels.forces import transmissions
from ...kernels.forces.fluids import ImmersedBox, ImmersedBoxes, apply_fluid
from ...spec.checks import Array
from ...spec.transmissions import Drive, Fluid, Tendon
from ..pack_island import PackedIsland, Phase
from ..pack_system import vec3
from .constraint_rows import shares_of
from .registry import Order, packs

_OPEN = (-math.inf, math.inf)


@packs(Order.FORCES, Tendon)
def pack_tendons(packed: PackedIsland) -> None:
    rows = []
    for tendon in packed.island.of(Tendon):
        if tendon.stiffness or tendon.damping:
            shares = shares_of(packed, tendon)
            shortest, longest = np.ones(2) * (tendon.rest or tendon.start_length(packed.setup.spec.bodies))
            gains = {"stiffness": tendon.stiffness, "damping": tendon.damping}
            rows.append({"shares": shares, "shortest": shortest, "longest": longest, **gains})
    if rows:
        packed.may_be_stiff = True
        kinds = transmissions.TendonSprings, transmissions.TendonSpring
        packed.add_rows(Phase.FORCE, transmissions.apply_tendons, kinds, rows)


@packs(Order.MOTORS, Drive)
def pack_drives(packed: PackedIsland) -> None:
    drives, kinds = packed.island.of(Drive), (transmissions.Drives, transmissions.DriveRow)
    rows = [_drive_row(packed, drive) for drive in drives]
    table = packed.add_rows(Phase.FORCE, transmissions.run_drives, kinds, rows)
    for drive, record in zip(drives, table.rows, strict=True):
        if drive.has_activation:
            packed.add_state(record, "activation", drive.activation)
            packed.limit_kick(record.quickness)
        if drive.ratios:
            packed.may_be_stiff |= bool(drive.stiffness or drive.damping or any(drive.gain_slopes))
        else:
            sliding, turning = packed.setup.tree.mobility(drive.body, drive.position)
            mobility = sliding * np.dot(drive.force, drive.force) + turning * np.dot(
                drive.torque, drive.torque
            )
            packed.limit_kick(drive.damping * mobility)


def _drive_row(packed: PackedIsland, drive: Drive) -> dict[str, Any]:
    row = {
        "control": packed.controls_of(drive)[0],
        "body": packed.body(drive.body),
        "point": vec3(drive.position),
        "wrench": Wrench(vec3(drive.torque), vec3(drive.force)),
        "gain_by_length": drive.gain_slopes[0],
        "gain_by_rate": drive.gain_slopes[1],
        "response": transmissions.INTEGRATING if drive.integrates else transmissions.AT_ONCE,
        **{name: getattr(drive, name) for name in ("gain", "bias", "stiffness", "damping")},
    }
    if drive.lag:
        row |= {"response": transmissions.LAGGING, "quickness": 1 / drive.lag}
    for name in ("control", "activation", "effort"):
        row[f"least_{name}"], row[f"most_{name}"] = getattr(drive, f"{name}_range") or _OPEN
    if drive.ratios or drive.others:
        row["shares"] = shares_of(packed, drive)
    return row


@packs(Order.FIELDS, Fluid)
def pack_fluids(packed: PackedIsland) -> None:
    tree, rows = packed.setup.tree, []
    for fluid in packed.island.of(Fluid):
        if not (own := tree.nodes[fluid.body].dry).mass:
            continue
        moments, axes = _principal(own.inertia)
        edges = np.sqrt(6 * (moments.sum() - 2 * moments).clip(0) / own.mass)
        after, before, diameter = np.roll(edges, -1), np.roll(edges, 1), edges.mean()
        linear, angular = 3 * math.pi * diameter * fluid.viscosity, math.pi * diameter**3 * fluid.viscosity
        quadratic = fluid.density * after * before / 2
        # Its quadratic part is reckoned at 1 m/s.
        sliding, turning = tree.mobility(fluid.body, own.center_of_mass)
        packed.limit_kick(max((linear + quadratic.max()) * sliding, angular * turning))
        rows.append(
            {
                "body": packed.body(fluid.body),
                "center": vec3(own.center_of_mass),
                "axes": Mat3(*map(vec3, axes.T)),
                "linear": linear,
                "angular": angular,
                "quadratic": vec3(quadratic),
                "angular_quadratic": vec3(fluid.density * edges * (after**4 + before**4) / 64),
            }
        )
    if rows:
        air = packed.setup.surroundings.air
        packed.add_rows(Phase.FORCE, apply_fluid, (ImmersedBoxes, ImmersedBox), rows, air=air)


def _principal(inertia: Array) -> tuple[Array, Array]:
    """Moments and axes. Where two moments are equal, round-off must not choose the axes."""
    moments, axes = np.linalg.eigh(np.where(np.abs(inertia) > 1e-9 * inertia.trace(), inertia, 0.0))
    return moments.astype(np.float64), axes * (1, 1, np.sign(np.linalg.det(axes)))
