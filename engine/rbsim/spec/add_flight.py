"""The methods of a Spec that make aircraft."""

from __future__ import annotations

import math
from collections.abc import Sequence

from .checks import ORIGIN, Z_AXIS, Array, Vector
from .flight import AnyRotor, FlightController, HelicopterRotor, Mixer, Rotor
from .forces import AIR_DENSITY
from .scene import Scene
from .shapes import Shape
from .tracks import Track


class FlightParts(Scene):
    @property
    def rotors(self) -> tuple[Rotor, ...]:
        return self.parts_of(Rotor)

    @property
    def helicopter_rotors(self) -> tuple[HelicopterRotor, ...]:
        return self.parts_of(HelicopterRotor)

    @property
    def mixers(self) -> tuple[Mixer, ...]:
        return self.parts_of(Mixer)

    @property
    def flight_controllers(self) -> tuple[FlightController, ...]:
        return self.parts_of(FlightController)

    def _rotor_name(self, body: str, name: str | None) -> str:
        if name is not None:
            return name
        return f"{body} rotor {1 + sum(rotor.body == body for rotor in self.parts_of(AnyRotor))}"

    def _add_rotor(self, rotor: AnyRotor) -> str:
        if (AnyRotor, rotor.name) in self._single:
            raise rotor.error("another rotor has that name. Give each its own.")
        self.add_part(rotor)
        self._single[AnyRotor, rotor.name] = rotor
        return rotor.name

    def _add_pilot(self, pilot: Mixer | FlightController) -> None:
        if (FlightController if isinstance(pilot, Mixer) else Mixer, pilot.body) in self._single:
            raise pilot.error("a craft takes a mixer or a flight controller, not both. Remove one.")
        self._add_single(pilot)

    def add_rotor(
        self,
        body: str,
        *,
        position: Vector = ORIGIN,
        axis: Vector = Z_AXIS,
        spin: int = 1,
        thrust_coefficient: float,
        torque_coefficient: float = 0.0,
        min_speed: float = 0.0,
        max_speed: float = math.inf,
        lag: float = 0.0,
        inertia: float = 0.0,
        radius: float | None = None,
        drag_coefficient: float | None = None,
        air_density: float = AIR_DENSITY,
        fails_at: float | None = None,
        target: float | Track | None = None,
        name: str | None = None,
        shapes: Sequence[Shape] = (),
    ) -> str:
        """Put a fixed-pitch rotor on a body, and return its name. This adds one control, its speed in rad/s.

        Args:
            position, axis: in the body's frame. The thrust is along the axis.
            spin: +1 is anticlockwise seen from the axis's tip. The body is twisted the other way.
            thrust_coefficient, torque_coefficient: in N and in N m, per (rad/s)^2.
            lag: the motor's time constant, in seconds. It starts at the speed that is first asked of it.
            inertia: about its axis, in kg m^2. It gives the gyroscopic moment and, with a lag, the kick of
                speeding up. The rotor's mass belongs to the body.
            radius: in m. With one it feels the air and the ground, and the two coefficients are those of a hover.
            drag_coefficient: its drag along the disc, in N per rad/s and m/s. By default, thrust_coefficient / radius.
            fails_at: the time at which its motor stops, in seconds.
            target: the control, when `simulate` is given none; zero by default.
            shapes: its blades, which are only drawn, in a frame whose z is the axis.
        """
        return self._add_rotor(
            Rotor(
                body=body,
                name=self._rotor_name(body, name),
                position=position,
                axis=axis,
                spin=spin,
                thrust_coefficient=thrust_coefficient,
                torque_coefficient=torque_coefficient,
                min_speed=min_speed,
                max_speed=max_speed,
                lag=lag,
                inertia=inertia,
                radius=radius,
                drag_coefficient=drag_coefficient,
                air_density=air_density,
                fails_at=fails_at,
                target=target,
                shapes=shapes,
            )
        )

    def add_helicopter_rotor(
        self,
        body: str,
        *,
        position: Vector = ORIGIN,
        axis: Vector = Z_AXIS,
        spin: int = 1,
        radius: float,
        speed: float,
        solidity: float = 0.05,
        collective_limits: Vector = (-0.05, 0.25),
        max_cyclic: float = 0.2,
        lag: float = 0.0,
        hub_stiffness: float = 0.0,
        air_density: float = AIR_DENSITY,
        inertia: float | None = None,
        fails_at: float | None = None,
        collective: float | Track | None = None,
        cyclic: Vector | Track = (0.0, 0.0),
        name: str | None = None,
        shapes: Sequence[Shape] = (),
    ) -> str:
        """Put a rotor of steady speed and variable pitch on a body, and return its name.

        This adds three controls, in radians: the collective pitch, and the cyclic tilt of the disc towards the
        rotor's x and y. A tail rotor has `max_cyclic=0`, and only the first. The rest is as in `add_rotor`.

        Args:
            radius, speed: in m and rad/s.
            solidity: the share of the disc that the blades cover.
            lag: the time that the disc takes to follow the cyclic, and the shaft, in seconds.
            hub_stiffness: the moment on the shaft per tilt of the disc, in N m/rad. A teetering rotor has none.
            inertia: of its blades about the shaft, in kg m^2. By default that of a Lock number of 6.
            fails_at: the time at which its engine stops, in seconds. From then on only the air turns it.
            collective, cyclic: the controls, when `simulate` is given none.
        """
        return self._add_rotor(
            HelicopterRotor(
                body=body,
                name=self._rotor_name(body, name),
                position=position,
                axis=axis,
                spin=spin,
                radius=radius,
                speed=speed,
                solidity=solidity,
                collective_limits=collective_limits,
                max_cyclic=max_cyclic,
                lag=lag,
                hub_stiffness=hub_stiffness,
                air_density=air_density,
                inertia=inertia,
                fails_at=fails_at,
                target=collective,
                cyclic=cyclic,
                shapes=shapes,
            )
        )

    def add_mixer(self, body: str, *, thrust: float | Track = 0.0, torque: Vector | Track = ORIGIN) -> None:
        """Fly a craft by its total thrust (N) and its torques (N m) about its centre of mass, in its own axes.

        This adds those four controls. The rotors' own controls remain, and are added to: leave them at zero.
        What the rotors cannot give is given up in the order yaw, thrust, tilt.
        """
        self._add_pilot(Mixer(body=body, target=thrust, torque=torque))

    def add_flight_controller(
        self,
        body: str,
        *,
        waypoints: Sequence[Vector] | Array | None = None,
        target: Vector | Track | None = None,
        heading: float | Track | None = None,
        attitude: Vector | Track | None = None,
        height: float | Track | None = None,
        max_tilt: float = 1.0,
        response_time: float | None = None,
        coordinated: bool | None = None,
    ) -> None:
        """Fly a free body with the rotors on it. What is not given is held as it starts.

        Args:
            waypoints: rows of (time, x, y, z, heading), which its origin passes along a smooth path.
            target, heading: or else a place for its origin, and the angle of its x axis from the world's about z.
            attitude, height: or else a quaternion and a z to hold, while it drifts as it will.
            max_tilt: the most that it leans to reach a place, in radians.
            response_time: how fast a small error in position dies away, in seconds. By default it is set from
                the craft's inertia and its rotors' strength and lag.
            coordinated: whether it faces the oncoming air at speed, whatever the heading, and so turns without
                slipping. By default a helicopter that is given no heading does.
        """
        self._add_pilot(
            FlightController(
                body=body,
                waypoints=waypoints,
                target=target,
                heading=heading,
                attitude=attitude,
                height=height,
                max_tilt=max_tilt,
                response_time=response_time,
                coordinated=coordinated,
            )
        )
