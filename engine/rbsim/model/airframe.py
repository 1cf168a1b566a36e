"""A craft and its rotors: the trim that holds it in a hover, and what they can do before and after any fail."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..errors import ModelError
from ..geometry.frames import Frame, turn_z_onto
from ..kernels.forces.air_rotors import disc_wrench
from ..kernels.language.values import leaves
from ..spec.animations import Animation
from ..spec.checks import Array
from ..spec.description import Description
from ..spec.flight import AnyRotor, HelicopterRotor, Rotor
from ..spec.joints import Free
from ..spec.machines import Motor
from .authority import PITCH, ROLL, THRUST, YAW, Authority, Steering, Unflyable
from .blades import HoveringRotor
from .pack_system import pose
from .tree import Tree

MOST_CONTROLS = 32
STANDARD_GRAVITY = 9.81
# For setting gains, a rotor without a top speed counts as lifting this many crafts.
_AMPLE = 2.0
_AXES = ("roll (about x)", "pitch (about y)", "yaw (about z)", "thrust")


@dataclass(frozen=True)
class Hover:
    """How a craft hovers.

    Attributes:
        thrust_to_weight: the most thrust that it can make without turning, over its weight with all it carries.
        controls: by name, the controls of its rotors that hold it still: speeds in rad/s, or pitches in radians.
            They are past their limits if it is too heavy.
    """

    thrust_to_weight: float
    controls: Mapping[str, float]


class Output(NamedTuple):
    """One control of a rotor. The control that gives an output u is `linear` u + `root` sqrt(u)."""

    name: str
    least: float
    most: float
    linear: float
    root: float
    lag: float


class Stage(NamedTuple):
    """What a craft can do from some time on. If the rotors that are left cannot hold it, `trouble` says why."""

    since: float
    authority: Authority
    lost: str = ""
    trouble: str = ""


def _outputs(rotor: AnyRotor) -> Iterator[Output]:
    first, *cyclic = rotor.control_names
    if isinstance(rotor, Rotor):
        k = rotor.thrust_coefficient
        yield Output(first, k * rotor.min_speed**2, k * rotor.max_speed**2, 0.0, k**-0.5, rotor.lag)
        return
    assert isinstance(rotor, HelicopterRotor)
    blades = HoveringRotor.of(rotor)
    least, most = map(blades.thrust, rotor.collective_limits)
    yield Output(first, least, most, blades.pitch_per_thrust, blades.pitch_per_root, 0.0)
    for name in cyclic:
        yield Output(name, -rotor.max_cyclic, rotor.max_cyclic, 1.0, 0.0, rotor.lag)


class Airframe:
    """A free body with the rotors that are fixed to it. `mount` is the craft's frame, with z along its thrust.

    `effects` and `shares` map outputs to (roll, pitch, yaw, thrust) in that frame, and back.
    """

    def __init__(self, spec: Description, tree: Tree, body: str) -> None:
        self.node = node = tree.node(body, "Craft")
        if not isinstance(node.joint, Free) or node.support:
            raise self._error("must be free to fly. Give it a Free joint, and no parent that moves.")
        self.rotors = [rotor for rotor in spec.parts_of(AnyRotor) if tree.nodes[rotor.body].carrier is node]
        self.outputs = [output for rotor in self.rotors for output in _outputs(rotor)]
        if not 4 <= len(self.outputs) <= MOST_CONTROLS:
            raise self._error(
                f"has {len(self.outputs)} rotor control(s), and steering takes 4 to {MOST_CONTROLS}. Give it four or "
                "more rotors, or a helicopter's main and tail rotor."
            )
        self._hubs = [
            tree.nodes[rotor.body].in_carrier.then(Frame.of(turn_z_onto(rotor.axis), rotor.position))
            for rotor in self.rotors
        ]
        held = {part.body for part in (*spec.parts_of(Motor), *spec.parts_of(Animation))}
        self.mass = tree.mass_beyond(node).volume
        self.rigid = tree.family(node, lambda child: not child.joint.nv or child.name in held)
        self.rigid_mass, self.center, inertia = tree.mass_beyond(node, set(self.rigid).__contains__)
        if not np.linalg.eigvalsh(inertia)[0] > 0:
            raise ModelError(node.lack_of_inertia(""), body)
        scale = 1 + sum(member.extra_mass for member in tree.family(node)) / self.mass
        self.gravity = scale * np.array(spec.gravity)
        self.weight = self.mass * (math.hypot(*spec.gravity) * max(scale, 0.0) or STANDARD_GRAVITY)
        self.size = 2 * max(float(np.linalg.norm(hub.position - self.center)) for hub in self._hubs)

        self._least = np.array([output.least for output in self.outputs])
        most = np.array([output.most for output in self.outputs])
        self.spans = np.where(most < math.inf, most - self._least, _AMPLE * self.weight)
        self._trim()
        self.inertia = self.mount.rotation.T @ inertia @ self.mount.rotation
        self.stages = self._find_stages()
        most_thrust = self.stages[0].authority.most_thrust
        self.thrust_to_weight = most_thrust / self.weight if most.min() < math.inf else math.inf

    def _error(self, problem: str) -> ModelError:
        return ModelError(f"Craft {self.node.name!r} {problem}", self.node.name)

    def _linearized(self, outputs: Array) -> tuple[Array, Array]:
        """The torque and force about the centre, in the body's axes, and their slopes in the outputs."""
        total = np.zeros(6)
        slopes: list[Array] = []
        for rotor, hub in zip(self.rotors, self._hubs, strict=True):
            own = outputs[len(slopes) : len(slopes) + len(rotor.control_names)]
            # Round-off in shorter steps would show in the derivatives of a run, which difference these again.
            steps = 1e-4 * np.diag(self.spans[len(slopes) : len(slopes) + len(own)])
            wrenches = _wrenches(rotor, hub, np.vstack([own, own + steps, own - steps]))
            wrenches[:, :3] += np.cross(hub.position - self.center, wrenches[:, 3:])
            total += wrenches[0]
            ahead, behind = np.split(wrenches[1:], 2)
            is_linear = isinstance(rotor, Rotor)
            slopes += (
                [wrenches[0] / own[0]]
                if is_linear and own[0]
                else [*(ahead - behind) / (2 * steps.sum(0))[:, None]]
            )
        return total, np.transpose(slopes)

    def _trim(self) -> None:
        """Newton's method, for outputs that make the weight and no torque, and for the way that they push."""
        lifts = np.array([output.root > 0 for output in self.outputs]) * self.spans
        self.trim: Array = self.weight * lifts / lifts.sum()
        for _ in range(200):
            wrench, slopes = self._linearized(self.trim)
            if (thrust := np.linalg.norm(wrench[3:])) < 1e-6 * self.weight:
                raise self._error("has rotors that push against one another. Point their axes the same way.")
            self.mount = Frame.of(turn_z_onto(wrench[3:] / thrust))
            into_craft = self.mount.rotation.T
            self.effects = np.vstack([into_craft @ slopes[:3], into_craft[2] @ slopes[3:]])
            self._check_rank()
            self.shares = self.spans[:, None] * np.linalg.pinv(self.effects * self.spans, rcond=1e-14)
            step = self.shares @ np.r_[-into_craft @ wrench[:3], self.weight - thrust]
            if (np.abs(step) < 1e-13 * self.spans).all():
                return
            self.trim = self.trim + step
        raise self._error(
            "cannot balance: no setting of its rotors lifts it without turning it. Put its centre of mass under or "
            "between them."
        )

    def _check_rank(self) -> None:
        lever = self.size or 1.0
        scaled = self.effects * self.spans / np.array([lever, lever, lever, 1.0])[:, None]
        directions, sizes, _ = np.linalg.svd(scaled)
        if sizes[-1] > 1e-5 * sizes[0]:
            return
        axis = int(np.abs(directions[:THRUST, -1]).argmax())
        fix = (
            "Give its rotors a torque coefficient, and make neighbours spin opposite ways."
            if axis == YAW
            else "Spread its rotors around its centre of mass, not along one line."
        )
        raise self._error(f"cannot control its {_AXES[axis]}. {fix}")

    def _lack_of_lift(self, authority: Authority) -> str:
        if authority.most_thrust <= self.weight * (1 + 1e-6):
            return (
                f"is too heavy to hover: it weighs {self.weight:.4g} N, and its rotors lift at most "
                f"{authority.most_thrust:.4g} N while they keep it level. Make it lighter, or its rotors faster or "
                "larger."
            )
        if authority.least_thrust >= self.weight:
            return (
                f"cannot stop climbing: it weighs {self.weight:.4g} N, and its rotors lift at least "
                f"{authority.least_thrust:.4g} N. Lower their least speed."
            )
        return ""

    def check_lift(self) -> None:
        if problem := self._lack_of_lift(self.stages[0].authority):
            raise self._error(problem)

    def _find_stages(self) -> list[Stage]:
        used = (self.trim - self._least) / self.spans
        steering = Steering(self.effects * self.spans, used, self.weight, self.size or 1.0, self.inertia)
        owners = [rotor for rotor in self.rotors for _ in rotor.control_names]
        # A main rotor goes on working when its engine fails, since the air turns it.
        is_main = [isinstance(rotor, HelicopterRotor) and self.lifts_with(rotor) for rotor in owners]
        stops = np.array(
            [None if main else rotor.fails_at for rotor, main in zip(owners, is_main, strict=True)],
            dtype=float,
        )
        try:
            stages = [Stage(0.0, steering.authority(np.zeros(len(stops), dtype=bool)))]
        except Unflyable as reason:
            raise self._error(str(reason)) from None
        for time in np.unique(stops[np.isfinite(stops)]).tolist():
            try:
                authority = steering.authority(stops <= time)
                trouble = self._lack_of_lift(authority)
            except Unflyable as reason:
                trouble = str(reason)
            if trouble:
                authority = stages[-1].authority._replace(yawing=0.0)
            lost = repr(owners[int(np.argmax(stops == time))].name)
            stages.append(Stage(time, authority, lost, trouble and trouble.split(". ")[0] + "."))
        return stages

    @cached_property
    def level_trim(self) -> Array:
        """The trim, moved within the limits if the spare rotors allow it."""
        outputs, authority = self.trim, self.stages[0].authority
        if authority.idle.any():
            outputs = np.where(authority.idle, self._least, outputs)
            rows = (self.effects * self.spans * ~authority.idle)[[ROLL, PITCH, THRUST]]
            lost = (self.effects @ (self.trim - outputs))[[ROLL, PITCH, THRUST]]
            return np.asarray(outputs + self.spans * (np.linalg.pinv(rows) @ lost))
        most, margin = self._least + self.spans, 1e-3 * self.spans
        for _ in range(0 if self._lack_of_lift(authority) else 1000):
            if ((self._least <= outputs) & (outputs <= most)).all():
                break
            inside = np.clip(outputs, self._least + margin, most - margin)
            outputs = inside - self.shares @ (self.effects @ (inside - self.trim))
        return outputs

    @cached_property
    def rotor_drag(self) -> float:
        """The drag of its propellers in a hover, for each m/s."""
        speeds = self.hover().controls
        return sum(
            rotor.edgewise_drag * abs(speeds[rotor.name]) for rotor in self.rotors if isinstance(rotor, Rotor)
        )

    def lifts_with(self, rotor: AnyRotor) -> bool:
        """Whether one of its rotors points about the way that it thrusts, as a tail rotor does not."""
        hub = self._hubs[[each.name for each in self.rotors].index(rotor.name)]
        return bool(hub.rotation[:, 2] @ self.mount.rotation[:, 2] > 0.7)

    @cached_property
    def main_rotor(self) -> HelicopterRotor | None:
        """A helicopter's largest."""
        found = [rotor for rotor in self.rotors if isinstance(rotor, HelicopterRotor) and rotor.max_cyclic]
        return max(found, key=lambda rotor: rotor.radius, default=None)

    @cached_property
    def tail(self) -> Array | None:
        """From a helicopter's centre to its tail rotor, in the craft's frame."""
        for rotor, hub in zip(self.rotors, self._hubs, strict=True):
            if self.main_rotor and not self.lifts_with(rotor):
                return np.asarray((hub.position - self.center) @ self.mount.rotation)
        return None

    @property
    def nose_angle(self) -> float:
        """From its x axis to the one of its axes that points away from its tail."""
        if self.tail is None:
            return 0.0
        return round(math.atan2(-self.tail[1], -self.tail[0]) / (math.pi / 2)) * math.pi / 2

    def hover(self) -> Hover:
        controls = {
            output.name: float(output.linear * level + output.root * math.copysign(abs(level) ** 0.5, level))
            for output, level in zip(self.outputs, self.level_trim, strict=True)
        }
        return Hover(self.thrust_to_weight, controls)


def _wrenches(rotor: AnyRotor, hub: Frame, outputs: Array) -> Array:
    """For each row of a rotor's outputs, its torque and force about its hub."""
    if isinstance(rotor, Rotor):
        axis = hub.rotation[:, 2]
        return outputs * np.r_[-rotor.spin * rotor.torque_coefficient / rotor.thrust_coefficient * axis, axis]
    assert isinstance(rotor, HelicopterRotor)
    blades, axes = HoveringRotor.of(rotor), pose(hub).rotation
    wrenches = [
        disc_wrench(axes, rotor.hub_stiffness, rotor.spin * blades.torque(row[0]), *(*row, 0.0, 0.0)[:3])
        for row in outputs
    ]
    return np.array([leaves(wrench) for wrench in wrenches])


def hover(spec: Description, body: str) -> Hover:
    """How the free body of that name hovers on the rotors that are fixed to it. It needs no compile.

    Raises a ModelError if they cannot steer it.
    """
    return Airframe(spec, Tree(spec), body).hover()
