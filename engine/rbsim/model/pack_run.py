"""Packing a whole model for a run."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..errors import ModelWarning
from ..kernels.dynamics.bodies import BODY_COLUMNS
from ..kernels.forces.rotors import ROTOR_COLUMNS
from ..kernels.integrators.methods import new_method
from ..kernels.language import FLOAT, Memory, Scalar, Stage, Table, fill, part
from ..kernels.stepping.advance import Island, Run, advance, restart
from ..kernels.stepping.ledger import TOTAL_COLUMNS
from ..kernels.stepping.recording import Output
from ..spec.checks import Array
from ..spec.spec import Spec
from .contact.findings import EVENT_COLUMNS, events_of
from .contact.pack_world import PackedWorld
from .contact.plan import ContactPlan
from .islands import Group
from .pack_island import PackedIsland, Setup
from .parts import PACKERS
from .parts.conservation import Books
from .settings import Settings, check_settings
from .tree import Tree

_MOST_SHARES = 16


def sample_shapes(bodies: int, nq: int, nv: int, controls: int, rotors: int) -> dict[str, tuple[int, ...]]:
    """The arrays of a run, and the shape of one sample in each."""
    return {
        "q": (nq,),
        "v": (nv,),
        "bodies": (bodies, BODY_COLUMNS),
        "totals": (TOTAL_COLUMNS,),
        "reactions": (bodies, 6),
        "controls": (controls,),
        "efforts": (controls,),
        "rotors": (rotors, ROTOR_COLUMNS),
        "contact_forces": (bodies, 3),
    }


def _shares(groups: Sequence[Group], first: int) -> list[range]:
    """Runs of islands with about as many links each. They depend on the model alone, so that results do."""
    links = np.cumsum([0] + [len(group.carriers) for group in groups[first:]])
    owners = np.minimum(links[:-1] * _MOST_SHARES // max(links[-1], 1), _MOST_SHARES - 1)
    owners = np.minimum(owners, owners[np.diff(links) > 0].max(initial=0))
    starts = (first + np.unique(owners, return_index=True)[1]).tolist()
    return [range(start, stop) for start, stop in zip(starts, [*starts[1:], len(groups)], strict=False)]


class PackedRun:
    def __init__(
        self,
        memory: Memory,
        spec: Spec,
        tree: Tree,
        groups: Sequence[Group],
        settings: Settings,
        plan: ContactPlan | None = None,
    ) -> None:
        self._memory, self._tree = memory, tree
        self.shapes = sample_shapes(
            len(tree.nodes), tree.nq, tree.nv, len(tree.control_names), len(tree.rotor_columns)
        )
        self.times = settings.sample_times(sum(map(math.prod, self.shapes.values())))
        self.output, self.probe = self._new_output(len(self.times)), self._new_output(1)
        self.controls = memory.numbers(Scalar, settings.controls)
        method = new_method(memory, settings.method)
        setup = Setup(memory, spec, tree, settings, method, self.controls, self.output, self.probe)

        movers = plan.movers if plan else []
        self.world = PackedWorld(setup, plan) if plan and movers else None
        groups = [*dict.fromkeys([*movers, *groups])]
        self.records = records = memory.table(Island, len(groups))
        spans = _shares(groups, len(movers))
        self._outputs = [self.output, *(self._share_of_output() for _ in spans[1:])]
        setups = [setup] * len(movers)
        for span, output in zip(spans, self._outputs, strict=False):
            setups += [setup._replace(output=output)] * len(span)
        self.islands = [PackedIsland(*each) for each in zip(setups, groups, records, strict=True)]
        self._supports, self._summed = self._number_supports(), 0
        self.books: list[Books] = []
        for index, island in enumerate(self.islands):
            for pack in PACKERS:
                pack(island)
            if island.carriers:
                self.books.append(Books(island))
            if self.world and index < len(movers):
                self.world.add(island, part(records, index, 1))
            island.seal()
        shared = {
            "restart": restart,
            "times": memory.numbers(float, self.times),
            "output": self.output,
            "slowest_pace": settings.slowest_pace,
            "horizon": settings.duration,
            "until": math.inf,
        }
        # The islands that cannot collide.
        self.smooth = self.islands[len(movers) :]
        self.record = memory.record(Run, islands=part(records, len(movers), len(self.smooth)), **shared)
        self.shares = [
            (
                memory.record(Run, islands=part(records, span.start, len(span)), **shared),
                self.islands[span.start : span.stop],
            )
            for span in spans
        ]
        memory.locate(advance)
        if self.world:
            fixed = next((island for island in self.smooth if not island.carriers), None)
            self.world.seal(fixed, memory.record(Run, stop_sample=len(self.times), **shared))

    def _new_output(self, samples: int) -> Output:
        # A memory of its own, which nobody watches.
        tree, memory = self._tree, Memory(self._memory.scalar, self._memory.locate)
        tables = {
            name: memory.table(Scalar, samples * math.prod(shape)) for name, shape in self.shapes.items()
        }
        counts = {
            "body_count": len(tree.nodes),
            "control_count": len(tree.control_names),
            "rotor_count": len(tree.rotor_columns),
        }
        return memory.record(Output, nq=tree.nq, nv=tree.nv, **counts, **tables)

    def _share_of_output(self) -> Output:
        memory = Memory(self._memory.scalar, self._memory.locate)
        same = [*self.shapes, "nq", "nv", "body_count", "control_count", "rotor_count"]
        twin = memory.record(Output, **{name: getattr(self.output, name) for name in same})
        return fill(twin, totals=memory.table(Scalar, len(self.output.totals)))

    def _number_supports(self) -> list[int]:
        """The fixed bodies that islands bear on."""
        columns: dict[int, int] = {}
        for island in self.islands:
            for body in island.system.supports:
                body.support_column = columns.setdefault(body.index, len(columns))
        memory = Memory(self._memory.scalar, self._memory.locate)
        for output in self._outputs:
            loads = memory.table(Scalar, 6 * len(columns) * len(self.times))
            fill(output, support_count=len(columns), support_loads=loads)
        return list(columns)

    def _sum_shares(self, samples: int) -> None:
        def rows(table: Table[Scalar], *shape: int) -> Array:
            return table.lanes.reshape(len(self.times), *shape, self._memory.scalar.words)[
                self._summed : samples
            ]

        for output in self._outputs:
            loads = rows(output.support_loads, len(self._supports), 6)
            rows(self.output.reactions, len(self._tree.nodes), 6)[:, self._supports] += loads
            if output is not self.output:
                rows(self.output.totals, TOTAL_COLUMNS)[:] += rows(output.totals, TOTAL_COLUMNS)
        self._summed = max(self._summed, samples)

    def arrays(self, samples: int, lane: int = 0) -> dict[str, Array]:
        """Views of the first samples, which all islands must have recorded."""
        self._sum_shares(samples)
        arrays = {"time": self.times[:samples]}
        for name, shape in self.shapes.items():
            arrays[name] = (
                getattr(self.output, name).lanes[:, lane].reshape(len(self.times), *shape)[:samples]
            )
        arrays["contacts"] = np.zeros((0, EVENT_COLUMNS))
        if self.world and samples:
            arrays["contacts"] = events_of(self.world.record, self.times[samples - 1])
        return arrays


def rehearse(spec: Spec, tree: Tree, groups: Sequence[Group]) -> tuple[list[Stage], list[ModelWarning]]:
    """Pack without compiling, to learn which stages a run needs and what is wrong with its parts."""
    stages: dict[Stage, int] = {}
    memory = Memory(FLOAT, lambda stage: stages.setdefault(stage, 0))
    packed = PackedRun(memory, spec, tree, groups, check_settings(tree, duration=0.0, conserve=True))
    return list(stages), [doubt for island in packed.islands for doubt in island.doubts]
