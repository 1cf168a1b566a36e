"""Packing bodies into the records that the dynamics run on."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from ..geometry.frames import UNMOVED, Frame, Frames, parallel_axis
from ..kernels.algebra.rotations import Pose, Quat
from ..kernels.algebra.spatial import Inertia
from ..kernels.algebra.vectors import Mat3, Sym3, Vec3
from ..kernels.dynamics import system as records
from ..kernels.language import Memory, Scalar, fill, part
from ..spec.checks import ORIGIN, Array, Vector
from ..spec.joints import Free, Helical, Planar, Prismatic, Revolute, Spherical
from .tree import Node, joint_base, link_frame, shifted_state

# Each joint's code, and how many of its first freedoms are slides.
_JOINTS = {
    Revolute: (records.REVOLUTE, 0),
    Prismatic: (records.PRISMATIC, 1),
    Helical: (records.HELICAL, 0),
    Planar: (records.PLANAR, 2),
    Spherical: (records.SPHERICAL, 0),
    Free: (records.FREE, 3),
}
# Of the inertia near a joint: less than this along one of its freedoms is round-off.
ROUND_OFF = 1e-13
_UNMOVED = Pose(Mat3(*(Vec3(*axis) for axis in np.eye(3).tolist())), Vec3(*ORIGIN))


def vec3(vector: Vector) -> Vec3:
    return Vec3(*(vector.tolist() if isinstance(vector, np.ndarray) else vector))


def quat(quaternion: Vector) -> Quat:
    return Quat(quaternion[0], Vec3(*quaternion[1:]))


def sym3(m: Array) -> Sym3:
    (xx, xy, xz), (_, yy, yz), (_, _, zz) = m.tolist()
    return Sym3(xx, yy, zz, xy, xz, yz)


def pose(frame: Frame) -> Pose:
    if frame is UNMOVED:
        return _UNMOVED
    return Pose(Mat3(*map(vec3, frame.rotation.T.tolist())), vec3(frame.position.tolist()))


def poses(frames: Frames) -> Pose:
    """A pose whose scalars are columns, for `fill_rows`."""
    return Pose(Mat3(*(Vec3(*axis) for axis in frames.rotations.T)), Vec3(*frames.positions.T))


def inertia_in(frame: Frame, mass: float, center: Array, central: Array) -> Inertia:
    """An inertia that is given in the inner frame, about the origin of the outer."""
    rotation, center = frame.rotation, frame.point(center)
    return Inertia(
        mass, vec3(mass * center), sym3(rotation @ central @ rotation.T + mass * parallel_axis(center))
    )


class PackedSystem:
    """Some of a model's bodies as a System, and the way from each to its records.

    With `centered`, the coordinates of free bodies follow their centres of mass.
    """

    def __init__(
        self,
        memory: Memory,
        nodes: Sequence[Node],
        gravity: Vector,
        centered: bool,
        touched: Sequence[Node] = (),
    ) -> None:
        self.memory, supports = memory, _supports(nodes, touched)
        self.carriers = [node for node in nodes if node.joint.nv]
        self.dof_nodes = [node for node in self.carriers for _ in range(node.joint.nv)]
        self.system = memory.record(
            records.System,
            world=memory.record(records.Link, pose=pose(Frame.of())),
            links=memory.table(records.Link, len(self.carriers)),
            dofs=memory.table(records.Dof, len(self.dof_nodes)),
            bodies=memory.table(records.Body, len(nodes)),
            supports=memory.table(records.Body, len(supports)),
            q=memory.table(Scalar, sum(node.joint.nq for node in self.carriers)),
            gravity=vec3(gravity),
        )
        self.links: dict[Node | None, records.Link] = {None: self.system.world}
        self._in_link: dict[Node | None, Frame] = {None: Frame.of()}
        self._add_links(centered)
        world = memory.record(records.Body, index=-1, link=self.system.world, frame=pose(Frame.of()))
        self.bodies: dict[Node | None, records.Body] = {None: world}
        for node, body in zip([*supports, *nodes], [*self.system.supports, *self.system.bodies], strict=True):
            self.bodies[node] = self._fill_body(body, node)

    def _add_links(self, centered: bool) -> None:
        system, q_at, v_at = self.system, 0, 0
        nearby_inertia = {}
        for node, link in zip(self.carriers, system.links, strict=True):
            joint, frame = node.joint, link_frame(node, centered)
            in_link = self._in_link[node] = frame.inverse()
            placement = self._in_link[node.support].then(joint_base(node, frame))
            inertia = inertia_in(in_link, *node.welded_mass())
            self.links[node] = fill(
                link,
                parent=self.links[node.support],
                joint=_JOINTS[type(joint)][0],
                first_q=q_at,
                q=part(system.q, q_at, joint.nq),
                dofs=part(system.dofs, v_at, joint.nv),
                placement=pose(placement),
                pitch=getattr(joint, "pitch", 0.0),
                own_inertia=inertia,
                public_q=node.q.start,
                public_v=node.v.start,
                body_origin=vec3(in_link.position),
            )
            for dof in link.dofs:
                dof.rotor_inertia = getattr(joint, "rotor_inertia", 0.0)
            turning = inertia.rotational.xx + inertia.rotational.yy + inertia.rotational.zz
            nearby_inertia[node] = (inertia.mass, turning, float(placement.position @ placement.position))
            q_at, v_at = q_at + joint.nq, v_at + joint.nv
        self._number_dofs(nearby_inertia)

    def _number_dofs(self, nearby_inertia: dict[Node, tuple[float, float, float]]) -> None:
        """Number the freedoms, and set their least pivots.

        Those come from a link's inertia with that of the first links with mass beyond it.
        """
        beyond = {node: np.zeros(2) for node in (None, *nearby_inertia)}
        first_dofs = dict(
            zip(
                nearby_inertia,
                itertools.accumulate((node.joint.nv for node in nearby_inertia), initial=0),
                strict=False,
            )
        )
        for node, (mass, turning, reach_squared) in reversed(nearby_inertia.items()):
            nearby = beyond[node] + (mass, turning)
            passed = (mass, turning) if mass else nearby
            beyond[node.support] += (passed[0], passed[1] + passed[0] * reach_squared)
            index = first_dofs[node]
            before = first_dofs[node.support] + node.support.joint.nv - 1 if node.support else -1
            for place, dof in enumerate(self.links[node].dofs):
                slides = place < _JOINTS[type(node.joint)][1]
                fill(
                    dof,
                    index=index + place,
                    before=before,
                    least_pivot=ROUND_OFF * nearby[0 if slides else 1],
                )
                before = index + place

    def frame_in_link(self, node: Node | None) -> Frame:
        return self._in_link[node.carrier].then(node.in_carrier) if node else Frame.of()

    def _fill_body(self, record: records.Body, node: Node) -> records.Body:
        frame, own = self.frame_in_link(node), node.mass
        return fill(
            record,
            index=node.index,
            parent=self.bodies[node.parent],
            link=self.links[node.carrier],
            frame=pose(frame),
            inertia=inertia_in(frame, own.mass, own.center_of_mass, own.inertia),
            anchor=vec3(frame.point(getattr(node.joint, "anchor", ORIGIN))),
            orientation=quat(node.start_pose.quaternion),
        )

    def own_state(self, q: Array, v: Array) -> tuple[Array, Array]:
        """This system's coordinates, from the whole model's."""
        states = [(q[:0], v[:0])]
        for node in self.carriers:
            state = q[node.q], v[node.v]
            if isinstance(node.joint, Free) and (center := -self._in_link[node].position).any():
                state = shifted_state(*state, center)
            states.append(state)
        return np.concatenate([q for q, _ in states]), np.concatenate([v for _, v in states])


def _supports(nodes: Sequence[Node], touched: Sequence[Node]) -> list[Node]:
    """The bodies fixed to the world, outside `nodes`, that carry them or that their parts touch."""
    found = set(nodes)
    for node in (*(node.parent for node in nodes), *touched):
        while node is not None and node not in found:
            found.add(node)
            node = node.parent
    return sorted(found.difference(nodes), key=lambda node: node.index)
