"""Letting some bodies come to rest, and making that their start pose."""

from __future__ import annotations

import math
import time
from collections.abc import Collection
from dataclasses import replace

import bpy
import numpy as np
from mathutils import Matrix

import rbsim

from ..blender import matrices, messages
from ..blender.owners import Owner, ancestry, is_bone, owners_of
from ..blender.units import Array
from ..rig import references
from ..rig.rig import ReadRig
from ..scene import extents, hierarchy, rigging, timeline
from ..translate.read_scene import read_scene
from . import clearing, holding
from .scene_run import SceneRun

# In seconds: from one look to the next, and the longest that bodies get.
LOOK, LONGEST = 0.5, 40.0
# In 1/s. Only where they come to rest matters, so they fall as if through water.
DAMPING = 3.0
# In rad, and as a share of its size: a body that moves less from one look to the next is at rest.
STILL = 2e-4


class Settling(SceneRun):
    """A run under gravity, springs and position motors alone. All else stays as it is on the first frame."""

    def __init__(self, context: bpy.types.Context, selection: Collection[Owner]) -> None:
        super().__init__(context, selection)
        self._looks: list[Array] = []
        self._rows = [self.model.body_names.index(name) for name in self.moving]
        self._sizes = np.array([extents.size(self.rig.spec.bodies[name]) for name in self.moving])

    def _read(self, context: bpy.types.Context, selection: Collection[Owner] | None) -> None:
        rig = read_scene(context, decorations=False, is_frozen=True)
        self.held = holding.held_in(rig, selection) | {crowd.emitter for crowd in rig.crowds}
        for owner in (source.owner for source in rig.bodies.values()):
            is_keyed = rigging.is_steered(owner) if is_bone(owner) else timeline.can_move(owner)
            if hierarchy.moves(owner) and owner not in self.held and (is_keyed or owner.rbsim.use_animation):
                raise messages.refusal(
                    owner, "starts where its own keys or its rig put it, so it cannot settle. Deselect it."
                )
        self.rig = replace(rig, spec=_calmed(rig, self.held), rotors={}, thrusters={}, crowds=[])
        self.refuse_following("settle")

    @property
    def progress(self) -> float:
        return 1 - math.exp(-len(self._looks) * LOOK / 4)

    def advance(self, seconds: float) -> bool:
        deadline = time.perf_counter() + seconds
        with messages.collecting([], self.rig.units):
            self._simulation = self._simulation or rbsim.Simulation(self.model, LONGEST, fps=1 / LOOK)
            while self._simulation.advance(max(deadline - time.perf_counter(), 1e-3), len(self._looks) + 1):
                self._looks.append(self._simulation.poses()[self._rows])
                if self._simulation.progress == 1 or (len(self._looks) > 1 and self._at_rest().all()):
                    return True
        return False

    def _at_rest(self) -> Array:
        change = self._looks[-1] - self._looks[-2]
        shifts, turns = np.linalg.norm(change[:, :3], axis=1), 2 * np.linalg.norm(change[:, 3:], axis=1)
        return np.asarray(np.maximum(shifts / self._sizes, turns) < STILL)

    def write(self, context: bpy.types.Context) -> int:
        """Pose those that have come to rest, without their bakes, and return how many they are."""
        rig, run = self.rig, self.trajectory()
        moves: dict[str | None, Array] = {}
        for (name, source), pose, is_at_rest in zip(
            self.moving.items(), self._looks[-1], self._at_rest(), strict=True
        ):
            if is_at_rest:
                now = matrices.transform(matrices.of_quaternion(*pose[3:]), pose[:3] / rig.units.metres)
                moves[name] = now @ np.linalg.inv(source.start.rigid)
            else:
                messages.warn(
                    source.owner,
                    f"still moves after {LONGEST:g} s, so it is left as it was. Give it a floor.",
                )
        settled = {self.moving[name].owner for name in moves if name}
        clearing.unbake_some(rig.scene, set(owners_of(rig.scene)) - settled)
        _fix_lengths(rig, run, settled)
        for name in rig.spec.bodies:
            carried = moves.get(rig.mounts.get(name), np.eye(4))
            if name in moves:
                source = self.moving[name]
                basis = np.linalg.solve(carried @ source.start.mount, moves[name] @ source.start.world)
                source.owner.matrix_basis = Matrix(basis.tolist())
                self._note_joint(name, run)
            moves.setdefault(name, carried)
        clearing.show(rig.scene)
        return len(settled)

    def _note_joint(self, name: str, run: rbsim.Trajectory) -> None:
        """Keep the joint's limits and its spring where they were."""
        owner, joint = self.moving[name].owner, self.rig.spec.bodies[name].joint
        if joint.nq == 1 and not is_bone(owner):
            if owner.rbsim.joint_stiffness and not owner.rbsim.use_rest:
                owner.rbsim.rest = owner.rbsim.start
            value = np.clip(
                run.q[-1, self.model.q_slice(name)][0], *(vars(joint)["limits"] or (-np.inf, np.inf))
            )
            owner.rbsim.start = value / self.rig.joint_growth(owner)


