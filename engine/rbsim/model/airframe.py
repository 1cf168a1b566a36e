"""What a craft's rotors can do: the trim that holds it in a hover, and the room that is left to steer.

The outputs of the rotors (thrusts, and the tilts of a helicopter's disc) lie in a box, so the thrusts and torques
that they can make together are its image, a zonotope. Its facets give exact limits, for any layout.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..errors import ModelError
from ..geometry.frames import Frame, turn_z_onto
from ..kernels.forces.rotors import Blades, disc_wrench, thrust_at
from ..kernels.language.values import leaves
from ..spec.checks import Array
from ..spec.description import Description
from ..spec.flight import AnyRotor, HelicopterRotor, Rotor
from ..spec.joints import Free
from ..spec.machines import Animation, Motor
from .pack_system import pose
from .tree import Tree

MOST_CONTROLS = 32
LIFT_SLOPE, PROFILE_DRAG = 5.7, 0.01
STANDARD_GRAVITY = 9.81
# For setting gains, a rotor without a top speed counts as lifting this many crafts.
_AMPLE = 2.0
_ROLL, _PITCH, _YAW, _THRUST = range(4)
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


def blades_of(rotor: HelicopterRotor) -> Blades:
    """The constants of a helicopter's rotor.

    With C = T / unit: collective = 6 C / (solidity slope) + 1.5 inflow, and inflow = sqrt(C / 2).
    """
    unit = rotor.air_density * math.pi * rotor.radius**4 * rotor.speed**2
    inflow_per_root = 1 / math.sqrt(2 * unit)
    return Blades(
        6 / (rotor.solidity * LIFT_SLOPE * unit),
        1.5 * inflow_per_root,
        rotor.solidity * PROFILE_DRAG / 8 * unit * rotor.radius,
        inflow_per_root * rotor.radius,
        rotor.hub_stiffness,
    )


def _outputs(rotor: AnyRotor) -> Iterator[Output]:
    first, *cyclic = rotor.control_names
    if isinstance(rotor, Rotor):
        k = rotor.thrust_coefficient
        yield Output(first, k * rotor.min_speed**2, k * rotor.max_speed**2, 0.0, k**-0.5, rotor.lag)
        return
    assert isinstance(rotor, HelicopterRotor)
    blades = blades_of(rotor)
    least, most = (thrust_at(blades, limit) for limit in rotor.collective_limits)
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
        self.rigid_mass, self.center, inertia = tree.mass_beyond(
            node, lambda child: not child.joint.nv or child.name in held
        )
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
        self._find_facets()
        self.least_thrust, self.most_thrust = self._thrust_range()
        self.thrust_to_weight = self.most_thrust / self.weight if most.min() < math.inf else math.inf

    def _error(self, problem: str) -> ModelError:
        return ModelError(f"Craft {self.node.name!r} {problem}", self.node.name)

    def _linearized(self, outputs: Array) -> tuple[Array, Array]:
        """The torque and force about the centre, in the body's axes, and their slopes in the outputs."""
        total = np.zeros(6)
        slopes: list[Array] = []
        for rotor, hub in zip(self.rotors, self._hubs, strict=True):
            own = outputs[len(slopes) : len(slopes) + len(rotor.control_names)]
            steps = 1e-6 * np.diag(self.spans[len(slopes) : len(slopes) + len(own)])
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
        raise self._unbalanced()

    def _check_rank(self) -> None:
        lever = self.size or 1.0
        scaled = self.effects * self.spans / np.array([lever, lever, lever, 1.0])[:, None]
        directions, sizes, _ = np.linalg.svd(scaled)
        if sizes[-1] > 1e-5 * sizes[0]:
            return
        axis = int(np.abs(directions[:_THRUST, -1]).argmax())
        fix = (
            "Give its rotors a torque coefficient, and make neighbours spin opposite ways."
            if axis == _YAW
            else "Spread its rotors around its centre of mass, not along one line."
        )
        raise self._error(f"cannot control its {_AXES[axis]}. {fix}")

    def _unbalanced(self) -> ModelError:
        return self._error(
            "cannot balance: no speeds of its rotors lift it without turning it. Put its centre of mass between "
            "them, and make neighbours spin opposite ways."
        )

    def _find_facets(self) -> None:
        """Find the facets of the set of wrenches that the rotors can make.

        Each is normal to three of the box's edges. `_slack` is the hover's distance inside it.
        """
        edges = self.effects * self.spans
        self._units = np.linalg.norm(edges, axis=1)
        triples = (edges.T / self._units)[list(itertools.combinations(range(len(self.spans)), 3))]
        normals = np.linalg.svd(triples)[2][:, -1]
        self._normals = np.vstack([normals, -normals]) / self._units
        along, used = self._normals @ edges, (self.trim - self._least) / self.spans
        self._slack = np.maximum(along * (1 - used), -along * used).sum(axis=1)

    def _room(self, direction: Array) -> float:
        """How far from the hover the wrench can go that way."""
        closing = self._normals @ direction
        facing = closing > 1e-9 * np.abs(closing).max()
        return float((self._slack[facing] / closing[facing]).min())

    def _thrust_range(self) -> tuple[float, float]:
        up = np.eye(4)[_THRUST]
        least, most = self.weight - self._room(-up), self.weight + self._room(up)
        between = self._slack - self._normals @ up * ((least + most) / 2 - self.weight)
        if most < 1e-6 * self.weight or between.min() < 1e-6:
            raise self._unbalanced()
        return least, most

    def check_lift(self) -> None:
        if self.most_thrust <= self.weight * (1 + 1e-6):
            raise self._error(
                f"is too heavy to hover: it weighs {self.weight:.4g} N, and its rotors lift at most "
                f"{self.most_thrust:.4g} N while they keep it level. Make it lighter, or its rotors faster or larger."
            )
        if self.least_thrust >= self.weight:
            raise self._error(
                f"cannot stop climbing: it weighs {self.weight:.4g} N, and its rotors lift at least "
                f"{self.least_thrust:.4g} N. Lower their least speed."
            )

    def angular_authority(self) -> tuple[float, float]:
        """The angular accelerations that it can make in a hover: of tilt, in the worst direction, and of yaw."""
        ways = [(math.cos(angle), math.sin(angle), 0.0) for angle in np.arange(8) * math.tau / 8]
        # Tilt may take what it needs from yaw, so only the torque across the thrust counts.
        tilt = min(self._room(np.r_[self.inertia[:2] @ way, 0, 0]) for way in ways)
        return tilt, min(self._room(np.r_[self.inertia[2] * side, 0]) for side in (1, -1))

    def level_trim(self) -> Array:
        """The trim, moved within the limits if the spare rotors allow it."""
        outputs, most = self.trim, self._least + self.spans
        margin = 1e-3 * self.spans
        for _ in range(1000 if self.least_thrust < self.weight < self.most_thrust else 0):
            if ((self._least <= outputs) & (outputs <= most)).all():
                break
            inside = np.clip(outputs, self._least + margin, most - margin)
            outputs = inside - self.shares @ (self.effects @ (inside - self.trim))
        return outputs

    def hover(self) -> Hover:
        controls = {
            output.name: float(output.linear * level + output.root * math.copysign(abs(level) ** 0.5, level))
            for output, level in zip(self.outputs, self.level_trim(), strict=True)
        }
        return Hover(self.thrust_to_weight, controls)


def _wrenches(rotor: AnyRotor, hub: Frame, outputs: Array) -> Array:
    """For each row of a rotor's outputs, its torque and force about its hub."""
    if isinstance(rotor, Rotor):
        axis = hub.rotation[:, 2]
        return outputs * np.r_[-rotor.spin * rotor.torque_coefficient / rotor.thrust_coefficient * axis, axis]
    assert isinstance(rotor, HelicopterRotor)
    blades, axes = blades_of(rotor), pose(hub).rotation
    return np.array([leaves(disc_wrench(blades, axes, rotor.spin, *(*row, 0.0, 0.0)[:3])) for row in outputs])


def hover(spec: Description, body: str) -> Hover:
    """How the free body of that name hovers on the rotors that are fixed to it. It needs no compile.

    Raises a ModelError if they cannot steer it.
    """
    return Airframe(spec, Tree(spec), body).hover()
