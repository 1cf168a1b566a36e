"""Make the saved run that later releases must open whole. Run it when the format's version rises."""

from pathlib import Path

import rbsim
from rbsim.formats.run_files import FORMAT_VERSION

FOLDER = Path(__file__).with_name("data")


def make():
    spec = rbsim.presets.quadcopter()
    ball = {"shapes": [rbsim.Sphere(0.1)], "mass": 2}
    spec.add_body("rocket", position=(20, 0, 50), **ball)
    spec.add_thruster("rocket", name="engine", max_thrust=40, specific_impulse=10, propellant=1, target=1)
    spec.add_body("lamp", joint=rbsim.Revolute((0, 0, 1)), position=(30, 0, 50), break_at=0.1, **ball)
    spec.add_imu("lamp", name="imu")
    spec.add_body("table", joint=rbsim.Fixed(), position=(40, 0, 9.5), shapes=[rbsim.Box((9, 9, 1))])
    spec.add_body("dropped", position=(40, 0, 10.3), **ball)
    spec.add_body("sunk", position=(42, 0, 10.05), **ball)
    rbsim.simulate(spec.compile(), 0.25, fps=20).save_npz(FOLDER / f"run-format-{FORMAT_VERSION}.npz")


if __name__ == "__main__":
    make()
