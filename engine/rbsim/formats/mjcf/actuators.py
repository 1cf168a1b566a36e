"""Actuators as drives, one for each and in the file's order, so that the controls are MuJoCo's ctrl."""

from __future__ import annotations

import functools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...model.model import Spec
from ...spec.checks import Array
from .joints import linear_part
from .masses import mobility_matrix
from .references import Names, Reference, references
from .shortcuts import ACTUATORS, parameters
from .ties import Cord, by_body
from .tree import Freedom, Tree

_TRANSMISSIONS = ("joint", "jointinparent", "tendon", "site", "body", "cranksite")
_LAWS = {
    "gaintype": ("fixed", "affine"),
    "biastype": ("none", "affine"),
    "dyntype": ("none", "integrator", "filter", "filterexact"),
}


class _Output(NamedTuple):
    """What an actuator acts on."""

    on: Any  # as `add_drive` takes it
    fields: dict[str, Any]
    ratios: Mapping[Freedom, float | Array]
    holder: Freedom | Cord | None = None  # whose range and limit of effort count
    gear: float = 1.0


class Actuators:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._sources = [
            each for each in references(tree, "actuator", "actuator") if each.item.tag in ACTUATORS
        ]
        self._outputs = [self._output(source) for source in self._sources]
        self.pushed = {output.on for output in self._outputs if output and isinstance(output.on, str)}
        self._users = Counter(id(output.holder) for output in self._outputs if output)
        for source, output in zip(self._sources, self._outputs, strict=True):
            tree.register("actuator", source.name, source, source.item)
            armature, damping = (
                source.item.amount("armature"),
                linear_part(tree, source.item, "damping", source.label),
            )
            if output and isinstance(joint := output.holder, Freedom):
                joint.armature += armature * output.gear**2
                joint.damping += damping * output.gear**2
            elif armature or damping:
                tree.losses.add(
                    "The armature and damping of actuators that are not on a joint are left out", source.label
                )

    def __len__(self) -> int:
        return len(self._sources)

    def _output(self, source: Reference) -> _Output | None:
        item = source.item
        if (key := next(filter(item.has, _TRANSMISSIONS), None)) is None:
            raise item.error("acts on nothing. Give it a joint, a tendon or a site.")
        gear, target = item.numbers("gear", (1, 0, 0, 0, 0, 0), 1), source.find(key)
        if key == "site" and not item.has("refsite"):
            force, torque = gear.reshape(2, 3) @ target.frame.rotation.T
            return _Output(
                target.link.name, {"position": target.frame.position, "force": force, "torque": torque}, {}
            )
        if isinstance(target, Cord) and target.ratios:
            ratios = {joint: ratio * gear[0] for joint, ratio in target.ratios.items()}
            return _Output(by_body(ratios), {}, ratios, target, gear[0])
        if isinstance(target, Freedom) and target.kind in ("hinge", "slide"):
            return _Output({target.body: gear[0]}, {}, {target: gear[0]}, target, gear[0])
        if key == "joint" and target.kind == "ball":
            return _Output({target.body: gear[:3]}, {}, {target: gear[:3]})
        if key == "joint" and not gear[:3].any():
            return _Output(target.body, {"torque": gear[3:]}, {})
        return None

    def add_to(self, spec: Spec, controls: Sequence[float], activations: Sequence[float]) -> None:
        """With these at the start. There may be too few of either."""
        tree, levels = self._tree, iter(activations)
        names, idle = (
            Names(tree.named["actuator"]),
            tree.joints[0].body if tree.joints else next(iter(spec.bodies)),
        )
        disabled = tree.document.option.all_numbers("actuatorgroupdisable")
        for index, (source, output) in enumerate(zip(self._sources, self._outputs, strict=True)):
            item = source.item
            target = source.scope.name(item.text(next(filter(item.has, _TRANSMISSIONS))))
            fields: dict[str, Any] = {"name": source.name or names.fresh(target)}
            fields["target"] = controls[index] if index < len(controls) and controls[index] else None
            fields["control_range"] = item.range("ctrl") if tree.document.is_on("clampctrl") else None
            kinds = {key: item.text(key, options[0]).strip() for key, options in _LAWS.items()}
            has_state = kinds["dyntype"] != "none" or kinds["gaintype"] == "muscle"
            activation = next(levels, 0.0) if has_state else 0.0
            odd = next((kind for key, kind in kinds.items() if kind not in _LAWS[key]), None)
            if odd or output is None:
                which = (
                    f"of the kind {odd!r:.30}"
                    if odd
                    else "on spatial tendons, cranks, free joints, ball joints in their parents' axes, or between sites"
                )
                tree.losses.add(
                    f"Actuators {which} keep their controls, but do nothing", repr(fields["name"])
                )
            if (
                odd
                or output is None
                or item.whole("group") in disabled
                or not tree.document.is_on("actuation")
            ):
                spec.add_drive(idle, gain=0.0, **fields)
            else:
                fields |= output.fields | self._law(source, output, kinds) | {"activation": activation}
                spec.add_drive(output.on, **fields)

    def _law(self, source: Reference, output: _Output, kinds: dict[str, str]) -> dict[str, Any]:
        item, (gain, bias, dynamics) = source.item, parameters(source.item)
        law: dict[str, Any] = {"gain": gain[0], "effort_range": self._effort_range(source, output)}
        if kinds["gaintype"] == "affine":
            law["gain_slopes"] = gain[1:]
        if kinds["biastype"] == "affine":
            law |= {"bias": bias[0], "stiffness": 0 - bias[1], "damping": 0 - bias[2]}
            if gain[0] == -bias[1] and bias[2] > 0:
                law["damping"] = 2 * bias[2] * math.sqrt(max(gain[0], 0.0) * self._inertia(output))
        if kinds["dyntype"] != "none":
            law |= (
                {"integrates": True} if kinds["dyntype"] == "integrator" else {"lag": max(dynamics[0], 0.0)}
            )
            law["activation_range"] = item.range("act")
        if share := item.amount("inheritrange"):
            holder = output.holder
            own = holder.source.item if isinstance(holder, Cord) else holder.item if holder else None
            if not own or not (limits := own.range()):
                raise item.error("inherits a range from something that has none. Give that one.")
            ends = np.mean(limits) + np.array([-0.5, 0.5]) * np.ptp(limits) * share
            law["activation_range" if law.get("integrates") else "control_range"] = ends * getattr(
                holder, "unit", 1.0
            )
        return law

    @functools.cached_property
    def _mobility(self) -> tuple[Array, dict[Freedom, slice]]:
        return mobility_matrix(self._tree)

    def _inertia(self, output: _Output) -> float:
        """What it feels along its length at qpos0, with all other joints free."""
        matrix, places = self._mobility
        moment = np.zeros(len(matrix))
        for joint, ratio in output.ratios.items():
            moment[places[joint]] = ratio
        return 1 / (float(moment @ matrix @ moment) or math.inf)

    def _effort_range(self, source: Reference, output: _Output) -> Sequence[float] | None:
        """Its own, within that of the joint or the tendon that it acts on."""
        own, holder, losses = source.item.range("force"), output.holder, self._tree.losses
        if isinstance(holder, Cord):
            whole, gear = holder.source.item.range("actuatorfrc"), 1.0
            if any(joint.item.range("actuatorfrc") for joint in holder.ratios):
                losses.add("The actuatorfrcrange of joints does not limit actuators on tendons", source.label)
        else:
            whole, gear = holder.item.range("actuatorfrc") if holder else None, output.gear
        if not (whole and gear):
            return own
        if self._users[id(holder)] > 1:
            losses.add("An actuatorfrcrange limits each of these actuators, and not their sum", source.label)
        least, most = sorted(end / gear for end in whole)
        return [min(max(end, least), most) for end in own or (least, most)]
