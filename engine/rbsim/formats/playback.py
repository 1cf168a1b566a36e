"""What is drawn of a run, and where that is at any time. The viewer and glTF files both show this."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ..geometry.frames import Frame, frame_of, turn_z_onto
from ..geometry.skins import Skin, Skins, patch_of
from ..geometry.winding import Indices
from ..model.model import Spec
from ..rotations import quaternions
from ..spec.checks import IDENTITY, Array
from ..spec.deformations import Deformation
from ..spec.flight import AnyRotor
from ..spec.shapes import Plane, Shape, Sphere

_PLAIN, _GROUND, _PLANET = (0.6, 0.6, 0.6, 1.0), (0.45, 0.46, 0.48, 1.0), (0.03, 0.15, 0.45, 1.0)
# In radians between two samples. Past this, the shortest way from one to the next may not be the true one.
_FAST = 1.0
# In metres, and in parts of a quaternion: less is round-off.
STILL = 1e-10
_MOST_SAMPLES_FOR_BOUNDS = 500


class Run(Protocol):
    """As much of a Trajectory as is drawn."""

    time: Array
    body_names: tuple[str, ...]
    rotor_names: tuple[str, ...]

    def poses(self) -> Array: ...
    def angular_velocity(self, body: str) -> Array: ...
    def rotor_angle(self, rotor: str) -> Array: ...


class Prop(NamedTuple):
    """A shape that is drawn, on the mover with that number."""

    mover: int
    shape: Shape
    skin: Skin
    scale: Sequence[float] = (1.0, 1.0, 1.0)
    deformation: Deformation | None = None

    @property
    def color(self) -> tuple[float, ...]:
        plain = (1.0,) * 4 if self.shape.texture else _GROUND if isinstance(self.shape, Plane) else _PLAIN
        return tuple(self.shape.color or plain)

    def deformed(self, time: float) -> Array:
        """The points of its skin at a time. It must have a deformation."""
        assert self.deformation
        early, late, share = stretch_at(self.deformation.times, np.array([time]))
        vertices = (
            self.deformation.vertices[early[0]] * (1 - share) + self.deformation.vertices[late[0]] * share
        )
        return vertices[np.ravel(vars(self.shape)["triangles"])[self.skin.sources]]


def stretch_at(times: Array, wanted: Array) -> tuple[Indices, Indices, Array]:
    """The samples before and after each wanted time, and a column of how far it is from one to the other."""
    late = np.searchsorted(times, wanted).clip(max=len(times) - 1)
    early = (late - 1).clip(min=0)
    spans = times[late] - times[early]
    return early, late, ((wanted - times[early]) / np.where(spans > 0, spans, 1)).clip(0, 1)[:, None]


def blended(early: Array, late: Array, share: Array, swept: Array) -> Array:
    """Poses between two. `swept` is about the rotation vector from one to the other, or zero for the short way."""
    start, spun = early[..., 3:], quaternions.from_rotation_vector
    rest = quaternions.multiply(
        late[..., 3:], quaternions.conjugate(quaternions.multiply(spun(swept), start))
    )
    turn = quaternions.multiply(spun(share * quaternions.to_rotation_vector(rest)), spun(share * swept))
    places = early[..., :3] + share * (late[..., :3] - early[..., :3])
    return np.concatenate([places, quaternions.multiply(turn, start)], axis=-1)


def sweeps_of(times: Array, spins: Array) -> Array | None:
    """(samples, 3): how far a body turns on its way to each sample, where that is far. None if it never is."""
    swept = np.r_[np.zeros((1, 3)), (spins[1:] + spins[:-1]) * np.diff(times)[:, None] / 2]
    is_fast = np.linalg.norm(swept, axis=1, keepdims=True) > _FAST
    return swept * is_fast if is_fast.any() else None


def poses_at(times: Array, poses: Array, sweeps: Array | None, wanted: Array) -> Array:
    """(wanted, 7), of one body."""
    early, late, share = stretch_at(times, wanted)
    return blended(poses[early], poses[late], share, np.zeros(3) if sweeps is None else sweeps[late])


def carried(holders: Array, poses: Array) -> Array:
    """Poses in the frames of their holders, as poses in the world."""
    places = holders[..., :3] + quaternions.times(quaternions.to_matrix(holders[..., 3:]), poses[..., :3])
    return np.concatenate([places, quaternions.multiply(holders[..., 3:], poses[..., 3:])], axis=-1)


class Playback:
    """The movers are the bodies, then the rotors that have blades, then the planets that have a size.

    Attributes:
        poses: (samples, bodies, 7).
        sweeps: those of the bodies that spin fast, by their numbers.
        angles: of each rotor, at each sample.
        appears_at: for each mover.
    """

    def __init__(
        self,
        spec: Spec,
        bodies: Sequence[str],
        times: Array,
        poses: Array,
        sweeps: Mapping[int, Array],
        angles: Mapping[str, Array],
    ) -> None:
        self.spec, self.bodies, self.times, self.poses, self.sweeps = spec, bodies, times, poses, sweeps
        self.numbers = {name: number for number, name in enumerate(bodies)}
        self.rotors = [it for it in spec.parts_of(AnyRotor) if it.shapes and it.body in self.numbers]
        self.angles = [angles.get(rotor.name, np.zeros(len(times))) for rotor in self.rotors]
        self.planets = [planet for planet in spec.planets if planet.radius]
        self.names = [*bodies, *(it.name for it in self.rotors), *(it.name for it in self.planets)]
        holders = [*bodies, *(rotor.body for rotor in self.rotors)]
        self.appears_at = np.r_[
            [spec.bodies[name].appears_at for name in holders], np.zeros(len(self.planets))
        ]
        self._solids = list(self._find_solids())
        self.props = [*self._solids, *self._patches()]

    @classmethod
    def of_run(cls, spec: Spec, run: Run) -> Playback:
        sweeps = (sweeps_of(run.time, run.angular_velocity(name)) for name in run.body_names)
        fast = {number: swept for number, swept in enumerate(sweeps) if swept is not None}
        angles = {name: run.rotor_angle(name) for name in run.rotor_names}
        return cls(spec, run.body_names, run.time, run.poses(), fast, angles)

    @classmethod
    def of_start(cls, spec: Spec) -> Playback:
        """The start pose, with every body in it. The Spec need not be one that compiles."""
        frames: dict[str | None, Frame] = {None: Frame.of()}
        for name, body in spec.bodies.items():
            frames[name] = frames[body.parent].then(Frame.of(body.orientation, body.position))
        poses = np.reshape(
            [[*frames[name].position, *frames[name].quaternion] for name in spec.bodies], (1, -1, 7)
        )
        still = cls(spec, tuple(spec.bodies), np.zeros(1), poses, {}, {})
        still.appears_at[:] = 0
        return still

    def rotor_poses(self, number: int, times: Array) -> Array:
        """(times, 7): those of the rotor with that place in `rotors`, on its body."""
        rotor, angles = self.rotors[number], np.interp(times, self.times, self.angles[number])
        turns = quaternions.from_rotation_vector(angles[:, None] * (0, 0, 1))
        turns = quaternions.multiply(np.array(turn_z_onto(rotor.axis)), turns)
        return np.c_[np.tile(rotor.position, (len(times), 1)), turns]

    def at(self, time: float) -> Array:
        """(movers, 7), in the world."""
        (early,), (late,), share = stretch_at(self.times, np.array([time]))
        swept = np.zeros((len(self.bodies), 3))
        for number, sweeps in self.sweeps.items():
            swept[number] = sweeps[late]
        bodies = blended(self.poses[early], self.poses[late], share, swept)
        rotors = [
            carried(bodies[self.numbers[rotor.body]], self.rotor_poses(number, np.array([time]))[0])
            for number, rotor in enumerate(self.rotors)
        ]
        return np.vstack([bodies, *rotors, *([*planet.position, *IDENTITY] for planet in self.planets)])

    @cached_property
    def moves(self) -> NDArray[np.bool_]:
        """For each body, whether it does."""
        return np.ptp(self.poses, axis=0).max(axis=1) > STILL

    @cached_property
    def balls(self) -> tuple[Array, Array]:
        """For each body, the centre in its own frame and the radius of a ball around what is drawn of it."""
        ends = np.tile([[np.inf], [-np.inf]], (len(self.bodies), 1, 3))
        for prop in self._solids:
            if prop.mover < len(self.bodies):
                body, points = prop.mover, frame_of(prop.shape).points(prop.skin.points * prop.scale)
            elif (number := prop.mover - len(self.bodies)) < len(self.rotors):
                rotor = self.rotors[number]
                body, frame = self.numbers[rotor.body], Frame.of(turn_z_onto(rotor.axis), rotor.position)
                points = frame.then(frame_of(prop.shape)).points(prop.skin.points * prop.scale)
            else:
                continue
            ends[body] = (
                np.minimum(ends[body, 0], points.min(axis=0)),
                np.maximum(ends[body, 1], points.max(axis=0)),
            )
        ends[np.isinf(ends)] = 0
        return ends.mean(axis=1), np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1) / 2

    @cached_property
    def paths(self) -> Array:
        """(some samples, bodies, 3): where the centres of the `balls` go."""
        poses = self.poses[
            np.linspace(0, len(self.times) - 1, min(len(self.times), _MOST_SAMPLES_FOR_BOUNDS)).astype(int)
        ]
        return poses[..., :3] + quaternions.times(quaternions.to_matrix(poses[..., 3:]), self.balls[0])

    def bounds(self, which: Indices | slice = slice(None)) -> Array:
        """(2, 3): the corners of a box around all that these bodies sweep."""
        paths, radii = self.paths[:, which], self.balls[1][which, None]
        if not paths.size:
            return np.zeros((2, 3))
        return np.array([(paths - radii).min(axis=(0, 1)), (paths + radii).max(axis=(0, 1))])

    def lowest(self) -> float:
        """About the least height that any shape of a body reaches."""
        if not (props := [prop for prop in self._solids if prop.mover < len(self.bodies)]):
            return float(self.bounds()[0, 2])
        poses, least = self.poses[:: 1 + len(self.times) // _MOST_SAMPLES_FOR_BOUNDS], np.inf
        floors = (self.paths[..., 2] - self.balls[1]).min(axis=0)
        for prop in sorted(props, key=lambda prop: floors[prop.mover]):
            if floors[prop.mover] < least:
                own, points = poses[:, prop.mover], prop.skin.points[:: 1 + len(prop.skin.points) // 2000]
                ups = quaternions.to_matrix(own[:, 3:])[:, 2]
                least = min(
                    least, (frame_of(prop.shape).points(points * prop.scale) @ ups.T + own[:, 2]).min()
                )
        return float(least)

    def _shapes(self) -> Iterator[tuple[int, int, Shape]]:
        """Each with the number of its mover, and its place among that one's shapes."""
        owned = [
            *(self.spec.bodies[name].shapes for name in self.bodies),
            *(rotor.shapes for rotor in self.rotors),
            *([Sphere(planet.radius, color=_PLANET)] for planet in self.planets),
        ]
        return ((mover, *entry) for mover, shapes in enumerate(owned) for entry in enumerate(shapes))

    def _find_solids(self) -> Iterator[Prop]:
        solids, skins = [entry for entry in self._shapes() if not isinstance(entry[2], Plane)], Skins()
        deformations = {(self.numbers.get(it.body), it.shape): it for it in self.spec.parts_of(Deformation)}
        # A robot whose file has no visuals is shown by what collides.
        for mover, place, shape in [entry for entry in solids if entry[2].visible] or solids:
            skin, scale = skins.of(shape)
            if skin:
                yield Prop(mover, shape, skin, scale, deformations.get((mover, place)))

    def _patches(self) -> Iterator[Prop]:
        for mover, _, shape in self._shapes():
            if isinstance(shape, Plane) and shape.visible:
                (low, high), pose = self.bounds(), self.at(self.times[0])[mover]
                center = Frame(pose[3:], pose[:3]).then(frame_of(shape)).inverse().point((low + high) / 2)
                yield Prop(mover, shape, patch_of(shape, center, float(np.linalg.norm(high - low)) or 1.0))
