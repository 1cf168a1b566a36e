"""A packed System that is kept with its model, since copying one is many times quicker than working it out."""

from __future__ import annotations

from typing import Any

from ..kernels.dynamics.system import Body, Dof, Link, System
from ..kernels.language import Memory, Scalar, Table, fill, part
from .pack_system import PackedSystem
from .tree import Node


class SystemImage:
    """The numbers of a System that nothing has used yet, and the way from each node to its records."""

    def __init__(self, packed: PackedSystem) -> None:
        system = packed.system
        self.carriers, self.dof_nodes = packed.carriers, packed.dof_nodes
        self.in_link = {node: packed.frame_in_link(node) for node in packed.links}
        self._nodes = [node for node in packed.bodies if node]
        self._fixed = system.gravity, system.world.pose, len(system.q)
        self._numbers = [
            table.lanes.copy() for table in (system.links, system.dofs, system.supports, system.bodies)
        ]

    def unpack(self, memory: Memory) -> tuple[System, dict[Node | None, Link], dict[Node | None, Body]]:
        tables: list[Table[Any]] = []
        for kind, numbers in zip((Link, Dof, Body, Body), self._numbers, strict=True):
            tables.append(memory.table(kind, len(numbers)))
            tables[-1].lanes[:] = numbers
        (link_rows, dofs, supports, body_rows), (gravity, unmoved, nq) = tables, self._fixed
        world, q = memory.record(Link, pose=unmoved), memory.table(Scalar, nq)
        links: dict[Node | None, Link] = {None: world}
        q_at = v_at = 0
        for node, link in zip(self.carriers, link_rows, strict=True):
            nq, nv = node.joint.nq, node.joint.nv
            links[node] = fill(
                link, parent=links[node.support], q=part(q, q_at, nq), dofs=part(dofs, v_at, nv)
            )
            q_at, v_at = q_at + nq, v_at + nv
        bodies: dict[Node | None, Body] = {None: memory.record(Body, index=-1, link=world, frame=unmoved)}
        for node, body in zip(self._nodes, [*supports, *body_rows], strict=True):
            bodies[node] = fill(body, parent=bodies[node.parent], link=links[node.carrier])
        system = memory.record(
            System,
            world=world,
            links=link_rows,
            dofs=dofs,
            bodies=body_rows,
            supports=supports,
            q=q,
            gravity=gravity,
        )
        return system, links, bodies
