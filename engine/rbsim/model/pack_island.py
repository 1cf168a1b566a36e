"""Packing an island for a run. The modules in `parts` add what acts on them."""

from __future__ import annotations

import enum
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..errors import ModelWarning, SimulationError
from ..kernels.breaking.guards import Guard
from ..kernels.constraints.rows import Row
from ..kernels.constraints.settling import Settling
from ..kernels.constraints.solver import Constraints
from ..kernels.control.controls import Control, Controls
from ..kernels.control.curves import Curve
from ..kernels.dynamics.aba import accelerate_links, accelerate_lone_body
from ..kernels.dynamics.kinematics import move_links
from ..kernels.dynamics.reactions import clear_applied, find_reactions
from ..kernels.dynamics.system import Body, State
from ..kernels.forces.exposure import Exposed
from ..kernels.forces.rotors import Disc
from ..kernels.integrators.methods import KUTTA, Method, new_method
from ..kernels.integrators.stepper import Stepper, evaluate
from ..kernels.integrators.stiffness import MethodChoice, choose_method
from ..kernels.language import Memory, Record, Routine, Scalar, Table, Task, fill
from ..kernels.sensing.accelerometers import Accelerometers
from ..kernels.stepping.advance import PAUSED, SmoothIsland
from ..kernels.stepping.recording import Output, Recording, record_coordinates, record_reactions, record_state
from ..kernels.stepping.short_periods import Clearance, OrderChoice, check_clearance, choose_order
from ..spec.checks import Array, Vector
from ..spec.description import Description
from ..spec.parts import Part
from ..spec.tracks import Track
from .caches import Caching
from .curves import Pieces, pieces_of
from .islands import Island
from .pack_system import PackedSystem, vec3
from .settings import FORGIVING_TOLERANCES, FREE_TOLERANCES, STIFF_TOLERANCES, Settings
from .surroundings import Surroundings
from .system_images import SystemImage
from .tree import Node, Tree

_FIRST_STEP = 1e-4
# The tolerance below which a stiff island's methods are of higher orders.
_FINEST_FOR_FIFTH_ORDER = 1e-8
# In seconds, in a control loop: the longest step, and the longest period for which a third-order one is tried.
_LARGEST_IN_LOOP, _BRIEF_PERIOD = 1e-2, 3.5e-3
# In tolerances, for a joint whose servo soon wipes errors out: its position, and its speed times the period.
_SERVO_LEEWAYS = 1e2, 60.0

RoutineCaller = Callable[[Routine, Record], None]


class Phase(enum.Enum):
    """When a task runs. The first seven make up one evaluation, in this order."""

    PREPARE = enum.auto()
    MOVE = enum.auto()
    CONTROL = enum.auto()
    FORCE = enum.auto()
    ACCELERATE = enum.auto()
    CONSTRAIN = enum.auto()
    ACCOUNT = enum.auto()

    JUMP = enum.auto()  # settling that is needed in contact too
    SETTLE = enum.auto()
    SWITCH = enum.auto()
    WATCH = enum.auto()
    POLISH = enum.auto()  # of a sample, before it is recorded
    RECORD = enum.auto()
    PROBE = enum.auto()
    LISTEN = enum.auto()  # after each solve of contact
    JOLT = enum.auto()  # before an impact at a limit or a rope changes the speeds
    START = enum.auto()  # run from Python, once


class Setup(NamedTuple):
    """What all the islands of a run share."""

    memory: Memory
    spec: Description
    tree: Tree
    settings: Settings
    method: Method
    controls: Table[float]
    output: Output
    probe: Output
    surroundings: Surroundings
    sizes: Mapping[Node, float]  # of the links that can collide


