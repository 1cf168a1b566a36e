"""Packing a group of bodies, with all that acts on it, for a run."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..kernels.algebra.spatial import Wrench
from ..kernels.dynamics.aba import accelerate_links
from ..kernels.dynamics.kinematics import move_links
from ..kernels.forces.applied import AppliedForce, AppliedForces, apply_forces
from ..kernels.integrators.methods import Method
from ..kernels.integrators.stepper import Stepper, evaluate
from ..kernels.language import Memory, Record, Scalar, Stage, fill
from ..kernels.stepping.advance import Island, advance
from ..kernels.stepping.ledger import Ledger, Tally, record_totals
from ..kernels.stepping.recording import Output, Recording, record_state
from ..spec.checks import Array, Vector
from ..spec.joints import Spherical
from .islands import Group
from .pack_system import PackedSystem, sym3, vec3
from .tree import Tree

_FIRST_STEP = 1e-4


class Setup(NamedTuple):
    """What all the islands of a run share."""

    memory: Memory
    tree: Tree
    gravity: Vector
    method: Method
    tolerance: float
    step: float
    q: Array
    v: Array
    output: Output


def stages_for(groups: Sequence[Group] | None) -> list[Stage]:
    """The stages that a run of these groups compiles; with None, those of any run."""
    stages: list[Stage] = [move_links, accelerate_links, evaluate, record_state, record_totals, advance]
    if groups is None or any(group.forces for group in groups):
        stages.append(apply_forces)
    return stages


class PackedIsland(PackedSystem):
    def __init__(self, setup: Setup, group: Group, island: Island) -> None:
        super().__init__(setup.memory, group.nodes, setup.gravity, centered=True)
        self.setup, self.group = setup, group
        self.breaks = {math.inf}
        memory, system = setup.memory, self.system

        laws: list[tuple[Stage, Record]] = [(move_links, system), *self._forces(), (accelerate_links, system)]
        self.stepper = self._stepper(laws)
        recorders: list[tuple[Stage, Record]] = [
            (record_state, memory.record(Recording, system=system, output=setup.output))
        ]
        self.kept_axes = _kept_axes(group, np.array(setup.gravity))
        self.ledger = memory.record(
            Ledger,
            stepper=self.stepper,
            output=setup.output,
            floats=group.floats,
            kept_axes=sym3(self.kept_axes),
            **{name: memory.record(Tally) for name in ("energy", "momentum", "angular_momentum")},
        )
        if self.carriers:
            recorders.append((record_totals, self.ledger))
        fill(
            island,
            stepper=self.stepper,
            breaks=memory.numbers(float, sorted(self.breaks)),
            recorders=memory.tasks(recorders),
        )

    def _forces(self) -> list[tuple[Stage, Record]]:
        rows = []
        for force in self.group.forces:
            node = self.setup.tree.nodes[force.body]
            self.breaks |= {force.start, force.end}
            rows.append(
                {
                    "body": self.bodies[node],
                    "point": vec3(node.mass.center_of_mass if force.point is None else force.point),
                    "wrench": Wrench(vec3(force.torque), vec3(force.force)),
                    "turns_with_body": force.frame == "body",
                    "start": force.start,
                    "end": force.end,
                }
            )
        if not rows:
            return []
        return [
            (
                apply_forces,
                self.memory.record(
                    AppliedForces, system=self.system, rows=self.memory.rows(AppliedForce, rows)
                ),
            )
        ]

    def _stepper(self, laws: list[tuple[Stage, Record]]) -> Stepper:
        setup, memory, method = self.setup, self.memory, self.setup.method
        q, v = self.own_state(setup.q, setup.v)
        y0 = np.concatenate([np.zeros_like(v), v, [0.0]])
        return memory.record(
            Stepper,
            system=self.system,
            laws=memory.tasks(laws),
            evaluate=evaluate,
            method=method,
            tolerance=setup.tolerance,
            largest_step=setup.step,
            proposal=_FIRST_STEP,
            q0=memory.numbers(Scalar, q),
            y0=memory.numbers(Scalar, y0),
            y1=memory.table(Scalar, len(y0)),
            y=memory.table(Scalar, len(y0)),
            slopes=memory.table(Scalar, len(y0) * (len(method.nodes) + 1)),
            dense=memory.table(Scalar, len(y0) * method.dense_rows),
        )

    def culprit(self) -> str:
        """The body whose freedom stopped the run."""
        return self.dof_nodes[self.stepper.worst % len(self.dof_nodes)].name


def _kept_axes(group: Group, gravity: Array) -> Array:
    """The projection onto the directions in which a group's angular momentum is conserved."""
    if group.floats:
        return np.eye(3)
    if not group.is_undisturbed or [type(root.joint) for root in group.roots] != [Spherical]:
        return np.zeros((3, 3))
    return np.outer(gravity, gravity) / (gravity @ gravity) if gravity.any() else np.eye(3)
