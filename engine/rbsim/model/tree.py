"""Bodies in order and in coordinates, and the links that they make."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain

import numpy as np

from ..errors import ModelError
from ..geometry.frames import Frame, cross, turn_about, turn_z_onto
from ..geometry.mesh_mass import Solid
from ..spec.animations import Animation, Lead
from ..spec.bodies import Body, naming_body
from ..spec.checks import ORIGIN, Array, Vector, quaternion
from ..spec.description import Description
from ..spec.flight import AnyRotor
from ..spec.joints import Free, Helical, Joint, OneFreedomJoint, Planar, Prismatic, Revolute, Spherical
from ..spec.machines import Actuator, Loop
from ..spec.scene import known
from ..spec.space import Thruster
from .caches import Caching
from .curves import pieces_of
from .mass import BodyMasses, MassProperties, fuelled

# Of the names of a joint's entries in q and in v. One with a single freedom has none.
_SUFFIXES: dict[type[Joint], tuple[tuple[str, ...], tuple[str, ...]]] = {
    Planar: ((".x", ".y", ".angle"), (".x", ".y", ".angle")),
    Spherical: ((".qw", ".qx", ".qy", ".qz"), (".rx", ".ry", ".rz")),
    Free: ((".x", ".y", ".z", ".qw", ".qx", ".qy", ".qz"), (".x", ".y", ".z", ".rx", ".ry", ".rz")),
}
_NO_SUFFIXES = ("",), ("",)


@dataclass(eq=False, slots=True)
class Node:
    """A body, placed. `carrier` is the nearest body with a freedom, itself included; None is the world."""

    body: Body
    name: str
    joint: Joint
    index: int
    parent: Node | None
    mass: MassProperties  # at the start
    dry: MassProperties  # without propellant
    q: slice
    v: slice
    start_pose: Frame  # in the world
    in_carrier: Frame
    carrier: Node | None = None
    welded: list[Node] = field(default_factory=list)  # of a carrier: all that it carries, itself first

    @property
    def support(self) -> Node | None:
        """The carrier of its parent."""
        return self.parent and self.parent.carrier

    def lineage(self) -> Iterator[Node]:
        """Itself, its parent, and so on."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    @property
    def extra_mass(self) -> float:
        """The mass whose weight its `gravity_scale` adds."""
        return (self.body.gravity_scale - 1) * self.mass.mass

    @property
    def has_spring_or_damper(self) -> bool:
        return bool(getattr(self.joint, "stiffness", 0) or getattr(self.joint, "damping", 0))

    def lack_of_inertia(self, when: str) -> str:
        """Why a carrier's joint cannot be solved for."""
        mass, _, inertia = self.welded_mass()
        if not mass:
            lack, fix = "has no mass", "Give it a mass or a solid shape"
        elif not inertia.any():
            lack, fix = "is a point mass, with no inertia", "Give it a shape or an inertia"
        else:
            lack, fix = "has no inertia", "Check its inertia"
        kind = type(self.joint).__name__
        return f"Body {self.name!r} {lack} to resist its {kind} joint{when}. {fix}, or fix it in place."

    def welded_mass(self) -> Solid:
        """Mass, centre and central inertia of all that a carrier carries, in its frame."""
        if len(self.welded) == 1 and self.mass.mass:
            return Solid(self.mass.mass, self.mass.center_of_mass, self.mass.inertia)
        return _joined({node: node.in_carrier for node in self.welded})


