"""Changing what a Spec holds, while all that refers to it stays right. `model/editing` adds what needs geometry."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from typing import Any

from ..errors import ModelError
from .bodies import Body
from .fields import FieldParts, ForceField
from .glue import Glue, GlueParts
from .goals import Goal, GoalParts
from .instances import InstanceParts
from .keyframes import KeyframeParts, NamedState
from .machines import Actuator, Coupling, Motor
from .parts import Part
from .references import Rename, depends_on, renamed, title_of, trimmed, unmet_needs, without
from .scene import known
from .sensors import Sensor, SensorParts

# The attributes that hold a Spec's entries, apart from its bodies and parts.
ENTRY_LISTS = ("_sensors", "_goals", "glues", "instances", "fields", "_keyframes")
_MOST_NAMED = 5


class Editing(SensorParts, KeyframeParts, GoalParts, FieldParts, GlueParts, InstanceParts):
    def remove(self, what: str | Part | Sensor | Goal | Glue | ForceField) -> None:
        """Take out a body by its name, or an entry such as `spec.motors[0]`, with all that cannot work without it.

        With a body go those that hang on it, and every part, sensor and goal on any of them.
        """
        if isinstance(what, str):
            gone = self._family(known(what, self._bodies, "remove"))
            lost = [part for part in self._parts if without(part, gone) is None]
            self._bodies = {name: body for name, body in self._bodies.items() if name not in gone}
            self._exclusions = {key: pair for key, pair in self._exclusions.items() if key.isdisjoint(gone)}
            self._throws = tuple(name for name in self._throws if name not in gone)
            self._change_entries(lambda entry: without(entry, gone))
        else:
            lost = [self._held(what)]
        while lost:
            self._drop(lost)
            entries, needed = self._entries(), [part for part in lost if isinstance(part, Actuator)]
            lost = [entry for entry in entries if any(depends_on(entry, part) for part in needed)]
        self._trim_keyframes()

    def _trim_keyframes(self, bodies: Collection[str] = (), controls: Collection[str] = ()) -> None:
        """Keep in them only what is still there, and not these, whose numbers have a new meaning."""
        if self._keyframes:
            moving = {name for name, body in self._bodies.items() if body.joint.nv}.difference(bodies)
            steering = set(self._names()["control"]).difference(controls)
            kept = (trimmed(state, moving, steering) for state in self._keyframes)
            self._keyframes = tuple(state for state in kept if state.others or state.controls)

    def geared_to(self, body: str) -> dict[str, float]:
        """A body and those that are coupled to it, each with how far its joint moves for a unit of that body's."""
        ratios, gears = {body: 1.0}, self.parts_of(Coupling)
        while True:
            count = len(ratios)
            for gear in gears:
                if gear.other in ratios:
                    ratios.setdefault(gear.body, gear.ratio * ratios[gear.other])
                elif gear.body in ratios and gear.ratio:
                    ratios[gear.other] = ratios[gear.body] / gear.ratio
            if len(ratios) == count:
                return ratios

    def _held(self, what: object) -> Any:
        alike = [entry for entry in self._entries() if type(entry) is type(what) and entry == what]
        if not alike:
            raise ModelError(
                f"remove: this Spec does not hold {what!r:.80}. Give a body's name, or an entry such as spec.motors[0]."
            )
        return next((entry for entry in alike if entry is what), alike[0])

    def _drop(self, entries: Iterable[object]) -> None:
        taken = set(map(id, entries))
        self._change_entries(lambda entry: None if id(entry) in taken else entry)

    def _family(self, root: str) -> dict[str, None]:
        """A body and all that hang on it."""
        found = {root: None}
        for body in self._bodies.values():
            if body.parent in found:
                found[body.name] = None
        return found

    def _entries(self) -> list[Any]:
        return [*self._parts, *(entry for held in ENTRY_LISTS for entry in getattr(self, held))]

    def _change_entries(self, change: Callable[[Any], Any]) -> None:
        """Put what `change` gives in the place of each entry. None takes it out."""
        parts = {id(part): change(part) for part in self._parts}
        self._parts = [new for part in self._parts if (new := parts[id(part)]) is not None]
        self._single = {
            (kind, new.name if new.is_named else new.body): new
            for (kind, _), part in self._single.items()
            if (new := parts[id(part)]) is not None
        }
        for held in ENTRY_LISTS:
            setattr(self, held, tuple(new for new in map(change, getattr(self, held)) if new is not None))

    @contextlib.contextmanager
    def _undone_by_error(self) -> Iterator[None]:
        before = copy.copy(self)
        try:
            yield
        except BaseException:
            self.__dict__ = vars(before)
            raise

    def _rename(self, body: Rename, other: Rename = str) -> None:
        self._bodies = {body(name): renamed(own, body, other) for name, own in self._bodies.items()}
        pairs = [(body(first), body(second)) for first, second in self._exclusions.values()]
        self._exclusions = {frozenset(pair): pair for pair in pairs}
        self._throws = tuple(map(body, self._throws))
        before = self._names()["control"]
        self._change_entries(lambda entry: renamed(entry, body, other))
        controls = dict(zip(before, self._names()["control"], strict=True))
        self._keyframes = tuple(
            replace(state, control_names=tuple(controls.get(name, name) for name in state.control_names))
            for state in self._keyframes
        )

    def _put_in_place_of(self, body: Body) -> None:
        """Replace the body of that name. Under a parent that came later, it and its family move to the end."""
        family = self._family(body.name)
        if body.parent is not None:
            if known(body.parent, self._bodies, f"Parent of {body.name!r}") in family:
                message = (
                    f"Body {body.name!r} cannot hang on {body.parent!r}, which it carries. Choose another."
                )
                raise ModelError(message, body.name)
            if (order := list(self._bodies)).index(body.parent) > order.index(body.name):
                self._bodies.update([(name, self._bodies.pop(name)) for name in family])
        self._bodies[body.name] = body

    def _check_needs(self, name: str, fix: str) -> None:
        """Refuse a body that no longer suits what is on it."""
        body, motors = self._bodies[name], {motor.body: motor for motor in self.parts_of(Motor)}
        for entry in self._entries():
            for need in unmet_needs(entry, body, self._bodies, motors):
                raise ModelError(f"{title_of(entry)} needs {name!r} to have {need}. {fix}", name)
        if name in self._throws and not body.joint.nv:
            raise ModelError(f"Throw of {name!r} needs a joint that moves. {fix}", name)

    def _names(self) -> dict[str, Iterable[str]]:
        """All the names that must not come twice, by kind."""
        bodies = self._bodies.values()
        return {
            "body": self._bodies,
            "joint": [body.joint.name or body.name for body in bodies if body.joint.nv],
            "control": [name for part in self.parts_of(Actuator) for name in part.control_names],
            "part": [vars(part)["name"] for part in self._parts if part.is_named],
            "sensor": [sensor.name for sensor in self._sensors],
            "set of instances": [each.name for each in self.instances],
        }

    def _refuse_clashes(self, other: Editing) -> None:
        own = self._names()
        for kind, names in other._names().items():
            taken = set(own[kind])
            if twice := [name for name in names if name in taken]:
                listed = ", ".join(map(repr, twice[:_MOST_NAMED])) + " and more" * (len(twice) > _MOST_NAMED)
                raise ModelError(
                    f"attach: there is already a {kind} named {listed}. Give a prefix of its own, such as 'left_'.",
                    twice[0] if kind == "body" else None,
                )

    def _take_in(self, other: Editing) -> None:
        """Add the bodies and entries of another, as they are. Keyframes of one name become one."""
        for body in other._bodies.values():
            self.put_body(body)
        self._parts += other._parts
        self._single |= other._single
        self._exclusions |= other._exclusions
        for held in (*ENTRY_LISTS, "_throws"):
            setattr(self, held, getattr(self, held) + getattr(other, held))
        states: dict[str, NamedState] = {}
        for state in self._keyframes:
            if first := states.get(state.name):
                lists = {
                    field: getattr(first, field) + rows
                    for field, rows in vars(state).items()
                    if field != "name"
                }
                states[state.name] = replace(first, **lists)
            else:
                states[state.name] = state
        self._keyframes = tuple(states.values())
