"""A motor gives its whole effort below its top speed, and does not run past that, however light its link."""

import numpy as np
import pytest

import rbsim

TOP = 0.2
MODES = {
    "effort": {"target": 150},
    "position": {"target": 10, "stiffness": 1e3, "damping": 1},
    "speed": {"target": 1, "stiffness": 1e3, "damping": 1e3},
}


def finger(mass, mode="effort", on_floor=False, max_effort=100, **joint):
    spec, slide = rbsim.Spec(), rbsim.Prismatic((1, 0, 0), **joint)
    shapes = [rbsim.Sphere(0.1)]
    spec.add_body("finger", position=(0, 0, 0.099999), joint=slide, mass=mass, shapes=shapes, friction=0)
    spec.add_motor("finger", mode=mode, max_effort=max_effort, max_speed=TOP, **MODES[mode])
    if on_floor:
        spec.add_body("floor", joint=rbsim.Fixed(), shapes=[rbsim.Plane()])
    return spec


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("mass", [1e-5, 0.03, 30])
def test_a_stalled_motor_gives_its_rated_effort_from_the_first_moment(mode, mass):
    run = rbsim.simulate(finger(mass, mode, limits=(-1, 0)).compile(), 0.5)
    assert run.effort("finger") == pytest.approx(100)
    assert run.v == pytest.approx(0)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("mass", [1e-5, 0.03, 30])
def test_it_accelerates_with_its_rated_effort_to_nine_tenths_of_its_top_speed(mode, mass):
    duration = 0.9 * TOP * mass / 100
    run = rbsim.simulate(finger(mass, mode).compile(), duration, fps=10 / duration)
    assert run.v[:, 0] == pytest.approx(100 / mass * run.time)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("load", [-60, 0, 60])
@pytest.mark.parametrize("stepper", ["adaptive", "fixed", "contact"])
def test_a_light_link_stays_at_its_top_speed_as_a_load_comes_and_goes(mode, load, stepper):
    spec = finger(0.01, mode, on_floor=stepper == "contact")
    spec.add_force("finger", force=(-load, 0, 0), start=0.3, end=0.7)
    run = rbsim.simulate(spec.compile(), 1, fps=1000, integrator="rk4" if stepper == "fixed" else "auto")
    assert run.v[10:, 0] == pytest.approx(TOP, rel=0.05)
    assert run.effort("finger")[690] == pytest.approx(load, abs=0.1)
    if stepper == "adaptive":
        assert run.v[[290, 690, -1], 0] == pytest.approx(TOP, rel=1e-4)


@pytest.mark.parametrize("max_effort", [200, np.inf])
def test_a_light_finger_slides_a_box_along_and_presses_it_to_a_wall(max_effort):
    spec = finger(1e-4, on_floor=True, max_effort=max_effort)
    spec.add_body("box", position=(0.25, 0, 0.1), shapes=[rbsim.Box((0.2, 0.2, 0.2))], mass=2)
    spec.add_body("wall", position=(0.55, 0, 0.1), joint=rbsim.Fixed(), shapes=[rbsim.Box((0.2, 1, 1))])
    run = rbsim.simulate(spec.compile(), 1.5, fps=100)
    assert run.velocity("box")[40:70, 0] == pytest.approx(TOP, rel=0.05)
    assert run.effort("finger")[40:70] == pytest.approx(0.5 * 2 * 9.81, rel=0.01)
    assert run.contact_force("finger")[-1, 0] == pytest.approx(-150, rel=1e-3)
    assert run.v[:, 0].max() < 1.05 * TOP


def test_in_contact_a_top_speed_that_is_far_off_adds_no_inertia():
    spec = finger(50, on_floor=True)
    run = rbsim.simulate(spec.compile(), 0.08, fps=100)
    assert run.v[:, 0] == pytest.approx(2 * run.time, abs=1e-9)
