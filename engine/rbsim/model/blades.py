"""The constants of rotors that feel the air, and what a helicopter's does in a hover."""

from __future__ import annotations

import math
from typing import NamedTuple

from ..kernels.control.mixer import thrust_at
from ..kernels.forces.blades import LIFT_SLOPE, PROFILE_DRAG, Blades
from ..spec.flight import HelicopterRotor, Rotor

# A propeller's blades are taken to hover at this mean angle of attack, in radians, which gives their area.
_HOVER_ANGLE = 0.12
# Of a helicopter's rotor: a typical induced speed over that of the tips, and a typical Lock number.
_HOVER_INFLOW, _LOCK_NUMBER = 0.045, 6.0


def propeller_blades(rotor: Rotor) -> tuple[Blades, float]:
    """The blades, and their pitch, that give a propeller its thrust coefficient in a hover."""
    assert rotor.radius
    lift = 3 * rotor.thrust_coefficient / (_HOVER_ANGLE * rotor.radius**2)
    blades = Blades(
        rotor.radius, lift, 0.5 / (rotor.air_density * math.pi * rotor.radius**2), rotor.hover_inflow
    )
    return blades, _HOVER_ANGLE + 1.5 * rotor.hover_inflow


def helicopter_blades(rotor: HelicopterRotor) -> Blades:
    air = rotor.air_density * math.pi * rotor.radius**2
    return Blades(rotor.radius, air * rotor.solidity * LIFT_SLOPE / 2, 0.5 / air, _HOVER_INFLOW)


def blade_inertia(rotor: HelicopterRotor) -> float:
    return rotor.inertia or 2 * helicopter_blades(rotor).lift * rotor.radius**3 / _LOCK_NUMBER


class HoveringRotor(NamedTuple):
    """collective = pitch_per_thrust T + pitch_per_root sqrt(T), and torque = profile_torque + induced_torque T^1.5."""

    pitch_per_thrust: float
    pitch_per_root: float
    profile_torque: float
    induced_torque: float

    @classmethod
    def of(cls, rotor: HelicopterRotor) -> HoveringRotor:
        blades, tip_speed = helicopter_blades(rotor), rotor.radius * rotor.speed
        inflow_per_root = math.sqrt(blades.per_momentum) / tip_speed
        return cls(
            3 / (blades.lift * tip_speed**2),
            1.5 * inflow_per_root,
            blades.lift * tip_speed**2 * rotor.radius * PROFILE_DRAG / (4 * LIFT_SLOPE),
            inflow_per_root * rotor.radius,
        )

    def thrust(self, collective: float) -> float:
        return float(thrust_at(collective, self.pitch_per_thrust, self.pitch_per_root))

    def torque(self, thrust: float) -> float:
        return float(self.profile_torque + self.induced_torque * abs(thrust) ** 1.5)
