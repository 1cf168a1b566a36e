"""Packing a whole model for a run."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import ModelWarning
from ..kernels.contact.islands import ContactIsland
from ..kernels.dynamics.bodies import BODY_COLUMNS
from ..kernels.forces.rotors import ROTOR_COLUMNS
from ..kernels.forces.thrusters import THRUSTER_COLUMNS
from ..kernels.integrators.methods import new_method
from ..kernels.language import FLOAT, Memory, Record, Routine, Scalar, Table, fill, part, tables_under
from ..kernels.sensing.readings import read_sensors
from ..kernels.stepping.advance import Run, SmoothIsland, advance, restart
from ..kernels.stepping.ledger import TOTAL_COLUMNS
from ..kernels.stepping.recording import Output
from ..spec.checks import Array
from ..spec.description import Description
from .contact.findings import EVENT_COLUMNS, events_of
from .contact.pack_world import PackedWorld, Ticks
from .contact.plan import ContactPlan
from .copies import Copies
from .islands import Island
from .pack_island import PackedIsland, Setup
from .pack_loose import LooseBodies
from .parts import pack_parts
from .parts.conservation import ConservationLedger
from .readings import SensorReader, check_sensors
from .settings import Settings, check_settings
from .surroundings import Surroundings
from .tree import Tree

_MOST_CHUNKS = 16
# Fewer loose bodies are packed sooner one by one.
_LEAST_IN_BULK = 6


def sample_shapes(
    bodies: int, nq: int, nv: int, controls: int, rotors: int, thrusters: int, *, sensor_width: int
) -> dict[str, tuple[int, ...]]:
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
        "thrusters": (thrusters, THRUSTER_COLUMNS),
        "contact_forces": (bodies, 3),
        "sensors": (sensor_width,),
    }


def _chunks(islands: Sequence[Island], first: int) -> list[range]:
    """Runs of islands with about as many links each. They depend on the model alone, so that results do."""
    links = np.cumsum([0] + [len(island.carriers) for island in islands[first:]])
    owners = np.minimum(links[:-1] * _MOST_CHUNKS // max(links[-1], 1), _MOST_CHUNKS - 1)
    owners = np.minimum(owners, owners[np.diff(links) > 0].max(initial=0))
    starts = (first + np.unique(owners, return_index=True)[1]).tolist()
    return [range(start, stop) for start, stop in zip(starts, [*starts[1:], len(islands)], strict=False)]


class PackedRun:
    def __init__(
        self,
        memory: Memory,
        spec: Description,
        tree: Tree,
        islands: Sequence[Island],
        settings: Settings,
        plan: ContactPlan | None = None,
    ) -> None:
        self.memory, self._spec, self._tree = memory, spec, tree
        self.shapes = sample_shapes(
            len(tree.nodes),
            tree.nq,
            tree.nv,
            len(tree.control_names),
            len(tree.rotor_columns),
            len(tree.thruster_columns),
            sensor_width=tree.sensor_width,
        )
        self.times = settings.sample_times(sum(map(math.prod, self.shapes.values())))
        self._rows = len(self.times)
        if settings.window:
            # Islands run ahead of the last sample that is asked for, by a few ticks.
            ahead = 6 * Ticks.of(spec, plan, settings).longest * settings.fps if plan and plan.islands else 0
            self._rows = min(self._rows, settings.window + math.ceil(ahead) + 8)
        # The last row is then spare, for a glance.
        self._rows += bool(settings.controller)
        self.output, self.probe = self._new_output(self._rows), self._new_output(1)
        self.controls = memory.numbers(Scalar, settings.controls)
        method = new_method(memory, settings.method)
        setup = Setup(
            memory,
            spec,
            tree,
            settings,
            method,
            self.controls,
            self.output,
            self.probe,
            Surroundings(memory, spec),
            plan.sizes if plan else {},
        )

        colliding = plan.islands if plan else []
        self.world = PackedWorld(setup, plan) if plan and colliding else None
        islands = [*dict.fromkeys([*colliding, *islands])]
        self.records = records = memory.table(SmoothIsland, len(islands))
        spans = _chunks(islands, len(colliding))
        self._outputs = [self.output, *(self._chunk_output() for _ in spans[1:])]
        setups = [setup] * len(colliding)
        for span, output in zip(spans, self._outputs, strict=False):
            setups += [setup._replace(output=output)] * len(span)
        self.ledgers: list[ConservationLedger] = []
        self.loose: list[LooseBodies] = []
        alike = defaultdict(list)
        for index, island in enumerate(islands):
            if island.is_loose:
                alike[index < len(colliding), island.is_exposed, island.is_glued].append(index)
        found: dict[int, PackedIsland] = {}
        for rows in alike.values():
            found |= self._pack_in_bulk(islands, setups, rows)
        # The islands that are packed one by one. Only they can have parts.
        self.singles: list[PackedIsland] = []
        for index, island in enumerate(islands):
            if index not in found:
                contact = self.world.record.islands[index] if self.world and index < len(colliding) else None
                found[index], ledger = self._pack(setups[index], island, part(records, index, 1), contact)
                self.singles.append(found[index])
                self.ledgers += [ledger] if ledger else []
        self.islands = [found[index] for index in range(len(islands))]
        self._alarms = [alarm for packed in self.singles for alarm in packed.alarms]
        self._supports, self._finished = self._number_supports(), 0
        shared = {
            "restart": restart,
            "times": memory.numbers(float, self.times),
            "output": self.output,
            "slowest_pace": settings.slowest_pace,
            "horizon": float(self.times[-1]),
            "until": math.inf,
        }
        # The islands that cannot collide.
        self.smooth = self.islands[len(colliding) :]
        self.record = memory.record(Run, islands=part(records, len(colliding), len(self.smooth)), **shared)
        self.chunks = [
            (
                memory.record(Run, islands=part(records, span.start, len(span)), **shared),
                self.islands[span.start : span.stop],
            )
            for span in spans
        ]
        memory.locate(advance)
        if spec.sensors and memory.scalar is FLOAT:
            memory.locate(read_sensors)
        if self.world:
            fixed = next((packed for packed in self.smooth if not packed.carriers), None)
            self.world.adopt(self.islands[: len(colliding)])
            self.world.seal(fixed, memory.record(Run, stop_sample=len(self.times), **shared))

    def _pack(
        self, setup: Setup, island: Island, smooth: Table[SmoothIsland], contact: ContactIsland | None
    ) -> tuple[PackedIsland, ConservationLedger | None]:
        packed = PackedIsland(setup, island, smooth[0])
        pack_parts(packed)
        ledger = ConservationLedger(packed) if packed.carriers else None
        if self.world and contact:
            self.world.add(packed, smooth, contact)
        packed.seal()
        return packed, ledger

    def _pack_in_bulk(
        self, islands: Sequence[Island], setups: Sequence[Setup], rows: list[int]
    ) -> dict[int, PackedIsland]:
        """Pack one loose body, and copy it for all these, which have the same laws."""
        if len(rows) < _LEAST_IN_BULK:
            return {}
        homes: list[Table[Any]] = [self.records]
        if self.world and rows[0] < len(self.world.record.islands):
            homes.append(self.world.record.islands)
        # What lies in this memory is copied, and all else is shared.
        setup = setups[rows[0]]._replace(memory=Memory(self.memory.scalar, self.memory.locate))
        roots = [setup.memory.table(home.hint, 1) for home in homes]
        template, ledger = self._pack(setup, islands[rows[0]], roots[0], roots[1][0] if roots[1:] else None)
        copies = Copies(self.memory, dict(zip(roots, homes, strict=True)), np.array(rows))
        if setups[rows[-1]].output is not setup.output:
            copies.repoint(setup.output, [setups[index].output for index in rows])
        loose = LooseBodies(
            template, copies, [islands[index] for index in rows], [setups[index] for index in rows]
        )
        self.loose.append(loose)
        self.ledgers += [ledger.copied(copies)] if ledger else []
        return dict(zip(rows, loose.islands, strict=True))

    def raise_failures(self) -> None:
        """Raise what has gone wrong in the Python that the kernels call."""
        for alarm in self._alarms:
            alarm()

    def tables(self, *more: Record) -> list[Table[Any]]:
        """All that was packed, but for the samples."""
        runs = [self.record, *(run for run, _ in self.chunks)]
        return tables_under([self.records, *runs, *([self.world.record] if self.world else []), *more])

    def put_start(self, settings: Settings, lane: int) -> None:
        """Give one lane of a pack its own start and controls."""
        self.controls.lanes[:, lane] = settings.controls.ravel()
        for packed in self.singles:
            packed.put_start(settings.q, settings.v, lane)
        for loose in self.loose:
            loose.put_start(settings.q, settings.v, lane)

    def move_start(self, q: Array, v: Array) -> None:
        """Before it has started: have it start from another state, which motors without a target then hold."""
        for packed in (own for own in self.singles if own.carriers):
            packed.put_start(q, v)
            packed.hold_start(q, v)
        for loose in self.loose:
            loose.put_start(q, v, 0)

    def start_at(self, time: float, q: Array, v: Array) -> None:
        """Move the start to a later time and another state. Paths and targets stay those of the first start."""
        self.times = self.times + (time - self.times[0])
        self.record.times.lanes[:, 0], self.record.horizon = self.times, self.times[-1]
        if self.world:
            self.world.record.time, self.world.record.run.horizon = time, self.times[-1]
        self.records.column("window_start")[:] = time
        for packed in self.singles:
            packed.put_start(q, v)
            packed.stepper.start = time
        for loose in self.loose:
            loose.start_at(time, q, v)

    def state_at(self, sample: int) -> tuple[Array, Array]:
        """Copies of one sample's q and v."""
        q, v = (
            table.lanes[:, 0].reshape(self._rows, -1)[sample - self.output.first].copy()
            for table in (self.output.q, self.output.v)
        )
        return q, v

    def copy_samples(self) -> tuple[int, int, list[Array]]:
        """The first sample that is kept, the first not finished, and all that is written, even to part of a row."""
        begun = max(self.records.column("sample").max(), self.world.record.sample if self.world else 0)
        return (
            self.output.first,
            self._finished,
            [rows[: begun - self.output.first].copy() for rows in self._sample_rows()],
        )

    def put_samples(self, first: int, finished: int, copies: list[Array]) -> None:
        """Fill a run that has not begun with what `copy_samples` gave."""
        self._finished = finished
        for output in self._outputs:
            output.first = first
        for rows, copied in zip(self._sample_rows(), copies, strict=True):
            rows[: len(copied)] = copied

    def drop_samples(self, last: int) -> None:
        """Forget those before one that is done, to make room for later ones."""
        self._finish(last + 1)
        if dropped := last - self.output.first:
            for rows in self._sample_rows():
                rows[:-dropped], rows[-dropped:] = rows[dropped:], 0.0
            for output in self._outputs:
                output.first = last

    def _sample_rows(self) -> list[Array]:
        tables = [getattr(self.output, name) for name in self.shapes]
        tables += [output.totals for output in self._outputs[1:]] + [
            output.support_loads for output in self._outputs
        ]
        return [table.lanes.reshape(self._rows, table.lanes.size // self._rows) for table in tables]

    def _new_output(self, samples: int) -> Output:
        # A memory of its own keeps the samples out of `tables`.
        tree, memory = self._tree, Memory(self.memory.scalar, self.memory.locate)
        tables = {
            name: memory.table(Scalar, samples * math.prod(shape)) for name, shape in self.shapes.items()
        }
        counts = {
            "body_count": len(tree.nodes),
            "control_count": len(tree.control_names),
            "rotor_count": len(tree.rotor_columns),
            "thruster_count": len(tree.thruster_columns),
            "sensor_width": tree.sensor_width,
        }
        return memory.record(Output, nq=tree.nq, nv=tree.nv, **counts, **tables)

    def _chunk_output(self) -> Output:
        memory = Memory(self.memory.scalar, self.memory.locate)
        same = [
            *self.shapes,
            "nq",
            "nv",
            "body_count",
            "control_count",
            "rotor_count",
            "thruster_count",
            "sensor_width",
        ]
        twin = memory.record(Output, **{name: getattr(self.output, name) for name in same})
        return fill(twin, totals=memory.table(Scalar, len(self.output.totals)))

    def _number_supports(self) -> list[int]:
        """The fixed bodies that islands bear on."""
        columns: dict[int, int] = {}
        for packed in self.singles:
            for body in packed.system.supports:
                body.support_column = columns.setdefault(body.index, len(columns))
        memory = Memory(self.memory.scalar, self.memory.locate)
        for output in self._outputs:
            loads = memory.table(Scalar, 6 * len(columns) * self._rows)
            fill(output, support_count=len(columns), support_loads=loads)
        return list(columns)

    def sum_chunks(self, rows: slice) -> None:
        def view(table: Table[Scalar], *shape: int) -> Array:
            return table.lanes.reshape(self._rows, *shape, self.memory.scalar.words)[rows]

        for output in self._outputs:
            loads = view(output.support_loads, len(self._supports), 6)
            view(self.output.reactions, len(self._tree.nodes), 6)[:, self._supports] += loads
            if output is not self.output:
                view(self.output.totals, TOTAL_COLUMNS)[:] += view(output.totals, TOTAL_COLUMNS)

    def _finish(self, samples: int) -> None:
        """Do what needs all the islands to have recorded a sample, once for each."""
        if samples <= self._finished:
            return
        rows = slice(self._finished - self.output.first, samples - self.output.first)
        self.sum_chunks(rows)
        for lane in range(self.memory.scalar.width if self._spec.sensors else 0):
            self.reader.read(self.views(rows, lane), self.times[self._finished : samples])
        self._finished = samples

    @cached_property
    def reader(self) -> SensorReader:
        return SensorReader(self._spec, self._tree)

    def views(self, rows: slice, lane: int = 0) -> dict[str, Array]:
        return {
            name: getattr(self.output, name).lanes[:, lane].reshape(self._rows, *shape)[rows]
            for name, shape in self.shapes.items()
        }

    def samples(self, start: int, stop: int, lane: int = 0) -> dict[str, Array]:
        """Views of these samples, which all islands must have recorded."""
        self._finish(stop)
        rows = slice(start - self.output.first, stop - self.output.first)
        return {"time": self.times[start:stop]} | self.views(rows, lane)

    def spare_row(self) -> tuple[slice, list[Array]]:
        """Where it is, and a view of it in each table."""
        return slice(self._rows - 1, self._rows), [rows[-1] for rows in self._sample_rows()]

    def impacts(self, until: float) -> Array:
        return events_of(self.world.record, until) if self.world else np.zeros((0, EVENT_COLUMNS))


def dry_run(
    spec: Description, tree: Tree, islands: Sequence[Island]
) -> tuple[list[Routine], list[ModelWarning]]:
    """Pack without compiling, to learn which routines a run needs and what is wrong with its parts."""
    check_sensors(spec, tree)
    routines: dict[Routine, int] = {}
    memory = Memory(FLOAT, lambda routine: routines.setdefault(routine, 0))
    run = PackedRun(memory, spec, tree, islands, check_settings(tree, duration=0.0, conserve=True))
    return list(routines), [warning for packed in run.singles for warning in packed.found_warnings]
