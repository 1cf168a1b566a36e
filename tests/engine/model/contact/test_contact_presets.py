"""The presets with contact show what they are named for."""

import numpy as np
import pytest
from contact_scenes import cube_mesh, fastest
from scenes import G, matrix_of

import rbsim


def run_of(preset, **changes):
    return rbsim.simulate(preset(**changes).compile(), fps=48)


def axis_of(run, body):
    return matrix_of(run.orientation(body))[:, :, 2]


def test_spinning_top_stays_up_on_its_plate_and_precesses_at_mgl_over_iw():
    spec = rbsim.presets.spinning_top()
    run, mass = rbsim.simulate(spec.compile()), rbsim.mass_properties(spec.bodies["Top"])
    axis = axis_of(run, "Top")
    assert np.arccos(axis[:, 2]) == pytest.approx(0.35, abs=0.03)
    rate = np.ptp(np.unwrap(np.arctan2(axis[:, 1], axis[:, 0]))) / spec.duration
    assert rate == pytest.approx(
        mass.mass * G * mass.center_of_mass[2] / (mass.inertia[2, 2] * 200), rel=0.05
    )
    assert np.ptp(run.position("Top")[:, 2]) < 1e-4
    assert run.energy.max() < run.energy[0] * (1 + 1e-6)


def test_spinning_top_without_spin_falls_over():
    assert np.arccos(axis_of(run_of(rbsim.presets.spinning_top, speed=0), "Top")[-1, 2]) > 0.55


@pytest.mark.parametrize("speed", [180, -180, 200])
def test_tippe_top_turns_over_and_stands_on_its_stem(speed):
    run = run_of(rbsim.presets.tippe_top, speed=speed)
    late, heights = run.time > 5, run.position("Tippe top")[:, 2]
    assert axis_of(run, "Tippe top")[late, 2].max() < np.cos(np.radians(150))
    assert heights[late].min() > heights[0] + 0.003
    # It goes on turning the same way in the world, so its spin about its own axis has reversed.
    assert (run.angular_velocity("Tippe top")[late, 2] / speed).min() > 0.3
    assert run.energy.max() < run.energy[0] * (1 + 1e-6)


def test_tippe_top_keeps_jelletts_constant_while_it_rolls_over_on_its_ball():
    run = run_of(rbsim.presets.tippe_top)
    axis = axis_of(run, "Tippe top")
    jellett = (run.angular_velocity("Tippe top") * ((0, 0, 1) - 0.15 * axis)).sum(axis=1)
    on_ball = slice((axis[:, 2] < -0.5).argmax())
    assert on_ball.stop > 48
    assert jellett[on_ball] == pytest.approx(jellett[0], rel=5e-3)


@pytest.mark.parametrize("changes", [{"friction": 0}, {"speed": 20}])
def test_tippe_top_needs_friction_and_speed(changes):
    assert axis_of(run_of(rbsim.presets.tippe_top, **changes), "Tippe top")[:, 2].min() > 0.9


@pytest.mark.parametrize("lifted", [1, 2, 3])
def test_cradle_sends_out_as_many_balls_as_swing_in(lifted):
    run = rbsim.simulate(rbsim.presets.newtons_cradle(lifted=lifted).compile(), 0.65)
    expected = [0] * (5 - lifted) + [0.7] * lifted
    assert np.abs(run.q[run.time > 0.3]).max(axis=0) == pytest.approx(expected, abs=2e-3)


def test_dominoes_all_fall_in_their_order():
    run = run_of(rbsim.presets.dominoes)
    has_fallen = np.array([axis_of(run, name)[:, 2] < 0.7 for name in run.body_names[1:]])
    assert has_fallen[:, -1].all()
    assert (np.diff(has_fallen.argmax(axis=1)) >= 0).all()
    assert fastest(run) < 1e-3


def test_dominoes_too_far_apart_stay_up():
    run = run_of(rbsim.presets.dominoes, count=5, spacing=1.2)
    assert [axis_of(run, name)[-1, 2] > 0.99 for name in run.body_names[1:]] == [False] + [True] * 4


def test_box_stack_stands_until_the_ball_knocks_it_down():
    run = run_of(rbsim.presets.box_stack)
    paths = np.array([run.position(name) for name in run.body_names if name.startswith("Box")])
    assert run.contacts[0].body == "Ball"
    assert np.abs(paths - paths[:, :1])[:, run.time < run.contacts[0].time].max() < 1e-4
    assert paths[-1, -1, 2] < paths[-1, 0, 2] - 0.35
    assert paths[:, -1, 2].min() > 0.0995


def test_box_stack_that_is_not_struck_stands_to_the_end():
    run = run_of(rbsim.presets.box_stack, rows=12, swing=0)
    assert max(np.ptp(run.position(name), axis=0).max() for name in run.body_names) < 1e-4


@pytest.mark.parametrize(("distance", "height"), [(1.6, 0.3), (10, 0.01), (1, 2)])
def test_quadcopter_takes_off_and_lands_softly_on_the_pad(distance, height):
    run = run_of(rbsim.presets.quadcopter_landing, distance=distance, height=height)
    path, carried = run.position("Quadcopter"), run.contact_force("Quadcopter")[:, 2] / (0.468 * G)
    assert path[-1] - path[0] == pytest.approx((distance, 0, height), abs=2e-3)
    assert (carried[24] > 0.5, carried[len(path) // 2], carried[-1] > 0.5) == (True, 0, True)
    assert run.velocity("Quadcopter")[path[:, 2] < path[-1, 2] + 0.01, 2].min() > -0.3
    assert fastest(run) < 1e-4


def test_a_cube_is_convex_and_an_open_box_is_not():
    cube = cube_mesh(1)
    assert rbsim.is_convex(cube)
    assert not rbsim.is_convex(rbsim.Mesh(cube.vertices, cube.triangles[:-2]))
    with pytest.raises(rbsim.ModelError, match="needs an rbsim"):
        rbsim.is_convex(rbsim.Sphere(1))