class PackedIsland(PackedSystem, Caching):
    """Parts add their tasks, breaks and states to it, and then it is sealed."""

    may_be_stiff = False  # it has a law that the implicit method takes implicitly
    method_choice: MethodChoice | None = None
    settling: Settling | None = None
    exposed: Table[Exposed] | None = None
    accelerometers: Accelerometers | None = None
    guards: Table[Guard] | None = None  # in the order of the island's `guarded`

    def __init__(self, setup: Setup, island: Island, record: SmoothIsland) -> None:
        touched = [setup.tree.nodes[name] for part in island.parts for name in part.bodies]
        layout = island.nodes, setup.spec.gravity, True, touched
        if len(island.carriers) < 2:
            super().__init__(setup.memory, *layout)
        else:
            scratch = Memory(setup.memory.scalar, setup.memory.locate)
            image = island.once(
                (SystemImage, scratch.scalar.name), lambda: SystemImage(PackedSystem(scratch, *layout))
            )
            self.memory, self.carriers, self.dof_nodes = setup.memory, image.carriers, image.dof_nodes
            (self.system, self.links, self.bodies), self._in_link = image.unpack(setup.memory), image.in_link
        self.setup, self.island, self.record = setup, island, record
        self.system.free_fall = vec3(island.free_fall(setup.spec.gravity))
        self.name, self.breaks = island.name, {math.inf}
        self.controls: dict[int, Table[Control]] = {}  # by the id of their actuator
        self.steering: Controls | None = None
        # The controls that hold the start: the row, "q" or "v", and the place in that.
        self.resting: list[tuple[int, str, int]] = []
        self.servoed: list[int] = []  # the freedoms that servos hold
        self._servo_states: list[int] = []
        self.discs: dict[str, Disc] = {}  # by the name of their rotor
        self.constraints: Constraints | None = None
        self.rows: Table[Row] | None = None  # all of theirs
        self.loop_rows: dict[int, list[int]] = {}  # places among those, by the id of their loop
        self.longest_kick = math.inf  # the longest step in contact for which its parts are stable
        self.found_warnings: list[ModelWarning] = []  # about the description
        self.starters: list[Callable[[RoutineCaller], None]] = []  # they run kernels before the first step
        self.reviewers: list[Callable[[], Iterable[ModelWarning]]] = []  # they look back on the run
        self.explainers: list[Callable[[], SimulationError | None]] = []  # they may know why it failed
        self.alarms: list[Callable[[], None]] = []  # they raise what its callbacks have caught
        self._tasks: dict[Phase, list[tuple[Routine, Record]]] = defaultdict(list)
        self._states: list[tuple[Record, str, float]] = []

        q, self.start_v = self.own_state(setup.settings.q, setup.settings.v)
        self.stepper = self.memory.record(
            Stepper,
            system=self.system,
            evaluate=evaluate,
            method=setup.method,
            tolerance=setup.settings.tolerance_or(FREE_TOLERANCES),
            largest_step=setup.settings.step,
            proposal=_FIRST_STEP,
            part_count=len(island.parts),
            q0=self.memory.numbers(Scalar, q),
        )
        recording = self.memory.record(Recording, system=self.system, output=setup.output)
        if island.parts:
            self.accept_forces()
        self.add(Phase.MOVE, move_links, self.system)
        self.add(
            Phase.ACCELERATE, accelerate_lone_body if island.is_lone_body else accelerate_links, self.system
        )
        self.add(Phase.RECORD, record_state, recording)
        self.add(Phase.RECORD, find_reactions, self.system)
        self.add(Phase.RECORD, record_reactions, recording)
        if setup.settings.controller:
            self.add(
                Phase.PROBE,
                record_coordinates,
                self.memory.record(Recording, system=self.system, output=setup.probe),
            )

    def add(self, phase: Phase, routine: Routine, record: Record, first: bool = False) -> None:
        tasks = self._tasks[phase]
        tasks.insert(0 if first else len(tasks), (routine, record))

    def accept_forces(self) -> None:
        """Make ready for laws that push its bodies."""
        if not any(routine is clear_applied for routine, _ in self._tasks[Phase.PREPARE]):
            self.add(Phase.PREPARE, clear_applied, self.system)

    def limit_kick(self, rate: float) -> None:
        """Declare a law whose quickest motion has this rate, in 1/s."""
        self.longest_kick = min(self.longest_kick, 0.5 / rate if rate > 0 else math.inf)

    def replace(self, phase: Phase, routine: Routine, record: Record) -> None:
        """Make this the only task of a phase."""
        self._tasks[phase] = [(routine, record)]

    def add_rows(
        self,
        phase: Phase,
        routine: Routine,
        kinds: tuple[type[Any], type[Any]],
        rows: list[dict[str, Any]],
        **more: Any,
    ) -> Any:
        """Add a routine whose record holds the system and a table of rows, and return that record."""
        record = self.memory.record(
            kinds[0], system=self.system, rows=self.memory.rows(kinds[1], rows), **more
        )
        self.add(phase, routine, record)
        return record

    def add_state(self, owner: Record, field: str, level: float = 0.0, is_servos: bool = False) -> int:
        """Point a field at a new State, and return its place in y."""
        place = 2 * len(self.dof_nodes) + len(self._states)
        self._states.append((owner, field, level))
        self._servo_states += [place] * is_servos
        return place

    def body(self, name: str | None) -> Body:
        return self.bodies[None if name is None else self.setup.tree.nodes[name]]

    def controls_of(self, actuator: Part) -> Table[Control]:
        return self.controls[id(actuator)]

    def curve(self, given: float | Vector | Track | Pieces) -> Curve:
        pieces = given if isinstance(given, Pieces) else pieces_of(given)
        self.breaks.update(pieces.knots.tolist())
        return pieces.pack(self.memory)

    def tasks(self, *phases: Phase) -> Table[Task]:
        return self.memory.tasks([task for phase in phases for task in self._tasks.get(phase, ())])

    @property
    def is_steered(self) -> bool:
        """Whether a control loop keeps correcting it, so that its steps need fewer digits."""
        return self.setup.settings.is_brisk and self.steering is not None

    @property
    def state_count(self) -> int:
        return 2 * len(self.dof_nodes) + len(self._states) + 1

    @property
    def tangent_names(self) -> list[str]:
        """What each entry of y is, up to the work."""
        return [
            *"q" * len(self.dof_nodes),
            *"v" * len(self.dof_nodes),
            *(field for _, field, _ in self._states),
        ]

    def _offer_implicit_method(self) -> list[Method]:
        settings = self.setup.settings
        has_stops = self.constraints is not None and len(self.constraints.bounded) > 0
        tolerance = settings.tolerance_or(FORGIVING_TOLERANCES if has_stops else STIFF_TOLERANCES)
        tolerance = max(tolerance, self.stepper.tolerance)
        names = ("dopri5", "implicit5") if tolerance >= _FINEST_FOR_FIFTH_ORDER else ("dop853", "implicit6")
        explicit, implicit = methods = [new_method(self.memory, name) for name in names]
        self.method_choice = self.memory.record(
            MethodChoice,
            stepper=self.stepper,
            explicit=explicit,
            implicit=implicit,
            tolerance=tolerance,
            period=settings.period * self.is_steered,
        )
        self.record.choosers = self.memory.tasks([(choose_method, self.method_choice)])
        return methods

    def seal(self) -> None:
        memory, method, tasks, shared = self.memory, self.setup.method, self.tasks, self.setup.surroundings
        stages, dense_rows = len(method.nodes), method.dense_rows
        if self.is_steered:
            self.stepper.tolerance = self.setup.settings.tolerance_or(FORGIVING_TOLERANCES)
        if self.may_be_stiff and self.setup.settings.is_automatic:
            for other in self._offer_implicit_method():
                stages, dense_rows = max(stages, len(other.nodes)), max(dense_rows, other.dense_rows)
        self.system.states = memory.table(State, len(self._states))
        for (owner, field, _), state in zip(self._states, self.system.states, strict=True):
            setattr(owner, field, state)
        y0 = np.concatenate([0 * self.start_v, self.start_v, [level for *_, level in self._states], [0.0]])
        fill(
            self.stepper,
            laws=tasks(*list(Phase)[: Phase.ACCOUNT.value]),
            y0=memory.numbers(Scalar, y0),
            y1=memory.table(Scalar, len(y0)),
            y=memory.table(Scalar, len(y0)),
            slopes=memory.table(Scalar, len(y0) * (stages + 1)),
            dense=memory.table(Scalar, len(y0) * dense_rows),
        )
        fill(
            self.record,
            stepper=self.stepper,
            output=self.setup.output,
            breaks=shared.break_table
            if self.breaks == shared.breaks
            else memory.numbers(float, sorted(self.breaks)),
            settlers=tasks(Phase.JUMP, Phase.SETTLE),
            switches=tasks(Phase.SWITCH),
            watchers=tasks(Phase.WATCH),
            recorders=tasks(Phase.POLISH, Phase.RECORD),
            probes=tasks(Phase.PROBE),
        )
        if self.setup.settings.period and not (self.carriers or self._states):
            fill(self.record, is_idle=True, status=PAUSED)
        if self.is_steered:
            self._suit_control_loop()
        if self.settling:
            self.settling.listeners = tasks(Phase.JOLT)
        for routine, _ in self._tasks.get(Phase.START, ()):
            memory.locate(routine)

    def _suit_control_loop(self) -> None:
        memory, stepper, record, period = self.memory, self.stepper, self.record, self.setup.settings.period
        largest = min(stepper.largest_step, _LARGEST_IN_LOOP)
        fill(stepper, method=new_method(memory, "dopri5"), largest_step=largest, proposal=period)
        if self.servoed or self._servo_states:
            nv, leeways = len(self.dof_nodes), np.ones(self.state_count)
            leeways[self.servoed] = _SERVO_LEEWAYS[0]
            leeways[[nv + index for index in self.servoed] + self._servo_states] = _SERVO_LEEWAYS[1] / min(
                period, _LARGEST_IN_LOOP
            )
            stepper.leeways = memory.numbers(float, leeways)
        if period <= _BRIEF_PERIOD:
            methods = {"brief": new_method(memory, KUTTA), "usual": stepper.method}
            choice = memory.record(OrderChoice, stepper=stepper, period=period, **methods)
            choice.others = memory.tasks([(choose_method, self.method_choice)] if self.method_choice else [])
            stepper.method, record.choosers = choice.brief, memory.tasks([(choose_order, choice)])
        constraints = self.constraints or memory.record(Constraints)
        if not (len(constraints.equalities) or self._tasks.get(Phase.JUMP)):
            clearance = memory.record(Clearance, island=record, constraints=constraints)
            record.clearers = memory.tasks([(check_clearance, clearance)])

    def run_start_tasks(self, run: RoutineCaller) -> None:
        for task in self._tasks[Phase.START]:
            run(*task)

    @property
    def speeds(self) -> Array:
        """A view of the speeds at the step's start."""
        return self.stepper.y0.lanes[len(self.dof_nodes) : 2 * len(self.dof_nodes), 0]

    def put_start(self, q: Array, v: Array, lane: int = 0) -> None:
        """Start from these coordinates of the whole model, in one lane of a pack."""
        self.stepper.q0.lanes[:, lane], self.start_v = self.own_state(q, v)
        self.stepper.y0.lanes[len(self.dof_nodes) : 2 * len(self.dof_nodes), lane] = self.start_v

    def hold_start(self, q: Array, v: Array) -> None:
        """Have the motors that have no target hold these coordinates of the whole model."""
        if self.steering and self.resting:
            lanes, state = self.steering.rows.columns("resting"), {"q": q, "v": v}
            for row, name, place in self.resting:
                lanes[row, : self.memory.scalar.width] = state[name][place]

    @property
    def has_levels(self) -> bool:
        return bool(self._states)

    def levels_at(self, time: float) -> Array:
        """Its states besides q and v, at a time within a tick of its last evaluation."""
        states = self.system.states
        return states.column("level") + states.column("rate") * (time - self.system.time)

    def put_levels(self, levels: Array) -> None:
        """Start its states besides q and v from these, if they are as many."""
        if len(levels) == len(self._states):
            self.stepper.y0.lanes[2 * len(self.dof_nodes) : -1, 0] = levels

    def culprit(self) -> str:
        """The body whose freedom or state stopped the run."""
        nv, worst = len(self.dof_nodes), self.stepper.worst
        return self.dof_nodes[worst % nv if worst < 2 * nv else 0].name
