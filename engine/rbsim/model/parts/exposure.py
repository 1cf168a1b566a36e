"""Packing damping, the wind on a body's shapes, and force fields. Loose bodies stay loose under these."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...geometry.outlines import silhouette_areas
from ...kernels.algebra.vectors import Sym3, Vec3
from ...kernels.forces.exposure import Exposed, Exposure, add_fields, apply_exposure
from ...kernels.language import fill_rows
from ...spec.checks import Array
from ...spec.forces import AIR_DENSITY
from ...spec.shapes import Box, Capsule, Shape, Sphere
from ..pack_island import PackedIsland, Phase, Setup
from ..settings import FORGIVING_TOLERANCES
from ..surroundings import BRISK
from ..tree import Node
from .registry import Order, packs

_DRAG_COEFFICIENTS: dict[type, float] = {Sphere: 0.47, Capsule: 0.6, Box: 1.05}
_OTHER_COEFFICIENT = 0.8
# In seconds: a longer step could pass over a field that has an end.
_LONGEST_STEP = 0.02


def _hull_of(shapes: Sequence[Shape]) -> list[float]:
    """Its quadratic drag along each axis, and then that for each square metre."""
    kinds = {
        _DRAG_COEFFICIENTS.get(type(shape), _OTHER_COEFFICIENT) for shape in shapes if not shape.decorative
    }
    pressure = AIR_DENSITY / 2 * (kinds.pop() if len(kinds) == 1 else _OTHER_COEFFICIENT)
    return [*(pressure * silhouette_areas(shapes)), pressure]


def exposed_columns(setup: Setup, nodes: Sequence[Node], feels_wind: bool) -> tuple[dict[str, Any], Array]:
    """The columns of these bodies' Exposed records, and the rate of each one's quickest motion under them."""
    columns: dict[str, Any] = {
        name: np.array([getattr(node.body, name) for node in nodes])
        for name in ("damping", "angular_damping", "field_scale", "gravity_scale")
    }
    masses = np.array([node.mass.mass for node in nodes])
    (xx, xy, xz), (_, yy, yz), (_, _, zz) = np.array([node.mass.inertia for node in nodes]).transpose(1, 2, 0)
    hulls = np.zeros((len(nodes), 4))
    if feels_wind:
        known = {node.mass: node.body.shapes for node in nodes}
        of_masses = {own: _hull_of(shapes) for own, shapes in known.items()}
        hulls[:] = [of_masses[node.mass] for node in nodes] * np.abs(columns["field_scale"])[:, None]
    columns |= {
        "mass": masses,
        "center": Vec3(*np.array([node.mass.center_of_mass for node in nodes]).T),
        "inertia": Sym3(xx, yy, zz, xy, xz, yz),
        "hull": Vec3(*hulls.T[:3]),
        "pressure": hulls[:, 3],
    }
    wind = setup.spec.wind
    airspeed = np.linalg.norm(wind.velocity) + 3 * wind.gusts + BRISK / 4
    rates = setup.surroundings.quickest_rates(np.abs(columns["field_scale"]) / masses)
    rates += (
        np.maximum(columns["damping"], columns["angular_damping"])
        + hulls[:, :3].max(axis=1) * airspeed / masses
    )
    return columns, rates


@packs(Order.FIELDS, always=True)
def pack_exposure(packed: PackedIsland) -> None:
    island, setup = packed.island, packed.setup
    nodes = [node for node in island.nodes if node.carrier and node.mass.mass] if island.is_exposed else []
    if not nodes:
        return
    columns, rates = exposed_columns(setup, nodes, island.has_bare_hull)
    packed.exposed = packed.memory.table(Exposed, len(nodes))
    fill_rows(packed.exposed, np.arange(len(nodes)), body=[packed.bodies[node] for node in nodes], **columns)
    packed.limit_kick(float(rates.max()))
    exposure = packed.memory.record(
        Exposure, system=packed.system, air=setup.surroundings.air, rows=packed.exposed
    )
    if fields := setup.spec.fields:
        exposure.fields, exposure.add_fields = setup.surroundings.fields, add_fields
        packed.breaks.update(setup.surroundings.breaks)
    if any(field.kind != "gravity" for field in fields) and setup.settings.is_adaptive:
        packed.stepper.tolerance = max(
            packed.stepper.tolerance, setup.settings.tolerance_or(FORGIVING_TOLERANCES)
        )
        packed.stepper.largest_step = min(packed.stepper.largest_step, _LONGEST_STEP)
    packed.accept_forces()
    packed.add(Phase.FORCE, apply_exposure, exposure)
