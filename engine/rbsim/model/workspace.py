"""One thread's copy of a whole model, in the user's coordinates, for the dynamics of single states."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ..kernels.algebra.spatial import Motion, Wrench
from ..kernels.algebra.vectors import ZERO
from ..kernels.compiler.loading import bind, new_memory
from ..kernels.dynamics import bodies, derivatives, queries
from ..kernels.dynamics.aba import accelerate_links
from ..kernels.dynamics.kinematics import move_links
from ..kernels.dynamics.packing import PackedQuery, answer_in_packs
from ..kernels.language import FLOAT, PACK, Record, Routine, Scalar, ScalarKind, fill
from ..spec.checks import Array, Vector
from .pack_system import PackedSystem, inertia_in, vec3
from .tree import Node, Tree

_TABLES = ("q", "v", "given", "answer")


class Workspace:
    def __init__(self, tree: Tree, gravity: Vector, scalar: ScalarKind = FLOAT) -> None:
        self._tree, self._memory = tree, new_memory(scalar)
        self._packed = PackedSystem(self._memory, list(tree.nodes.values()), gravity, centered=False)
        self._query = self._memory.record(
            queries.Query, system=self._packed.system, move=move_links, accelerate=accelerate_links
        )
        self._point_query = self._memory.record(bodies.PointQuery, query=self._query)
        self._calls: dict[Routine, Callable[[], None]] = {}
        # Of a row of the slopes of forward dynamics, which are found in whole packs.
        self.slope_width = -(-3 * tree.nv // PACK.width) * PACK.width

    @classmethod
    def of_extra_weight(cls, tree: Tree, gravity: Vector) -> Workspace:
        """A workspace whose inverse dynamics at rest are the efforts that hold what the bodies' gravity scales add."""
        workspace = cls(tree, gravity)
        packed = workspace._packed
        for carrier in tree.carriers:
            inertias = [
                inertia_in(
                    packed.frame_in_link(node), node.extra_mass, node.mass.center_of_mass, np.zeros((3, 3))
                )
                for node in carrier.welded
            ]
            packed.links[carrier].own_inertia = sum(inertias[1:], inertias[0])
        return workspace

    @cached_property
    def _own(self) -> list[Array]:
        """The q, v, given and answer of a query that holds one state."""
        sizes = self._tree.nq, self._tree.nv, self._tree.nv, self._tree.nv
        return [np.zeros(size * self._memory.scalar.words) for size in sizes]

    @cached_property
    def _own_query(self) -> queries.Query:
        tables = {
            name: self._memory.shared(Scalar, numbers)
            for name, numbers in zip(_TABLES, self._own, strict=True)
        }
        shared = {name: getattr(self._query, name) for name in ("system", "move", "accelerate")}
        return self._memory.record(queries.Query, states=1, **shared, **tables)

    def quick(self, routine: Routine) -> Callable[[Any, Any, Any], Array | None]:
        """A call for one state with next to no overhead. It gives None for input or an answer that needs a look."""
        query, (own_q, own_v, own_given, answer) = self._own_query, self._own
        run, status = bind(routine, query, brief=True), query.lanes("status").view(np.int64).ravel().data
        to_q, to_v, to_given, copy = own_q.data, own_v.data, own_given.data, answer.copy

        def call(q: Any, v: Any, given: Any) -> Array | None:
            try:
                # These refuse anything but a row of doubles of the right length.
                to_q[:], to_v[:], to_given[:] = q, v, given
            except (TypeError, ValueError, NotImplementedError):
                return None
            run()
            return None if status[0] else copy()

        return call

    def run_in_packs(self, routine: Routine, inputs: list[Array], answer: Array) -> bool:
        """Run a routine on a batch of states, in a workspace of packs. Returns False if some state was refused."""
        memory = self._memory
        tables = {
            name: memory.shared(float, np.ascontiguousarray(rows))
            for name, rows in zip(_TABLES, [*inputs, answer], strict=True)
        }
        lanes = {
            f"{name}_lanes": memory.shared(float, numbers)
            for name, numbers in zip(_TABLES, self._own, strict=True)
        }
        request = memory.record(
            PackedQuery, query=self._own_query, answer_one=routine, states=len(answer), **tables, **lanes
        )
        bind(answer_in_packs, request, memory.scalar)()
        return request.query.status == queries.ANSWERED

    def aim(self, node: Node, point: Vector) -> None:
        fill(self._point_query, body=self._packed.bodies[node], point=vec3(point))

    def _slope_query(self, width: int) -> derivatives.SlopeQuery:
        memory, carriers, nv = self._memory, self._tree.carriers, self._tree.nv
        links = memory.table(derivatives.LinkSlopes, len(carriers))
        world = memory.record(derivatives.LinkSlopes, acceleration=Motion(ZERO, -self._packed.system.gravity))
        slopes, parents = dict(zip([None, *carriers], [world, *links], strict=True)), np.arange(nv) - 1
        for node in carriers:
            fill(slopes[node], link=self._packed.links[node], parent=slopes[node.support])
            parents[node.v.start] = node.support.v.stop - 1 if node.support else nv
        return memory.record(
            derivatives.SlopeQuery,
            query=self._query,
            world=world,
            links=links,
            dofs=memory.table(derivatives.DofSlopes, nv),
            parents=memory.integers(parents),
            width=width,
        )

    @cached_property
    def _forward_slopes(self) -> tuple[derivatives.SlopeQuery, derivatives.Columns]:
        memory, packs, nv, request = (
            self._memory,
            new_memory(PACK),
            self._tree.nv,
            self._slope_query(self.slope_width),
        )
        matrix = np.eye(nv, self.slope_width, 2 * nv)
        fill(
            request,
            matrix=memory.shared(float, matrix),
            factors=memory.table(float, nv * derivatives.FACTOR_COLUMNS),
            state=memory.table(int, 1),
        )
        columns = packs.record(
            derivatives.Columns,
            width=self.slope_width // PACK.width,
            given=packs.shared(Scalar, matrix),
            forces=packs.table(Wrench, nv),
            motions=packs.table(Motion, nv + 1),
            **{name: getattr(request, name) for name in ("parents", "factors", "state")},
        )
        request.solve = packs.tasks([(derivatives.apply_inverse_mass, columns)])
        return request, columns

    def _record_for(self, routine: Routine) -> Record:
        if routine is derivatives.forward_dynamics_slopes:
            return self._forward_slopes[0]
        if routine is derivatives.inverse_dynamics_slopes:
            self._inverse_slopes = self._slope_query(2 * self._tree.nv)
            return self._inverse_slopes
        return self._point_query if routine is bodies.jacobian else self._query

    def run(
        self, routine: Routine, batch: tuple[int, ...], inputs: list[Array], answer: Array
    ) -> queries.Query:
        query, memory = self._query, self._memory
        if routine not in self._calls:
            self._calls[routine] = bind(routine, self._record_for(routine), memory.scalar)
        for field, rows in zip(("q", "v", "given"), inputs, strict=False):
            whole = rows if rows.shape[:-1] == batch else np.broadcast_to(rows, batch + rows.shape)
            setattr(query, field, memory.shared(Scalar, np.ascontiguousarray(whole)))
        fill(
            query,
            states=batch[0] if batch else 1,
            answer=memory.shared(Scalar, answer),
            status=queries.ANSWERED,
        )
        if routine is derivatives.forward_dynamics_slopes:
            self._forward_slopes[1].answers = query.answer
        self._calls[routine]()
        return query
