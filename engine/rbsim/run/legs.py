"""A leg: a run of what is left of a model after some breaks, seen in the coordinates of the whole."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..geometry.frames import Frame
from ..geometry.winding import Indices
from ..model.breaking.holds import Hold, key_of
from ..model.contact.plan import are_one_mechanism
from ..model.contact.wreckage import Rubble, Wreckage
from ..model.model import Model
from ..model.settings import Settings
from ..spec.animations import Animation
from ..spec.checks import Array
from ..spec.glue import Break
from .runner import Runner
from .state import State, at_rest, free_coordinates

# Of the worst overload: holds that reach this much at the same time break with it.
_ALIKE = 1 - 1e-6


def _places(names: Sequence[str], among: Sequence[str]) -> Indices:
    """Two rows: the places in each list of the names that both have."""
    found = {name: place for place, name in enumerate(among)}
    pairs = [(place, found[name]) for place, name in enumerate(names) if name in found]
    return np.array(pairs, dtype=np.int64).reshape(-1, 2).T


def _columns_of(spans: Sequence[tuple[slice, slice]]) -> Indices:
    """Two rows: the places in the first of each pair of spans, and in the second."""
    pairs = [(old.start + at, new.start + at) for old, new in spans for at in range(old.stop - old.start)]
    return np.array(pairs, dtype=np.int64).reshape(-1, 2).T


def point_of(hold: Hold, model: Model, row: Array) -> Array:
    """Where it is, when its body has that row."""
    return Frame(row[3:7], row[:3]).point(model.tree.start_pose(hold.body).inverse().point(hold.point))


class Leg:
    """`settings.times` are its own. `start` is of the whole model, and is None at time zero.

    `animations` are as in `Model.after`.
    """

    def __init__(
        self,
        model: Model,
        settings: Settings,
        start: State | None,
        breaks: Sequence[Break],
        animations: Mapping[str, Animation],
    ) -> None:
        self._whole, self.breaks = model, tuple(breaks)
        self.model = own = model.after({key_of(event) for event in breaks}, animations)
        self._q = (start or settings).q
        nodes = list(zip(model.tree.nodes.values(), own.tree.nodes.values(), strict=True))
        self._freed = [node for old, node in nodes if type(old.joint) is not type(node.joint)]
        kept = [(old, node) for old, node in nodes if type(old.joint) is type(node.joint)]
        self._columns = {
            "q": _columns_of([(old.q, node.q) for old, node in kept]),
            "v": _columns_of([(old.v, node.v) for old, node in kept]),
        }
        self._columns |= dict.fromkeys(
            ("controls", "efforts"), _places(model.control_names, own.control_names)
        )
        # Paths and targets go by the first start.
        q, v = self._own_state(settings.q, settings.v, {})
        settings = replace(settings, q=q, v=v, controls=settings.controls[:, self._columns["controls"][0]])
        if self._freed and (controller := settings.controller):
            columns = self._columns["controls"][0]
            settings = replace(
                settings,
                controller=lambda time, q, v, look: np.atleast_1d(
                    controller(
                        time, self.whole("q", q), self.whole("v", v), lambda: self._whole_sample(look())
                    )
                )[columns],
            )
        if start:
            q, v = self._own_state(start.q, start.v, start.loose)
            control = start.control and start.control._replace(
                held=start.control.held[self._columns["controls"][0]]
            )
            start = replace(start, q=q, v=v, control=control, model=start.model if own is model else own)
            if own is not model and start.contact:
                start = replace(start, contact=start.contact._replace(still_times={}))
        self.runner = Runner(own, settings, start=start, wreckage=self._wreckage() if breaks else None)

    def _own_state(self, whole_q: Array, whole_v: Array, loose: Mapping[str, Array]) -> tuple[Array, Array]:
        q, v = self.model.start_q.copy(), self.model.start_v.copy()
        q[self._columns["q"][1]] = whole_q[self._columns["q"][0]]
        v[self._columns["v"][1]] = whole_v[self._columns["v"][0]]
        for node in self._freed:
            q[node.q], v[node.v] = free_coordinates(loose.get(node.name, at_rest(node.start_pose)))
        return q, v

    def _wreckage(self) -> Wreckage:
        unbroken = self._whole.after(())
        return Wreckage(self._were_joined, Rubble.of(unbroken.tree, unbroken.contact_plan.bonds, self.breaks))

    def _were_joined(self, first: int, second: int) -> bool:
        names, whole = self._whole.body_names, self._whole.tree.nodes
        ends = {names[first], names[second]}
        return are_one_mechanism(*(whole[name] for name in ends)) or any(
            event.kind == "loop" and {event.body, event.other} == ends for event in self.breaks
        )

    def whole(self, name: str, rows: Array) -> Array:
        """One of a run's arrays in the columns of the whole. A broken joint stays as it last was."""
        if not self._freed or name not in self._columns:
            return rows
        width = {"q": len(self._q), "v": len(self._whole.start_v)}.get(name, len(self._whole.control_names))
        found = np.zeros((*rows.shape[:-1], width)) + (self._q if name == "q" else 0.0)
        found[..., self._columns[name][0]] = rows[..., self._columns[name][1]]
        return found

    def _whole_sample(self, sample: Mapping[str, Array]) -> dict[str, Array]:
        return {name: self.whole(name, rows) for name, rows in sample.items()}

    def breaks_until(self, time: float) -> tuple[Break, ...]:
        """Those from before it, and its own bonds'."""
        world = self.runner.packed.world
        return (*self.breaks, *(world.glue.breaks(time) if world and world.glue else ()))

    def rows(self, sample: int) -> Array:
        """Those of all bodies."""
        return self.runner.packed.samples(sample, sample + 1)["bodies"][0]

    def state(self, sample: int) -> State:
        """Of the whole model, at a sample that has just been done. Whatever may break loose has its row."""
        own, rows, nodes = self.runner.save(sample), self.rows(sample), self._whole.tree.nodes
        control = own.control and own.control._replace(held=self.whole("controls", own.control.held))
        return replace(
            own,
            q=self.whole("q", own.q),
            v=self.whole("v", own.v),
            model=self._whole,
            control=control,
            breaks=self.breaks_until(own.time),
            loose={
                hold.body: rows[nodes[hold.body].index].copy()
                for hold in self._whole.holds
                if hold.key[0] == "joint"
            },
        )

    def first_overload(self) -> tuple[float, list[Hold]]:
        """When its guards say that something must break, and what. The time is infinite if nothing must."""
        found = []
        for packed in self.runner.packed.singles:
            for hold, guard in zip(packed.island.guarded, packed.guards or (), strict=False):
                if (time := guard.time) < math.inf:
                    if -math.inf < guard.safe_time < time:
                        time -= (
                            (time - guard.safe_time)
                            * (guard.overload - 1)
                            / (guard.overload - guard.safe_load)
                        )
                    found.append((float(time - guard.lead), guard.overload, hold))
        first, worst = min(((time, -overload) for time, overload, _ in found), default=(math.inf, 0.0))
        return first, [
            hold for time, overload, hold in found if time <= first + 1e-9 and overload >= -worst * _ALIKE
        ]
