"""A drone flies a circle in gusts, knowing only its noisy IMU and a position fix ten times a second.

With --show, the run opens in a browser.
"""

import sys

import numpy as np

import rbsim
from rbsim.rotations import Rotation

MASS, ARM, THRUST, TORQUE, PERIOD, STEPS_PER_FIX = 0.5, 0.15, 3e-6, 1e-7, 0.005, 20
MOMENTS, GRAVITY = np.array([5e-3, 5e-3, 9e-3]), np.array([0, 0, -9.81])
ROTORS = [(ARM, 0, 1), (0, ARM, -1), (-ARM, 0, 1), (0, -ARM, -1)]

spec = rbsim.Spec()
frame = [rbsim.Box((2 * ARM, 0.03, 0.02)), rbsim.Box((0.03, 2 * ARM, 0.02))]
spec.add_body("drone", position=(0, 0, 1), mass=MASS, inertia=MOMENTS, shapes=frame)
for x, y, spin in ROTORS:
    rotor = {"thrust_coefficient": THRUST, "torque_coefficient": TORQUE, "max_speed": 1100, "lag": 0.02}
    spec.add_rotor("drone", position=(x, y, 0), spin=spin, **rotor)
spec.add_drag("drone", linear=0.1)
spec.set_wind((1, 0, 0), gusts=0.5)
spec.add_imu("drone", name="imu", noise=(0.02, 0.3), bias=(0.003, 0.03))
spec.add_sensor("position", "drone", name="fix", noise=0.05)
# From thrust and three torques to the squares of the rotors' speeds.
mixer = np.linalg.inv(
    np.transpose([(THRUST, THRUST * y, -THRUST * x, -TORQUE * spin) for x, y, spin in ROTORS])
)


def path(time: float) -> np.ndarray:
    return np.array([2 * np.sin(0.6 * time), 2 - 2 * np.cos(0.6 * time), 1])


drone = rbsim.Stepper(spec.compile(), PERIOD, record=True)
place, velocity, attitude, lag = drone.sensor("fix"), np.zeros(3), Rotation((1, 0, 0, 0)), np.zeros(3)
for count in range(round(12 / PERIOD)):
    # The IMU carries the estimate along, and each fix corrects it. A tilt that is wrong shows as a sideways miss.
    spin, felt = np.split(drone.sensor("imu"), 2)
    attitude = attitude @ Rotation.from_rotation_vector(spin * PERIOD)
    velocity += (attitude.apply(felt) + GRAVITY) * PERIOD
    place += velocity * PERIOD
    if count % STEPS_PER_FIX == 0:
        miss = drone.sensor("fix") - place
        place, velocity = place + 0.3 * miss, velocity + 0.4 * miss
        attitude = Rotation.from_rotation_vector(0.015 * np.cross((0, 0, 1), miss)) @ attitude

    before, now, after = (path(drone.time + offset) for offset in (-0.1, 0, 0.1))
    lag += (now - place) * PERIOD
    wanted = (
        2 * lag
        + 6 * (now - place)
        + 4 * ((after - before) / 0.2 - velocity)
        + (after - 2 * now + before) / 0.01
    )
    push = attitude.inverse().apply(wanted - GRAVITY)
    torque = MOMENTS * (150 * np.cross((0, 0, 1), push / np.linalg.norm(push)) - 20 * spin)
    drone.step(np.sqrt(np.maximum(mixer @ [MASS * push[2], *torque], 0)))

run = drone.trajectory()
misses = np.linalg.norm(run.position("drone") - [path(time) for time in run.time], axis=1)[run.time > 3]
print(f"After the first 3 s it kept within {misses.max():.2f} m of its circle.")
if "--show" in sys.argv:
    rbsim.show(run)
