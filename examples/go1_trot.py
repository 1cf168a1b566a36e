"""A Go1 trots on its default servos, and keeps its heading with a gyro.

The robot comes from `pip install example-robot-data`. With --show, the run opens in a browser.
"""

import sys
import warnings
from importlib.metadata import files

import numpy as np

import rbsim

SPEED, BEAT, HEIGHT, LIFT, LINK, PERIOD = 0.5, 0.4, 0.3, 0.05, 0.213, 0.002
# The legs are front right, front left, rear right and rear left. Diagonal ones move together.
PHASES, SIDES = np.array([0, 0.5, 0.5, 0]), np.array([1, -1, 1, -1])


def joint_angles(time: float, turn: float) -> np.ndarray:
    """Each foot goes back along the ground for half a beat, and forward through the air for the other."""
    phase, vigour = (time / BEAT + PHASES) % 1, min(time, 1)
    swing = 2 * np.pi * np.maximum(2 * phase - 1, 0)
    ahead = vigour * (SPEED + turn * SIDES) * BEAT * (0.25 - phase + (swing - np.sin(swing)) / (2 * np.pi))
    below = HEIGHT - vigour * LIFT * (1 - np.cos(swing)) / 2
    bend = np.arccos(np.hypot(ahead, below) / (2 * LINK))
    return np.column_stack([0 * bend, bend - np.arctan2(ahead, below), -2 * bend]).ravel()


# The file gives its dummy root link an inertia that no object has.
warnings.filterwarnings("ignore", "Body 'base' has principal moments")
urdf = next(file.locate() for file in files("example-robot-data") if file.name == "go1.urdf")
spec = rbsim.load_urdf(urdf, floating=True, motors="position")
spec.add_body("ground", joint=rbsim.Fixed(), shapes=[rbsim.Plane()], friction=1)
spec.add_imu("trunk", name="imu", noise=(0.01, 0.2))

robot, heading = rbsim.Stepper(spec.compile(), PERIOD, record=True), 0.0
robot.reset(q=[0, 0, HEIGHT + 0.02, 1, 0, 0, 0, *joint_angles(0, 0)])
while robot.time < 6:
    heading += robot.sensor("imu")[2] * PERIOD
    robot.step(joint_angles(robot.time, -heading))

run = robot.trajectory()
x, y, z = robot.position("trunk")
print(f"In 6 s it went {x:.2f} m ahead and {y:.2f} m aside, and its trunk is {z:.2f} m up.")
if "--show" in sys.argv:
    rbsim.show(run)
