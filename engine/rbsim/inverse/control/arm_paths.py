"""A first path for arms: through poses that meet the goals, and round what is in the way.

The way round is found by two trees of random poses that grow towards each other (Kuffner and LaValle's RRT-Connect).
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...kernels.optimal.gaps import GAP
from ...model.reaching.search import reach
from ...spec.checks import Array
from ...spec.goals import Goal
from ...spec.tracks import Track
from .arms import Arms
from .path_terms import Clearances

# In radians: the length of a branch, and how finely a straight move is checked.
_BRANCH, _FINENESS = 0.5, 0.02
_OTHER_POSES, _POSES_TRIED = 60, 4
_MOST_BRANCHES, _ROUTES, _SHORTCUTS = 1000, 3, 120
# In clearances: the berths that are tried for a first path, whose corners will be cut.
_BERTHS = (6.0, 2.0, 0.5)


class Planner:
    """Plans in the arms' coordinates z.

    Attributes:
        is_hopeless: no pose was found that meets some goal, or none that is clear.
    """

    def __init__(self, arms: Arms, start: Array, clearances: Clearances | None) -> None:
        self._arms, self._start, self._clearances = arms, start, clearances
        self._least, self._most = arms.room(start)
        self._random, self.is_hopeless = np.random.default_rng(0), False
        self._held = [node.name for node in arms.model.tree.carriers if node not in arms.joints]

    def path(self, goals: Sequence[Goal], times: Array) -> Array:
        """Rows of z at those times, of which the last is the end."""
        keys, corners = {0.0: 0}, [np.zeros(len(self._least))]
        for time, own in self._poses_asked(goals, times[-1]):
            corners += self._leg(corners[-1], own)
            keys[time] = len(corners) - 1
        lengths = np.r_[0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum()]
        gone = Track(list(keys), lengths[list(keys.values())], "monotone").at(times)[:, 0]
        return np.transpose([np.interp(gone, lengths, column) for column in np.transpose(corners)])

    def _poses_asked(self, goals: Sequence[Goal], duration: float) -> list[tuple[float, list[Goal]]]:
        """The goals on the arms' poses, by time. Wishes count only at the last time at which any pose is asked."""
        by_time: dict[float, list[Goal]] = {}
        for goal in goals:
            node = self._arms.model.tree.nodes[goal.body]
            if node.carrier in self._arms.joints and (goal.position or goal.orientation or goal.q):
                still = replace(goal, velocity=None, angular_velocity=None, v=None)
                for time in np.ravel(duration if goal.time is None else goal.time).tolist():
                    by_time.setdefault(min(time, duration), []).append(still)
        hard = {time: [goal for goal in own if goal.weight is None] for time, own in by_time.items()}
        if not any(hard.values()):
            hard = {time: by_time[time] for time in sorted(by_time)[-1:]}
        return [(time, hard[time]) for time in sorted(hard) if hard[time] and time > 1e-6 * duration]

    def _gaps(self, z: Array) -> Array:
        assert self._clearances
        widest = 2 * _BERTHS[0] * self._clearances.whole.max()
        return self._clearances.obstacles.at(self._arms.q_of(z, self._start), widest)[..., GAP]

    def _pose_for(self, goals: Sequence[Goal], z: Array, restarts: int) -> tuple[Array, bool]:
        q, missed = reach(
            self._arms.model, goals, self._arms.q_of(z, self._start), self._held, 1e-5, restarts
        )
        return self._arms.z_of(q, self._start), not missed

    def _anywhere(self, around: Array, reach: float) -> Array:
        return self._random.uniform(
            np.maximum(self._least, around - reach), np.minimum(self._most, around + reach)
        )

    def _clear_poses(self, goals: Sequence[Goal], here: Array, nearest: Array) -> Iterator[Array]:
        """Poses that meet the goals and touch nothing, the best first."""
        assert self._clearances
        kept = self._clearances.kept
        if (self._gaps(nearest[None]) >= kept).all():
            yield nearest
        spreads = np.linspace(0.3, math.pi, _OTHER_POSES)
        found = [self._pose_for(goals, self._anywhere(nearest, spread), 0) for spread in spreads]
        poses = np.array([nearest, *(z for z, reaches in found if reaches)])
        shares = (self._gaps(poses) / np.where(kept > 0, kept, 1))[:, kept > 0].min(axis=1, initial=1.0)
        order = np.argsort(np.linalg.norm(poses - here, axis=1) + (1 - shares))
        tried: list[Array] = []
        for pose in poses[order[shares[order] > 0]]:
            if len(tried) < _POSES_TRIED and all(np.linalg.norm(pose - other) > _BRANCH for other in tried):
                tried.append(pose)
                yield pose

    def _leg(self, here: Array, goals: Sequence[Goal]) -> list[Array]:
        """The corners of a way on to a pose that meets some goals. If none is clear, it goes straight."""
        nearest, reaches = self._pose_for(goals, here, 40)
        if self._clearances is None:
            self.is_hopeless |= not reaches
            return [nearest]
        has_pose = False
        for pose in self._clear_poses(goals, here, nearest) if reaches else ():
            has_pose, ends = True, self._gaps(np.array([here, pose])).min(axis=0)
            for berth in _BERTHS:
                needed = np.minimum(berth * self._clearances.kept, ends - 0.3 * np.abs(ends) - 1e-9)
                if route := self._shortest(here, pose, needed):
                    return route[1:]
        self.is_hopeless |= not has_pose
        return [nearest]

    def _is_clear(self, first: Array, second: Array, needed: Array) -> bool:
        shares = np.linspace(0, 1, 2 + int(np.abs(second - first).max() / _FINENESS))[:0:-1, None]
        return all(
            (self._gaps(first + some * (second - first)) >= needed).all() for some in (shares[::6], shares)
        )

    def _shortest(self, here: Array, there: Array, needed: Array) -> list[Array] | None:
        if self._is_clear(here, there, needed):
            return [here, there]
        routes: list[list[Array]] = []
        while len(routes) < _ROUTES and (route := self._connect(here, there, needed)):
            routes.append(self._shortened(route, needed))
        return min(
            routes, key=lambda route: np.linalg.norm(np.diff(route, axis=0), axis=1).sum(), default=None
        )

    def _connect(self, here: Array, there: Array, needed: Array) -> list[Array] | None:
        trees: list[tuple[list[Array], list[int]]] = [([here], [-1]), ([there], [-1])]
        middle, half = (here + there) / 2, np.abs(there - here).max() / 2

        def grow(side: int, aim: Array) -> bool:
            poses, parents = trees[side]
            distances = np.linalg.norm(poses - aim, axis=1)
            at = int(distances.argmin())
            new = aim if distances[at] <= _BRANCH else poses[at] + (aim - poses[at]) * _BRANCH / distances[at]
            if is_clear := self._is_clear(poses[at], new, needed):
                poses.append(new)
                parents.append(at)
            return is_clear

        def way_back(side: int) -> list[Array]:
            (poses, parents), at, way = trees[side], len(trees[side][0]) - 1, list[Array]()
            while at >= 0:
                way, at = [*way, poses[at]], parents[at]
            return way

        for turn in range(_MOST_BRANCHES):
            # Near ways are tried first.
            side, spread = turn % 2, half + min(0.3 + turn / 100, math.pi)
            if grow(side, self._anywhere(middle, spread)):
                tip = trees[side][0][-1]
                while grow(1 - side, tip):
                    if trees[1 - side][0][-1] is tip:
                        return way_back(0)[::-1] + way_back(1)[1:]
        return None

    def _shortened(self, route: list[Array], needed: Array) -> list[Array]:
        """Straighten stretches of it where that is clear: in all joints, or in one."""
        poses = np.array(route)
        for turn in range(_SHORTCUTS):
            if not turn % 30:
                lengths = np.r_[0, np.linalg.norm(np.diff(poses, axis=0), axis=1).cumsum()]
                even = np.union1d(lengths, np.linspace(0, lengths[-1], 12))
                poses = np.transpose([np.interp(even, lengths, column) for column in poses.T])
            first, last = np.sort(self._random.choice(len(poses), 2, replace=False))
            stretch = poses[first : last + 1].copy()
            gone = np.r_[0, np.linalg.norm(np.diff(stretch, axis=0), axis=1).cumsum()]
            if last - first < 2 or not gone[-1]:
                continue
            if turn % 2:
                stretch = stretch[[0, -1]]
            else:
                joint = self._random.integers(poses.shape[1])
                stretch[:, joint] = np.interp(gone, gone[[0, -1]], stretch[[0, -1], joint])
            if all(self._is_clear(one, other, needed) for one, other in itertools.pairwise(stretch)):
                poses = np.vstack([poses[:first], stretch, poses[last + 1 :]])
        return list(poses)