class Tree(Caching):
    """The bodies of a Spec, with their place in q and v."""

    def __init__(self, spec: Description) -> None:
        if not spec.bodies:
            raise ModelError("The scene has no bodies. Add one with add_body.")
        self.nodes: dict[str, Node] = {}
        self.nq = self.nv = 0
        self._masses, self._tanks = BodyMasses(), defaultdict[str, list[Thruster]](list)
        for thruster in spec.thrusters:
            self._tanks[thruster.tank_body or thruster.body].append(thruster)
        for body in spec.bodies.values():
            self._add(body)
        self.carriers = [node for node in self.nodes.values() if node.joint.nv]
        self.q_names, self.dof_names = _names(self.carriers, 0), _names(self.carriers, 1)
        self.dof_nodes = [each for node in self.carriers for each in [node] * node.joint.nv]
        if len(set(self.dof_names)) < self.nv:
            _check_joint_names(self.dof_names, self.dof_nodes)
        self.columns: dict[int, range] = {}  # of the controls, by the id of their actuator
        self.control_names: tuple[str, ...] = ()
        for actuator in spec.parts_of(Actuator):
            first = len(self.control_names)
            self.control_names += actuator.control_names
            self.columns[id(actuator)] = range(first, len(self.control_names))
        if len(set(self.control_names)) < len(self.control_names):
            twice = Counter(self.control_names).most_common(1)[0][0]
            raise ModelError(
                f"Two controls are named {twice!r}. Rename the rotor, the thruster or the motor's body."
            )
        self.rotor_columns = {rotor.name: column for column, rotor in enumerate(spec.parts_of(AnyRotor))}
        self.thruster_columns = {thruster.name: column for column, thruster in enumerate(spec.thrusters)}
        self.sensor_columns = columns_of({sensor.name: sensor.labels for sensor in spec.sensors})
        self.sensor_width = sum(sensor.width for sensor in spec.sensors)
        animated = {
            animation.body: animated_state(animation, self.nodes[animation.body], 0.0)
            for animation in spec.animations
            if animation.physics is None or animation.stretch_before(0.0).lead != Lead.PHYSICS
        }
        starts = [animated.get(node.name) or _start_state(node) for node in self.carriers]
        self.start_q = np.fromiter(chain.from_iterable(q for q, _ in starts), float, self.nq)
        self.start_v = np.fromiter(chain.from_iterable(v for _, v in starts), float, self.nv)
        self.start_q.flags.writeable = self.start_v.flags.writeable = False

    def _add(self, body: Body) -> None:
        parent = None if body.parent is None else self.nodes[body.parent]
        local = Frame.of(body.orientation, body.position)
        dry = self._masses.of(body, matters=bool(body.joint.nv or (parent and parent.carrier)))
        node = self.nodes[body.name] = Node(
            body,
            body.name,
            body.joint,
            index=len(self.nodes),
            parent=parent,
            mass=fuelled(dry, self._tanks[body.name]) if body.name in self._tanks else dry,
            dry=dry,
            q=slice(self.nq, self.nq + body.joint.nq),
            v=slice(self.nv, self.nv + body.joint.nv),
            start_pose=parent.start_pose.then(local) if parent else local,
            in_carrier=Frame.of() if body.joint.nv else parent.in_carrier.then(local) if parent else local,
        )
        node.carrier = node if body.joint.nv else node.support
        if node.carrier:
            node.carrier.welded.append(node)
        self.nq, self.nv = node.q.stop, node.v.stop

    def node(self, name: str, asker: str = "Model") -> Node:
        return self.nodes[known(name, self.nodes, asker)]

    def start_pose(self, name: str | None) -> Frame:
        return Frame.of() if name is None else self.nodes[name].start_pose

    def mass_beyond(self, root: Node, counts: Callable[[Node], bool] = lambda _: True) -> Solid:
        """Mass, centre and central inertia of a body with its descendants as they start, in its frame."""
        inverse = root.start_pose.inverse()
        return _joined(
            {
                node: Frame.of() if node is root else inverse.then(node.start_pose)
                for node in self.family(root, counts)
            }
        )

    def family(self, root: Node, counts: Callable[[Node], bool] = lambda _: True) -> list[Node]:
        """A body and its descendants, as far as they count."""
        found = {root: None}
        for node in self.nodes.values():
            if node.parent in found and counts(node):
                found[node] = None
        return list(found)

    def mobility(self, body: str | None, point: Vector) -> tuple[float, float]:
        """The most acceleration that a newton gives a point of a body, and that a newton metre gives its spin."""
        node = None if body is None else self.nodes[body]
        if node is None or node.carrier is None:
            return 0.0, 0.0
        mass, center, inertia = node.carrier.welded_mass()
        least = np.linalg.eigvalsh(inertia)[0]
        turning, arm = 1 / least if least > 0 else 0.0, node.in_carrier.point(point) - center
        return (1 / mass if mass else 0.0) + turning * float(arm @ arm), turning

    def point_or_center(self, body: str, point: Vector | None) -> Vector:
        """A point in a body's frame, by default its centre of mass."""
        return self.nodes[body].dry.center_of_mass if point is None else point

    def anchor_of(self, loop: Loop) -> Vector:
        return self.point_or_center(loop.body, getattr(loop.joint, "anchor", ORIGIN))

    def checked_q(self, q: Array) -> Array:
        """A copy with quaternions of unit length."""
        q = q.copy()
        for node in self.carriers:
            if isinstance(node.joint, Spherical | Free):
                with naming_body(node.name):
                    q[node.q][-4:] = quaternion("its quaternion in q", q[node.q][-4:])
        return q


def columns_of(labels: Mapping[str, Sequence[str]]) -> dict[str, slice]:
    """Where each sensor stands in a row of all their readings."""
    ends = accumulate(map(len, labels.values()))
    return {name: slice(end - len(own), end) for (name, own), end in zip(labels.items(), ends, strict=True)}


def _joined(placed: dict[Node, Frame]) -> Solid:
    parts = [
        Solid(node.mass.mass, node.mass.center_of_mass, node.mass.inertia).placed(frame)
        for node, frame in placed.items()
    ]
    whole = Solid.joined(parts)
    # Bodies without mass may still have been given an inertia.
    return whole if whole.volume else whole._replace(inertia=np.sum([part.inertia for part in parts], axis=0))


