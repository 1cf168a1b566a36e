"""How the bodies that a file's motion matches move on their parents. Poses are rows of metres and a quaternion."""

from __future__ import annotations

import math
from collections import defaultdict

import numpy as np

import rbsim
from rbsim.rotations import Rotation

from ..blender import matrices, messages
from ..blender.units import Array
from ..rig.rig import ReadRig
from ..scene import hierarchy, homes, joint_coordinates
from .motion_matching import Match

# In metres, and in parts of a quaternion or a unit vector: what a spreadsheet's rounding may leave.
_SAME = 1e-4
_UNMOVED = np.array([[0.0, 0, 0, 1, 0, 0, 0]])
_START = np.zeros(1)


def _then(outer: Array, inner: Array) -> Array:
    turn = Rotation(outer[:, 3:])
    return np.hstack(
        [outer[:, :3] + turn.apply(inner[:, :3]), (turn @ Rotation(inner[:, 3:])).as_quaternion()]
    )


def _inverse(poses: Array) -> Array:
    back = Rotation(poses[:, 3:]).inverse()
    return np.hstack([-back.apply(poses[:, :3]), back.as_quaternion()])


def _are_same(poses: Array, other: Array) -> bool:
    step = _then(_inverse(other), poses)
    return bool(np.abs(np.delete(step, 3, axis=1)).max() < _SAME)


