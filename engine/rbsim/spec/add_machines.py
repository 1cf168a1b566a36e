"""The methods of a Spec that make mechanisms."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from .animations import Animation
from .checks import IDENTITY, Array, Vector
from .deformations import Deformation
from .joints import Fixed, Free, Joint, OneFreedomJoint, Revolute, Spherical
from .machines import AttitudeController, AxisLock, Coupling, Distance, Feedback, Loop, Motor
from .parts import Part
from .scene import Scene, known
from .shapes import Mesh
from .tracks import Track, with_steady_quaternions


class MachineParts(Scene):
    @property
    def motors(self) -> tuple[Motor, ...]:
        return self.parts_of(Motor)

    @property
    def loops(self) -> tuple[Loop, ...]:
        return self.parts_of(Loop)

    @property
    def couplings(self) -> tuple[Coupling, ...]:
        return self.parts_of(Coupling)

    @property
    def deformations(self) -> tuple[Deformation, ...]:
        return self.parts_of(Deformation)

    @property
    def animations(self) -> tuple[Animation, ...]:
        return self.parts_of(Animation)

    @property
    def feedbacks(self) -> tuple[Feedback, ...]:
        return self.parts_of(Feedback)

    @property
    def attitude_controllers(self) -> tuple[AttitudeController, ...]:
        return self.parts_of(AttitudeController)

    def _joint_of(self, body: str, part: Part) -> Joint:
        return self._bodies[known(body, self._bodies, part.title)].joint

    def _need_one_freedom(self, part: Part, *bodies: str) -> None:
        for body in bodies:
            if not isinstance(joint := self._joint_of(body, part), OneFreedomJoint):
                kind = type(joint).__name__
                raise part.error(f"{body!r} has a {kind} joint. Make it Revolute, Prismatic or Helical.")

    def _need_motor(self, part: Part, body: str) -> Motor:
        self._joint_of(body, part)
        if not isinstance(motor := self._single.get((Motor, body)), Motor):
            raise part.error(f"{body!r} has no motor. Add one first.")
        return motor

    def add_motor(
        self,
        body: str,
        *,
        max_effort: float | None = None,
        max_speed: float | None = None,
        mode: str = "effort",
        target: float | Track | None = None,
        stiffness: float | None = None,
        damping: float | None = None,
    ) -> None:
        """Drive a body's hinge, slider or screw. This adds one control, in the units of the mode.

        Args:
            max_effort: in N m or N. This and `max_speed` are the joint's own by default, and so usually infinite.
            max_speed: in rad/s or m/s. Near it the motor eases off, and past it the motor brakes.
            mode: the control is the "effort" itself, or a "speed" or "position" to hold.
            target: the control, when `simulate` is given none. By default no effort, or the joint's start speed
                or position.
            stiffness, damping: the effort per unit of lag in position, and in speed. By default they are set from
                the inertia driven, for a response of about 20 ms.
        """
        joint = self._joint_of(body, Motor(body=body))
        motor = Motor(
            body=body,
            mode=mode,
            target=target,
            max_effort=getattr(joint, "max_effort", math.inf) if max_effort is None else max_effort,
            max_speed=getattr(joint, "max_speed", math.inf) if max_speed is None else max_speed,
            stiffness=stiffness,
            damping=damping,
        )
        self._need_one_freedom(motor, body)
        self._add_single(motor)

    def add_loop(
        self,
        body: str,
        other: str | None = None,
        *,
        joint: Joint | Distance | AxisLock | None = None,
        other_anchor: Vector | None = None,
        break_force: float = math.inf,
        break_torque: float = math.inf,
        break_at: float = math.inf,
    ) -> None:
        """Hold two bodies together as they start, closing a loop. Redundant loops are fine.

        Args:
            other: None is the world.
            joint: `Revolute`, `Spherical` (the default), `Fixed`, `Prismatic`, `Planar`, `Distance` or `AxisLock`, with
                its axis and anchor in the frame of `body`.
            other_anchor: a point in the frame of `other`. For a `Distance` it is the far end, by default that
                body's origin. For the others, the mechanism is first moved until the anchor meets it.
            break_force, break_torque, break_at: as for a body's joint.
        """
        limits = {"break_force": break_force, "break_torque": break_torque, "break_at": break_at}
        self.add_part(
            Loop(body=body, other=other, joint=joint or Spherical(), other_anchor=other_anchor, **limits)
        )

    def add_coupling(self, body: str, other: str, *, ratio: float = 1.0) -> None:
        """Gear two joints together: that of `body` moves `ratio` times as far as that of `other`.

        Meshing gears have a negative ratio. For a rack on a pinion it is the pinion's radius.
        """
        coupling = Coupling(body=body, other=other, ratio=ratio)
        self._need_one_freedom(coupling, body, other)
        self.add_part(coupling)

    def add_animation(
        self, body: str, track: Track, *, until: float = math.inf, physics: Track | None = None
    ) -> None:
        """Move a body's joint along a track, whatever force that takes. Its children swing from it.

        Args:
            track: the joint's own part of q over time. For a free body that is x, y, z and a quaternion, in its
                parent's frame. It replaces the joint's start state.
            until: the time at which physics takes over, with the velocity that the body has then.
            physics: in place of `until`, a share over time: 0 is the track, 1 is physics, and between them the joint
                moves on a mix of the two. Physics starts from the track each time that it leaves 0.
        """
        animation = Animation(body=body, track=track, until=until, physics=physics)
        joint = self._joint_of(body, animation)
        if not joint.nq:
            raise animation.error("a Fixed joint cannot move. Give the body a Free one.")
        if track.rows.shape[1] != joint.nq:
            kind = type(joint).__name__
            raise animation.error(
                f"a {kind} joint needs {joint.nq} number(s) at each time, not {track.rows.shape[1]}."
            )
        if joint.nq > joint.nv:
            animation = replace(animation, track=with_steady_quaternions(animation.title, track))
        self._add_single(animation)

    def add_deformation(self, body: str, times: ArrayLike, vertices: ArrayLike, *, shape: int = 0) -> None:
        """Move the vertices of a Mesh, whose surface then pushes and carries other bodies at its own speed.

        No force may move the body: it is animated for good, or Fixed to the world or to such a body. A Fixed joint is
        replaced by a Free one that is animated to stand still.

        Args:
            times: in seconds, as in a Track: one that is given twice is a corner.
            vertices: (times, vertices, 3), in the Mesh's frame. Between two times they follow the cubic through the
                four nearest that no corner parts from those.
            shape: the place of the Mesh among the body's shapes.
        """
        part = Deformation(body=body, times=cast(Array, times), vertices=cast(Array, vertices), shape=shape)
        joint, own = self._joint_of(body, part), self.bodies[body]
        mesh = own.shapes[shape] if shape in range(len(own.shapes)) else None
        if (
            not isinstance(mesh, Mesh)
            or mesh.decorative
            or np.shape(mesh.vertices) != part.vertices.shape[1:]
        ):
            raise part.error(f"its shape {shape} must be a solid Mesh of {part.vertices.shape[1]} vertices.")
        if any((other.body, other.shape) == (body, shape) for other in self.deformations):
            raise part.error(f"its shape {shape} already has one.")
        if isinstance(joint, Fixed) and not own.can_break:
            self.replace_body(body, joint=Free())
            self.add_animation(body, Track([0], [[*own.position, *own.orientation]]))
        self.add_part(part)

    def add_feedback(
        self,
        body: str,
        source: str,
        *,
        position_gain: float = 0.0,
        speed_gain: float = 0.0,
        target: float | Track = 0.0,
    ) -> None:
        """Add one term of linear feedback to the control of the motor on `body`.

        With q and v those of the joint of `source`, the term is
        `position_gain (target - q) + speed_gain (target's rate - v)`.
        """
        feedback = Feedback(
            body=body, source=source, position_gain=position_gain, speed_gain=speed_gain, target=target
        )
        self._need_motor(feedback, body)
        self._need_one_freedom(feedback, source)
        self.add_part(feedback)

    def add_attitude_controller(
        self,
        body: str,
        wheels: Sequence[str] = (),
        *,
        gyros: Sequence[str] = (),
        thrusters: Sequence[str] = (),
        target: Vector | Track = IDENTITY,
        frame: str = "world",
        response_time: float = 0.25,
    ) -> None:
        """Turn a body to an orientation with wheels, gyros or thrusters, as fast as their limits allow.

        Args:
            wheels: three or more bodies that are hinged on `body`, each with a motor in effort mode.
            gyros: or else three or more gimbals that are hinged on it, each with a motor in speed mode and a
                spinning wheel.
            thrusters: the names of some that are fixed to it. Beside wheels or gyros they only unload those.
            target: a quaternion, or a Track of them.
            frame: that of the target: "world", or "orbit", whose x is ahead and whose z is away from the planet.
            response_time: how fast a small error dies away, in seconds.
        """
        controller = AttitudeController(
            body=body,
            wheels=wheels,
            gyros=gyros,
            thrusters=thrusters,
            target=target,
            frame=frame,
            response_time=response_time,
        )
        for kind, names, mode in (
            ("wheel", controller.wheels, "effort"),
            ("gimbal", controller.gyros, "speed"),
        ):
            for name in names:
                if not isinstance(self._joint_of(name, controller), Revolute):
                    raise controller.error(f"{kind} {name!r} needs a Revolute joint.")
                if self._need_motor(controller, name).mode != mode:
                    raise controller.error(f"the motor of {kind} {name!r} must be in {mode} mode.")
        self._add_single(controller)
