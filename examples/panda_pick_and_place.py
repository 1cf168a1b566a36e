"""A Panda picks up a kilogram and puts it down elsewhere, with inverse kinematics and its default servos.

The robot comes from `pip install example-robot-data`. With --show, the run opens in a browser.
"""

import sys
from importlib.metadata import files

import numpy as np

import rbsim

PICK, PLACE, ABOVE = np.array([0.5, -0.2, 0.025]), np.array([0.4, 0.3, 0.025]), np.array([0, 0, 0.2])
DOWN, OPEN, SHUT, PERIOD = (0, 1, 0, 0), 0.04, 0.02, 0.01
# Where the hand goes in each second, and how far open each finger is by then.
MOVES = [
    (PICK, OPEN),
    (PICK, SHUT),
    (PICK + ABOVE, SHUT),
    (PLACE + ABOVE, SHUT),
    (PLACE, SHUT),
    (PLACE, OPEN),
]

urdf = next(file.locate() for file in files("example-robot-data") if file.name == "panda.urdf")
spec = rbsim.load_urdf(urdf, motors="position")
spec.add_body("table", joint=rbsim.Fixed(), shapes=[rbsim.Plane()])
spec.add_body("block", position=PICK, shapes=[rbsim.Box((0.05, 0.05, 0.05), color=(0.8, 0.2, 0.1))], mass=1)
spec.add_sensor("contact", "block", other="panda_leftfinger", name="grip")
model = spec.compile()

q, hand, fingers = model.start_q.copy(), PICK + ABOVE, OPEN
q[:9] = 0, 0, 0, -2, 0, 2, 0.8, OPEN, OPEN
q = model.inverse_kinematics(rbsim.Goal("panda_hand_tcp", position=hand, orientation=DOWN), q=q)
robot = rbsim.Stepper(model, PERIOD, record=True)
robot.reset(q)
for next_hand, next_fingers in [*MOVES, (PLACE + ABOVE, OPEN)]:
    for share in 0.5 - 0.5 * np.cos(np.linspace(0, np.pi, round(1 / PERIOD))):
        goal = rbsim.Goal("panda_hand_tcp", position=hand + share * (next_hand - hand), orientation=DOWN)
        q = model.inverse_kinematics(goal, q=q)
        robot.step([*q[:7], fingers + share * (next_fingers - fingers)])
    hand, fingers = next_hand, next_fingers

run = robot.trajectory()
miss, grip = np.linalg.norm(robot.position("block") - PLACE), np.linalg.norm(run.sensor("grip")[350])
print(f"Each finger held the block with {grip:.0f} N, and it lies {1000 * miss:.1f} mm from its place.")
if "--show" in sys.argv:
    rbsim.show(run)
