"""Saved runs and logs, read for playing."""

import math

import numpy as np
import pytest
from shown_scenes import ODD_NAME, menagerie

import rbsim
from rbsim.rotations import Rotation

HINGE = rbsim.Revolute()


@pytest.fixture
def logged(tmp_path):
    def load(text):
        spec = rbsim.Spec()
        for name, limits in (("wheel", None), ("knee", (-3.1, 3.1))):
            spec.add_body(name, joint=rbsim.Revolute(limits=limits), shapes=[rbsim.Sphere(1)], collides=False)
        (path := tmp_path / "log.csv").write_text(text, encoding="utf-8")
        return rbsim.load_motion(path, spec.compile())

    return load


@pytest.mark.parametrize("suffix", ["npz", "csv"])
def test_a_saved_run_gives_poses_and_coordinates_between_its_samples(tmp_path, suffix):
    spec = menagerie()
    ball, sled = rbsim.Spherical(angular_velocity=(0, 90, 120)), rbsim.Planar(velocity=(1, 2, 0))
    for name, joint in (("ball.x", ball), ("sled", sled)):
        spec.add_body(name, joint=joint, shapes=[rbsim.Sphere(1)], collides=False)
    run = rbsim.simulate(spec.compile(), 0.5, fps=24)
    getattr(run, f"save_{suffix}")(path := tmp_path / f"run.{suffix}")
    motion, times = rbsim.load_motion(path), np.array([0.01, 0.3, 0.4321])
    assert (motion.bodies, motion.rotors, motion.duration) == (run.body_names, ("fan",), 0.5)
    assert set(motion.joints) == {ODD_NAME, "top", "ball.x", "sled"}
    assert motion.fits("sled", sled) and not motion.fits("sled", HINGE)
    assert motion.poses("brick", run.time) == pytest.approx(run.poses()[:, 1], abs=1e-12)
    for turns, spin in (
        (motion.poses("top", times)[:, 3:], (0, 0, 200)),
        (motion.coordinates("ball.x", ball, times), (0, 90, 120)),
    ):
        expected = Rotation.from_rotation_vector(times[:, None] * spin)
        assert Rotation(turns).as_matrix() == pytest.approx(expected.as_matrix(), abs=1e-7)
    assert motion.coordinates("sled", sled, times) == pytest.approx(times[:, None] * (1, 2, 0))
    assert motion.rotor_angle("fan", times) == pytest.approx(300 * times)


@pytest.mark.parametrize("low", [-math.pi, 0])
def test_a_wheel_whose_encoder_wraps_turns_on(logged, low):
    times = np.arange(200) / 100
    rows = "".join(f"{time},{(-20 * time - low) % math.tau + low}\n" for time in times)
    assert logged(f"t,wheel\n{rows}").coordinates("wheel", HINGE, times[:-1] + 0.005)[:, 0] == pytest.approx(
        -20 * times[:-1] - 0.1
    )


def test_waypoints_a_turn_apart_and_a_joint_with_limits_are_not_unwrapped(logged):
    motion = logged("t,wheel,knee\n0,0,2.8\n1,0,3\n2,6.28,-3\n3,6.28,-2.8\n")
    assert [motion.coordinates(name, HINGE, [1.5])[0, 0] for name in motion.joints] == pytest.approx(
        [3.14, 0]
    )


def test_a_log_that_names_joints_in_its_rows_tells_the_others(logged):
    motion = logged("time,joint,position\n10,Knee,1\n10,neck,5\n12,Knee,2\n")
    assert (motion.titles, motion.unmatched, motion.duration) == ({"knee": "Knee"}, ("neck",), 2)
    assert motion.coordinates("knee", HINGE, [-1, 1, 5])[:, 0].tolist() == [1, 1.5, 2]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "no samples"),
        ("0,0,0,0,1,0,0,0\n0,0,0,0,1,0,0,0", "does not rise at line 3"),
        ("0,0,0,0,1,0,0,0\n1,0,0", "line 3 has 3 cells"),
        (",0,0,0,1,0,0,0", "line 2 has '' under 'time'"),
        ("0,0,0,0,0,0,0,0", "no unit quaternion"),
    ],
)
def test_a_damaged_table_of_a_run_is_refused(logged, rows, message):
    titles = [*(f"position:a.{axis}" for axis in "xyz"), *(f"orientation:a.{part}" for part in "wxyz")]
    with pytest.raises(rbsim.ModelError, match=message):
        logged(f"time,{','.join(titles)}\n{rows}").poses("a", [0])
