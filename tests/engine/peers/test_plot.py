import errno

import numpy as np
import pytest
from matplotlib.image import imread

import rbsim
from rbsim.cli import main
from rbsim.plots import plot


def test_the_command_draws_a_run(tmp_path):
    assert main(["simulate", "gyroscope", "--duration", "1", "--plot", str(tmp_path / "run.png")]) == 0
    assert imread(tmp_path / "run.png")[..., :3].std() > 0.05


def test_names_are_drawn_as_text(tmp_path):
    spec = rbsim.Spec()
    spec.add_body(r"$\nothing$", shapes=[rbsim.Sphere(1)])
    figure = plot(rbsim.simulate(spec.compile(), 1), r"$\nor this$")
    figure.savefig(tmp_path / "run.svg")
    assert figure.axes[0].get_legend().get_texts()[0].get_text() == r"$\nothing$.x"


def test_the_body_that_moves_is_drawn_wherever_it_stands_in_the_list():
    spec = rbsim.Spec()
    for index in range(12):
        spec.add_body(f"idle {index}", joint=rbsim.Revolute(), shapes=[rbsim.Sphere(1)], collides=False)
    spec.add_body("ball", position=(0, 0, 9), shapes=[rbsim.Sphere(0.1)])
    spec.add_body("floor", joint=rbsim.Fixed(), shapes=[rbsim.Plane()])
    run = rbsim.simulate(spec.compile(), 1)
    rates, motion = plot(run, "Drop").axes[:2]
    assert motion.get_title("left") == "Position of ball (m)"
    assert motion.lines[2].get_ydata() == pytest.approx(9 - 9.81 / 2 * run.time**2)
    assert "ball.z" in [text.get_text() for text in rates.get_legend().get_texts()]


def test_a_body_that_turns_on_the_spot_is_drawn_by_its_orientation():
    spec = rbsim.Spec()
    spec.add_body("wheel", joint=rbsim.Revolute(speed=3), shapes=[rbsim.Cylinder(1, 0.1)])
    spec.add_body("post", position=(5, 0, 0), joint=rbsim.Fixed(), shapes=[rbsim.Sphere(1)])
    run = rbsim.simulate(spec.compile(), 1)
    motion = plot(run, "Wheel").axes[1]
    assert "Orientation of wheel" in motion.get_title("left")
    assert motion.lines[0].get_ydata() == pytest.approx(np.cos(1.5 * run.time))


def test_a_plot_that_fails_leaves_the_old_one(tmp_path, monkeypatch):
    def fail(_, path):
        path.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "run.png").write_text("old")
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", fail)
    assert main(["simulate", "pendulum", "--duration", "0.1", "--plot", str(tmp_path / "run.png")]) == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