def _calmed(rig: ReadRig, held: set[Owner]) -> rbsim.Spec:
    spec, still = rig.spec.emptied(), {name for name, source in rig.bodies.items() if source.owner in held}
    emitted = {name for crowd in rig.crowds for name in crowd.names}
    for name, body in rig.spec.bodies.items():
        is_free = name in rig.bodies and hierarchy.moves(rig.bodies[name].owner) and name not in still
        speeds = {
            key: np.multiply(own, 0)
            for key, own in vars(body.joint).items()
            if key.endswith(("speed", "velocity")) and key != "max_speed"
        }
        joint = replace(body.joint, **speeds) if is_free else rbsim.Fixed()
        if name not in emitted:
            spec.put_body(
                replace(
                    body,
                    joint=joint,
                    asleep=False,
                    restitution=0,
                    damping=DAMPING,
                    angular_damping=DAMPING,
                    surface_velocity=(0, 0, 0),
                    **holding.UNBREAKABLE,
                )
            )
    free = {name for name, body in spec.bodies.items() if body.joint.nq}
    for part in rig.spec.parts:
        is_holding = isinstance(part, rbsim.Motor) and part.mode == "position"
        is_holding |= isinstance(part, rbsim.Drive) and part.stiffness > 0
        if isinstance(part, rbsim.Spring):
            spec.add_part(part)
        elif isinstance(part, rbsim.Loop) and any(_is_in(spec, name, free) for name in part.bodies):
            spec.add_part(replace(part, **holding.UNBREAKABLE))
        elif (is_holding or isinstance(part, rbsim.Coupling | rbsim.Tendon)) and free.issuperset(part.bodies):
            spec.add_part(part)
    spec.glues = tuple(
        replace(glue, strength=math.inf) for glue in spec.glues if not free.isdisjoint(glue.bodies)
    )
    spec.fields, spec.wind = (), rbsim.Wind()
    return spec


def _is_in(spec: rbsim.Spec, name: str | None, free: set[str]) -> bool:
    """Whether it is, or hangs from, one of those."""
    while name is not None and name not in free:
        name = spec.bodies[name].parent
    return name is not None


def _fix_lengths(rig: ReadRig, run: rbsim.Trajectory, settled: set[Owner]) -> None:
    """Springs and ropes that took their length from the start pose would take another from the new one."""

    def span(body: str, point: Array, other: str | None, far: Array) -> float:
        end = far if other is None else run.position(other, far)[0]
        return float(np.linalg.norm(run.position(body, point)[0] - end))

    for name, owner in rig.having("springs"):
        for stored in (
            *owner.rbsim.springs,
            *(loop for loop in owner.rbsim.loops if loop.joint == "DISTANCE"),
        ):
            point, far = (
                (stored.point, stored.other_point)
                if hasattr(stored, "point")
                else (stored.anchor, stored.other_anchor)
            )
            other, far = references.read_far_end(rig, owner, stored, far, "a link to")
            ends = (rig.bodies[end].owner for end in (name, other) if end in rig.bodies)
            if not stored.use_length and any(not settled.isdisjoint(ancestry(end)) for end in ends):
                stored.length = span(name, rig.point(owner, point), other, far) / rig.growth(owner)
