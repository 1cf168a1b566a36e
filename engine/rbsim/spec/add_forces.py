"""The methods of a Spec that add passive forces."""

from __future__ import annotations

import math

from .checks import ORIGIN, Vector
from .forces import Drag, Force, Spring, Wind
from .scene import Scene


class ForceParts(Scene):
    @property
    def forces(self) -> tuple[Force, ...]:
        return self._of(Force)

    @property
    def springs(self) -> tuple[Spring, ...]:
        return self._of(Spring)

    @property
    def drags(self) -> tuple[Drag, ...]:
        return self._of(Drag)

    def add_force(
        self,
        body: str,
        force: Vector = ORIGIN,
        torque: Vector = ORIGIN,
        *,
        point: Vector | None = None,
        frame: str = "world",
        start: float = 0.0,
        end: float = math.inf,
    ) -> None:
        """Push a body with a steady force (N) and torque (N m) from `start` to `end` (s).

        Args:
            point: where the force acts, in the body's frame; the centre of mass by default.
            frame: "world" keeps both vectors fixed in space, "body" turns them with the body.
        """
        self._add(
            Force(body=body, force=force, torque=torque, point=point, frame=frame, start=start, end=end)
        )

    def add_spring(
        self,
        body: str,
        other: str | None = None,
        *,
        point: Vector = ORIGIN,
        other_point: Vector = ORIGIN,
        stiffness: float = 0.0,
        damping: float = 0.0,
        length: float | None = None,
    ) -> None:
        """Join two points with a spring (N/m) and a damper (N s/m), which act along the line between them.

        Args:
            other: None is the world.
            point, other_point: each in the frame of its own body.
            length: at which it is relaxed; its length in the start pose by default.
        """
        self._add(
            Spring(
                body=body,
                other=other,
                point=point,
                other_point=other_point,
                stiffness=stiffness,
                damping=damping,
                length=length,
            )
        )

    def add_drag(
        self,
        body: str,
        *,
        linear: float | Vector = 0.0,
        quadratic: float | Vector = 0.0,
        angular: float | Vector = 0.0,
        point: Vector | None = None,
    ) -> None:
        """Slow a body in the air. Each coefficient is one number, or one for each of the body's axes.

        With u the velocity through the wind and w the spin, the force is `-(linear + quadratic |u|) u` and the
        torque `-angular w`. For a drag coefficient Cd and an area A, `quadratic` is density Cd A / 2.

        Args:
            point: where the force acts, in the body's frame; the centre of mass by default.
        """
        self._add(Drag(body=body, linear=linear, quadratic=quadratic, angular=angular, point=point))

    def set_wind(
        self, velocity: Vector = ORIGIN, *, gusts: float = 0.0, gust_time: float = 2.0, seed: int = 0
    ) -> None:
        """Move the air, everywhere alike. It pushes the bodies that have drag.

        Args:
            velocity: its mean, in m/s.
            gusts: the root mean square of a smooth random velocity that is added along each axis, in m/s.
            gust_time: how long a typical gust lasts, in seconds.
            seed: the same seed gives the same gusts.
        """
        self.wind = Wind(velocity=velocity, gusts=gusts, gust_time=gust_time, seed=seed)
