"""What blocks of any kind need: their entries on a mechanism's coordinates, and their masses."""

from __future__ import annotations

import math

from ..algebra.spatial import Wrench, wrench_from
from ..algebra.vectors import ZERO, Mat3, Vec3, dot, transpose
from ..constraints.terms import Wrenches, rates_of
from ..dynamics.system import Link
from ..language import (
    formula,
    kernel,
    sqrt,
    where,
)
from .islands import ContactIsland
from .solver import (
    TWIST,
    Block,
    Columns,
    Entry,
    Solver,
)

# A normal with less than this share of a block's mobility is one along which nothing can move.
IMMOVABLE = 1e-8
NO_COLUMNS = Columns(0.0, Mat3(ZERO, ZERO, ZERO))


@formula
def _less(loads: Wrenches, share: Wrench, felt: Vec3) -> Wrenches:
    return Wrenches(loads.x - share * felt.x, loads.y - share * felt.y, loads.z - share * felt.z)


@formula
def _shifted(loads: Wrenches, offset: Vec3) -> Wrenches:
    return Wrenches(wrench_from(loads.x, offset), wrench_from(loads.y, offset), wrench_from(loads.z, offset))


@kernel
def entry_for(solver: Solver, first: int, at: int) -> Entry:
    """A coordinate's entry in the block whose entries start at `first`."""
    place = solver.entry_at[at]
    if not (first <= place < solver.entry_count and solver.entries[place].at == at):
        place = solver.entry_at[at] = solver.entry_count
        solver.entries[place].at, solver.entries[place].column = at, ZERO
        solver.entry_count += 1
    return solver.entries[place]


@kernel
def add_entries(solver: Solver, first: int, island: ContactIsland, link: Link, loads: Wrenches) -> None:
    """Add what the block whose entries start at `first` does to a link."""
    if link.first:
        loads = _shifted(loads, -link.center)
        linear = transpose(Mat3(loads.x.force, loads.y.force, loads.z.force))
        angular = transpose(Mat3(loads.x.torque, loads.y.torque, loads.z.torque)) * link.inverse_root
        root, at = link.inverse_mass_root, link.first
        for column in linear.x * root, linear.y * root, linear.z * root, angular.x, angular.y, angular.z:
            entry_for(solver, first, at).column += column
            at += 1
        return
    while link is not island.stepper.system.world:
        for dof in reversed(link.dofs):
            felt = rates_of(dof.axis, loads)
            loads = _less(loads, dof.share, felt)
            if not dof.driven:
                entry_for(solver, first, island.first + dof.index).column += felt * sqrt(dof.mobility)
        loads, link = _shifted(loads, link.offset), link.parent


@formula
def _products(columns: Columns) -> tuple[Vec3, Vec3]:
    """Those of its normal with each row; and of its other rows with themselves, and with each other."""
    rows, square = columns.angular, columns.linear * columns.linear
    across = Vec3(square + dot(rows.y, rows.y), square + dot(rows.z, rows.z), dot(rows.y, rows.z))
    return transpose(rows) * rows.x + Vec3(square, 0.0, 0.0), across


@kernel
def finish_block(block: Block, kind: int) -> None:
    """Find the masses of a block that has its columns."""
    (coupling, across), (other_coupling, other_across) = _products(block.mine), _products(block.theirs)
    coupling, across = coupling + other_coupling, across + other_across
    for entry in block.entries:
        column = entry.column
        coupling += column * column.x
        across += Vec3(column.y * column.y, column.z * column.z, column.y * column.z)
    mean, split = 0.5 * (across.x + across.y), 0.5 * (across.x - across.y)
    largest = mean + sqrt(split * split + across.z * across.z)
    moves = coupling.x > IMMOVABLE * largest
    block.normal_mass = where(moves, 1 / coupling.x, 0.0)
    block.tangent_mass = where(largest > IMMOVABLE * coupling.x, 1 / largest, 0.0)
    block.coupling = where(moves, coupling, Vec3(largest, 0.0, 0.0))
    block.enabled = moves or (kind == TWIST and largest > 0)
    block.kind, block.leans_on, block.least, block.most = kind, 0, 0.0, math.inf
    block.friction, block.give, block.bend = 0.0, 0.0, ZERO
