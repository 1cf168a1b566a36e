"""Descriptions are checked as they are made."""

import numpy as np
import pytest

import rbsim


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"parent": "bse"}, "no body 'bse'. Did you mean 'base'"),
        ({"position": (1, 2)}, "position must be 3 numbers"),
        ({"position": (0, np.inf, 0)}, "finite"),
        ({"position": "abc"}, "numbers only"),
        ({"orientation": (0, 0, 0, 0)}, "has no length"),
        ({"joint": rbsim.Revolute}, r"such as rbsim.Revolute\(\)"),
        ({"shapes": rbsim.Sphere(1)}, "must be a list"),
        ({"mass": -1}, "zero or more"),
        ({"mass": 1, "density": 2}, "not both"),
        ({"inertia": [[1, 1, 0], [0, 1, 0], [0, 0, 1]]}, "symmetric"),
        ({"inertia": (1, 2)}, "3 moments or a 3x3"),
        ({"restitution": 1.5}, "from 0 to 1"),
        ({"collides": "no"}, "True or False"),
    ],
)
def test_a_bad_body_is_named_and_not_added(fields, words):
    spec = rbsim.Spec()
    spec.add_body("base")
    with pytest.raises(rbsim.ModelError, match=f"'arm'.*{words}"):
        spec.add_body("arm", **fields)
    assert list(spec.bodies) == ["base"]


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: rbsim.Box((1, 0, 1)), "above zero"),
        (lambda: rbsim.Sphere(float("nan")), "finite"),
        (lambda: rbsim.Sphere(1, color=(255, 0, 0)), "from 0 to 1"),
        (lambda: rbsim.Mesh([(0, 0, 0)] * 3, [(0, 1, 3)]), "from 0 to 2"),
        (lambda: rbsim.Mesh([(0, 0, 0)] * 4, [(0, 1, 2, 3)]), "rows of 3"),
        (lambda: rbsim.Revolute(axis=(0, 0, 0)), "Revolute axis has no length"),
        (lambda: rbsim.Spec(gravity=-9.81), "gravity must be 3 numbers"),
        (lambda: rbsim.Spec().compile(), "no bodies"),
        (lambda: rbsim.Spec().add_force("nobody"), "no body 'nobody'"),
        (lambda: rbsim.presets.pendulum(links=0), "links of pendulum must be a whole number from 1 to 100"),
        (lambda: rbsim.presets.gyroscope(speed=0), "too slow"),
    ],
)
def test_bad_parts_are_refused(make, words):
    with pytest.raises(rbsim.ModelError, match=words):
        make()


def test_names_are_unique():
    spec = rbsim.Spec()
    spec.add_body("a", joint=rbsim.Revolute())
    with pytest.raises(rbsim.ModelError, match="already a body 'a'"):
        spec.add_body("a")
    spec.add_body("b", joint=rbsim.Revolute(name="a"))
    with pytest.raises(rbsim.ModelError, match="'a' and 'b'"):
        spec.compile()


def test_coordinates_follow_the_order_of_adding():
    spec = rbsim.Spec()
    spec.add_body("cart", joint=rbsim.Prismatic(start=2, speed=3))
    spec.add_body("moon", position=(4, 5, 6))
    spec.add_body("arm", "cart", joint=rbsim.Revolute(name="肘"))
    model = spec.compile()
    assert model.dof_names == ("cart", "moon.x", "moon.y", "moon.z", "moon.rx", "moon.ry", "moon.rz", "肘")
    assert list(model.start_q) == [2, 4, 5, 6, 1, 0, 0, 0, 0]
    assert (model.q_slice("arm"), model.v_slice("arm")) == (slice(8, 9), slice(7, 8))


def test_a_planar_start_out_of_its_plane_is_refused():
    spec = rbsim.Spec()
    spec.add_body("puck", joint=rbsim.Planar(velocity=(1, 0, 0.1)), mass=1)
    with pytest.raises(rbsim.ModelError, match=r"'puck'.*in the plane"):
        spec.compile()