class MotionPaths:
    """Joints take the file's coordinates, wherever the robot stands. Free bodies take its poses.

    The run's world is laid where the best match has it, so that a moved arm still meets what it picks up.

    Attributes:
        jointed: the bodies that go by their joints' coordinates: the file's, or those of a joint geared to one.
        posed: those that go by their poses.
    """

    def __init__(self, rig: ReadRig, matches: list[Match], checked: Array) -> None:
        """`checked` are times that cover the motion."""
        self._rig, self._starts, bodies = rig, rig.starts, rig.spec.bodies
        self._match_of = {name: match for match in matches for name in match.members}
        self._names = {name: theirs for match in matches for name, theirs in match.bodies.items()}
        self._run = matches[0].motion
        self._scale = self._scale_of(matches[0])
        self._leaders = {name: (name, 1.0) for match in matches for name in match.joints}
        self._add_followers()
        self.posed = {name for name in self._names if self._goes_by_pose(name, checked)}
        self.jointed = self._leaders.keys() - self.posed
        tops = [name for name in self._names if bodies[name].parent not in self._names]
        first = tops[:1] if matches[0].joints else []
        # Among loose bodies, the ground tells best where they all are.
        anchors = [*first, *(name for name in tops if name not in self.posed), *tops]
        self._world = self._world_by(anchors[0]) if self.posed else _UNMOVED

    def coordinates(self, name: str, times: Array) -> Array:
        leader, ratio = self._leaders[name]
        match, joint = self._match_of[leader], self._rig.spec.bodies[leader].joint
        rows = match.motion.coordinates(match.joints[leader], joint, times)
        if isinstance(joint, rbsim.Prismatic | rbsim.Planar):
            # A log has the values that the sliders read.
            rows[:, :2] *= (
                self._scale if match.bodies else self._rig.joint_growth(self._rig.bodies[leader].owner)
            )
        if leader == name:
            return rows
        return np.asarray(
            vars(self._rig.spec.bodies[name].joint)["start"] + ratio * (rows - vars(joint)["start"])
        )

    def poses(self, name: str, times: Array) -> Array:
        """In the frame of its mount."""
        if name in self.jointed:
            return joint_coordinates.poses(self._rig.spec.bodies[name], self.coordinates(name, times))
        if (mount := self._rig.mounts[name]) in self._names:
            return _then(_inverse(self._recorded(mount, times)), self._recorded(name, times))
        return _then(_then(_inverse(self._start(mount)), self._world), self._recorded(name, times))

    def warn_of_limits(self, times: Array) -> None:
        for name in sorted(self.jointed):
            joint = self._rig.spec.bodies[name].joint
            if (limits := getattr(joint, "limits", None)) and self._leaders[name][0] == name:
                values, slack = self.coordinates(name, times), 0.05 * min(limits[1] - limits[0], math.tau)
                worst = values.flat[np.maximum(limits[0] - values, values - limits[1]).argmax()]
                if not limits[0] - slack - _SAME <= worst <= limits[1] + slack + _SAME:
                    messages.warn(
                        self._rig.bodies[name].owner,
                        f"goes to {worst:.4g}, past its limits ({limits[0]:.4g}, {limits[1]:.4g}). If the file is in "
                        "degrees or millimetres, say so in its header, as in 'elbow [deg]'.",
                    )

    def _recorded(self, name: str, times: Array) -> Array:
        return np.asarray(self._run.poses(self._names[name], times) * np.r_[[self._scale] * 3, [1] * 4])

    def _start(self, name: str | None) -> Array:
        """Where it stands in the scene, without any bake."""
        if name is None:
            return _UNMOVED
        rigid = self._starts[name].rigid
        return np.array([[*rigid[:3, 3] * self._rig.units.metres, *matrices.quaternion_of(rigid[:3, :3])]])

    def _add_followers(self) -> None:
        gears = defaultdict(list)
        for coupling in self._rig.spec.couplings:
            gears[coupling.other].append((coupling.body, coupling.ratio))
            gears[coupling.body] += [(coupling.other, 1 / coupling.ratio)] if coupling.ratio else []
        waiting = list(self._leaders)
        for name in waiting:
            for other, ratio in gears[name]:
                if other not in self._leaders:
                    self._leaders[other] = self._leaders[name][0], ratio * self._leaders[name][1]
                    waiting.append(other)

    def _goes_by_pose(self, name: str, times: Array) -> bool:
        body = self._rig.spec.bodies[name]
        if isinstance(body.joint, rbsim.Free) or body.can_break:
            return True
        # A walking robot may have been imported without Floating Base.
        is_base = hierarchy.is_fixed(self._rig.bodies[name].owner) and body.parent not in self._names
        return is_base and not _are_same(self._recorded(name, times), self._recorded(name, _START))

    def _scale_of(self, match: Match) -> float:
        """How far the robot has been scaled; or 1, if its links are as far apart in the run as they are now."""
        growth, here, there = self._rig.growth(self._rig.bodies[match.members[0]].owner), 0.0, 0.0
        for name, theirs in match.bodies.items():
            body = self._rig.spec.bodies[name]
            if body.parent in match.bodies and isinstance(
                body.joint, rbsim.Revolute | rbsim.Spherical | rbsim.Fixed
            ):
                ends = [
                    match.motion.poses(each, _START)[0, :3] for each in (theirs, match.bodies[body.parent])
                ]
                here, there = here + math.hypot(*body.position), there + math.dist(*ends)
        return growth if abs(there * growth - here) < abs(there - here) else 1.0

    def _world_by(self, name: str) -> Array:
        """The pose in the scene of the run's world, as a body with no parent in the run tells it."""
        stands, begins = self._start(name), self._recorded(name, _START)
        if name in self.jointed:
            stands = _then(self._start(self._rig.mounts[name]), self.poses(name, _START))
        exact = _then(stands, _inverse(begins))
        if name not in self.posed or _are_same(stands, begins):
            return exact
        if (home := homes.of(self._rig.bodies[name].owner)) is None:
            # Only its place and its heading carry over, or gravity would pull askew.
            turn = exact[0, 3:] * (1, 0, 0, 1)
            heading = Rotation(turn if abs(turn).max() > _SAME else _UNMOVED[0, 3:])
            return np.hstack([stands[:, :3] - heading.apply(begins[:, :3]), heading.as_quaternion()[None]])
        home[:3] *= self._scale
        # One that was lifted to where the run starts must not be lifted again.
        is_lifted = abs(stands[0, 2] - home[2]) > _SAME > np.abs(exact[0, [2, 4, 5]]).max()
        return exact if is_lifted else _then(stands, _inverse(home[None]))