def _names(carriers: Sequence[Node], column: int) -> tuple[str, ...]:
    stems = [
        (node.joint.name or node.name, _SUFFIXES.get(type(node.joint), _NO_SUFFIXES)) for node in carriers
    ]
    return tuple([stem + suffix for stem, suffixes in stems for suffix in suffixes[column]])


def _check_joint_names(names: Sequence[str], nodes: Sequence[Node]) -> None:
    owners: dict[str, Node] = {}
    for name, node in zip(names, nodes, strict=True):
        if owners.setdefault(name, node) is not node:
            both = f"{owners[name].name!r} and {node.name!r}"
            raise ModelError(f"The joints of {both} both make a coordinate {name!r}. Rename one.", node.name)


def _start_state(node: Node) -> tuple[Sequence[float], Sequence[float]]:
    body, joint = node.body, node.joint
    if isinstance(joint, Free) and not any(joint.angular_velocity):
        return [*body.position, *body.orientation], [*joint.velocity, *joint.angular_velocity]
    if isinstance(joint, OneFreedomJoint):
        return [joint.start], [joint.speed]
    if isinstance(joint, Spherical):
        return [1, 0, 0, 0], [*joint.angular_velocity]
    assert isinstance(joint, Free | Planar)
    rotation = Frame.of(body.orientation).rotation
    velocity = np.subtract(
        joint.velocity, rotation @ cross(np.array(joint.angular_velocity), node.mass.center_of_mass)
    )
    if isinstance(joint, Free):
        return [*body.position, *body.orientation], [*velocity, *joint.angular_velocity]
    plane = Frame.of(turn_z_onto(joint.axis)).rotation
    slide, spin = velocity @ rotation @ plane, np.array(joint.angular_velocity) @ plane
    if abs(slide[2]) > 1e-5 * np.linalg.norm(slide) + 1e-12 or np.hypot(*spin[:2]) > 1e-5 * np.linalg.norm(
        spin
    ):
        message = (
            "must start with its velocity in the plane and its angular velocity along the plane's normal"
        )
        raise ModelError(f"Body {node.name!r} has a planar joint, so it {message}.", node.name)
    return [0, 0, 0], [*slide[:2], spin[2]]


def animated_state(animation: Animation, node: Node, time: float) -> tuple[Sequence[float], Sequence[float]]:
    stretch = animation.stretch_at(time)
    # A body that is handed over takes the velocity with which it arrived.
    arrival = time - 1e-15 - 8 * math.ulp(time)
    pieces, times = pieces_of(animation.track), np.array([time if stretch.lead == Lead.TRACK else arrival])
    q, rate = pieces.at(times)[0], pieces.at(times, derivative=1)[0]
    if node.joint.nq == node.joint.nv:
        return q.tolist(), rate.tolist()
    turn, turn_rate = q[-4:], rate[-4:]
    spin = turn[0] * turn_rate[1:] - turn_rate[0] * turn[1:] - np.cross(turn[1:], turn_rate[1:])
    return [*q[:-4], *turn / np.linalg.norm(turn)], [*rate[:-4], *2 * spin / (turn @ turn)]


def link_frame(carrier: Node, centered: bool) -> Frame:
    """Where a carrier's link lies in it.

    A free link may lie anywhere. At the centre of mass its equations keep their digits, and its path is simplest.
    """
    joint = carrier.joint
    if isinstance(joint, Free):
        return Frame.of(position=carrier.welded_mass().center if centered else ORIGIN)
    if isinstance(joint, Spherical):
        return Frame.of(position=joint.anchor)
    return Frame.of(turn_z_onto(getattr(joint, "axis", (0, 0, 1))), getattr(joint, "anchor", ORIGIN))


def joint_base(carrier: Node, link: Frame) -> Frame:
    """Where the link would be with all its coordinates at zero, in the frame of the body that supports it."""
    joint, body = carrier.joint, carrier.body
    parent = carrier.parent.in_carrier if carrier.parent else Frame.of()
    if isinstance(joint, Free):
        return parent
    base = parent.then(Frame.of(body.orientation, body.position)).then(link)
    if not isinstance(joint, OneFreedomJoint) or not joint.start:
        return base
    turn = joint.start if isinstance(joint, Revolute | Helical) else 0.0
    slide = joint.start if isinstance(joint, Prismatic) else turn * getattr(joint, "pitch", 0.0)
    return base.then(Frame.of(turn_about((0, 0, 1), -turn), (0, 0, -slide)))


def shifted_state(q: Array, v: Array, point: Array) -> tuple[Array, Array]:
    """The coordinates of a free body, made to follow a point of it and not its origin."""
    rotation = Frame.of(q[3:]).rotation
    return (
        np.concatenate([q[:3] + rotation @ point, q[3:]]),
        np.concatenate([v[:3] + rotation @ cross(v[3:], point), v[3:]]),
    )
