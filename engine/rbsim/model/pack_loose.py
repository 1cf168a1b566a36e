"""Packing loose bodies in bulk. One is packed as any island is, and its copies get the numbers in which they differ."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..geometry.frames import Frame, Frames, cross
from ..kernels.algebra.rotations import Quat
from ..kernels.algebra.spatial import Inertia
from ..kernels.algebra.vectors import Sym3, Vec3
from ..kernels.forces.exposure import Exposed
from ..kernels.language import Record, Table, part
from ..spec.checks import Array
from .copies import Copies
from .islands import Island
from .pack_island import PackedIsland, Setup
from .pack_system import ROUND_OFF, poses
from .parts.exposure import exposed_columns
from .tree import Node, link_frame


class LooseBodies:
    """The copies of one packed loose body.

    Attributes:
        islands: each as a packed island.
        in_link: their bodies' frames, in links that sit at their centres of mass.
    """

    def __init__(
        self, template: PackedIsland, copies: Copies, islands: Sequence[Island], setups: Sequence[Setup]
    ) -> None:
        self.template, self.copies = template, copies
        self.islands = [
            LooseIsland(self, number, *each) for number, each in enumerate(zip(islands, setups, strict=True))
        ]
        nodes = [island.nodes[0] for island in islands]
        self._first_q = np.array([node.q.start for node in nodes])
        self._first_v = np.array([node.v.start for node in nodes])
        self.indices = np.array([node.index for node in nodes])
        # Most share their mass properties with many others.
        numbers = {own: number for number, own in enumerate(dict.fromkeys([node.mass for node in nodes]))}
        kinds = np.array([numbers[node.mass] for node in nodes])
        self.masses = np.array([own.mass for own in numbers])[kinds]
        self._centers = np.array([own.center_of_mass for own in numbers])[kinds]
        self.in_link = Frames(np.broadcast_to(np.eye(3), (len(nodes), 3, 3)), -self._centers)
        self._fill_bodies(np.array([own.inertia for own in numbers])[kinds])
        if template.exposed:
            columns, rates = exposed_columns(template.setup, nodes, islands[0].has_bare_hull)
            copies.fill(template.exposed[0], **columns)
            for packed, rate in zip(self.islands, rates.tolist(), strict=True):
                packed.limit_kick(rate)
        settings = template.setup.settings
        self.put_start(settings.q, settings.v, lane=None)

    def _fill_bodies(self, inertias: Array) -> None:
        copies, system = self.copies, self.template.system
        (xx, xy, xz), (_, yy, yz), (_, _, zz) = inertias.transpose(1, 2, 0)
        inertia = Inertia(self.masses, Vec3(0.0, 0.0, 0.0), Sym3(xx, yy, zz, xy, xz, yz))
        origin = Vec3(*self.in_link.positions.T)
        copies.fill(
            system.links[0],
            own_inertia=inertia,
            public_q=self._first_q,
            public_v=self._first_v,
            body_origin=origin,
        )
        for place, dof in enumerate(system.dofs):
            copies.fill(dof, least_pivot=ROUND_OFF * (self.masses if place < 3 else xx + yy + zz))
        w, *axis = self.template.setup.tree.start_q[self._first_q + np.arange(3, 7)[:, None]]
        copies.fill(
            system.bodies[0],
            index=self.indices,
            frame=poses(self.in_link),
            inertia=inertia,
            anchor=origin,
            orientation=Quat(w, Vec3(*axis)),
        )

    def put_start(self, q: Array, v: Array, lane: int | None = 0) -> None:
        """Start from these coordinates of the whole model, in one lane of a pack or with None in all."""
        own_q, own_v = q[self._first_q[:, None] + np.arange(7)], v[self._first_v[:, None] + np.arange(6)]
        if self._centers.any():
            frames = Frames.of(own_q[:, 3:], own_q[:, :3])
            own_q[:, :3] = frames.points(self._centers)
            own_v[:, :3] += frames.turned(cross(own_v[:, 3:], self._centers))
        stepper = self.template.stepper
        self.copies.put(stepper.q0, own_q, lane)
        self.copies.put(part(stepper.y0, 6, 6), own_v, lane)

    def start_at(self, time: float, q: Array, v: Array) -> None:
        self.put_start(q, v)
        self.copies.fill(self.template.stepper, start=time)


class LooseIsland(PackedIsland):
    """One of the loose bodies as a packed island. It is the template's twin, and finds its own records on demand."""

    def __init__(self, among: LooseBodies, number: int, island: Island, setup: Setup) -> None:
        self.among, self._number, self.island, self.setup = among, number, island, setup
        self.carriers, self.dof_nodes, self.name = island.nodes, island.nodes * 6, island.nodes[0].name
        self.memory, self.breaks, self.longest_kick = setup.memory, among.template.breaks, math.inf

    def __getattr__(self, name: str) -> Any:
        node = self.carriers[0]
        if name == "_in_link":
            found: Any = {None: Frame.of(), node: link_frame(node, centered=True).inverse()}
        elif name == "start_v":
            found = self.own_state(self.setup.settings.q, self.setup.settings.v)[1]
        else:
            found = self._own(getattr(self.among.template, name))
        return vars(self).setdefault(name, found)

    @property
    def exposed(self) -> Table[Exposed] | None:  # type: ignore[override]
        return self._own(self.among.template.exposed)

    def _own(self, item: Any) -> Any:
        if isinstance(item, Record | Table):
            return self.among.copies.one(item, self._number)
        if isinstance(item, dict):
            return {self._own(key): self._own(held) for key, held in item.items()}
        return self.carriers[0] if isinstance(item, Node) else item
