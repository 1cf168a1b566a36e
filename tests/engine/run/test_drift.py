"""A drift figure says what it covers."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import rbsim
from rbsim.cli import main


def scene(*kinds, gravity=(0, 0, -9.81)):
    joints = {
        "top": rbsim.Spherical(anchor=(-0.3, 0, 0), angular_velocity=(40, 0, 1)),
        "thrown": rbsim.Free((1, 2, 3), (4, 5, 6)),
        "door": rbsim.Revolute(speed=1),
        "wall": rbsim.Fixed(),
    }
    spec = rbsim.Spec(gravity)
    for kind in kinds:
        spec.add_body(kind, joint=joints[kind], shapes=[rbsim.Box((0.1, 0.3, 0.4))], collides=False)
    return rbsim.simulate(spec.compile(), 1)


def test_a_top_keeps_only_the_vertical_and_its_figure_says_so(tmp_path):
    run = scene("top", "wall")
    about_pivot = run.angular_momentum - np.cross((-0.3, 0, 0), run.momentum)
    assert np.ptp(about_pivot[:, 2]) < 1e-8 < 1 < np.ptp(about_pivot[:, 0])
    run.save_npz(tmp_path / "run.npz")
    for drift in (
        run.drift,
        rbsim.load_trajectory(tmp_path / "run.npz").drift,
        pickle.loads(pickle.dumps(run)).drift,
    ):
        assert drift.scope("angular_momentum") == "about the vertical"
        assert repr(drift).endswith(
            f"momentum=None, angular_momentum={drift.angular_momentum} (about the vertical))"
        )
        assert list(vars(drift)) == ["energy", "momentum", "angular_momentum"]


@pytest.mark.parametrize(
    ("kinds", "gravity", "scopes"),
    [
        (["thrown", "wall"], -9.81, ["", "", ""]),
        (["top"], 0, ["", "", ""]),
        (["door"], -9.81, ["", "", ""]),
        (["thrown", "top"], -9.81, ["", "for 1 of 2 bodies", "partly about the vertical"]),
        (["door", "top"], -9.81, ["", "", "about the vertical, for 1 of 2 bodies"]),
    ],
)
def test_the_scope_names_the_axes_and_bodies_that_count(kinds, gravity, scopes):
    drift = scene(*kinds, gravity=(0, 0, gravity)).drift
    assert [drift.scope(name) for name in vars(drift)] == scopes


def test_a_saved_run_without_scopes_claims_none():
    drift = rbsim.load_trajectory(Path(__file__).parents[1] / "data" / "run-format-1.npz").drift
    assert drift.scope("angular_momentum") == "axes not recorded"
    with pytest.raises(rbsim.ModelError, match="angular_momentum"):
        drift.scope("spin")


def test_the_command_prints_the_scope(capsys):
    assert main(["simulate", "gyroscope", "--duration", "0.1"]) == 0
    assert capsys.readouterr().out.endswith("(about the vertical)\n")
