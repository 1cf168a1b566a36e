"""Changing and removing what a Spec holds."""

import copy
import inspect

import numpy as np
import pytest
from edited_scenes import assert_same, everything, names_in
from scenes import random_forest

import rbsim

BAR = rbsim.Box((0.5, 0.04, 0.06), position=(0.25, 0, 0))
OTHER_VALUES = {
    "name": "other",
    "parent": "first",
    "position": (1, 2, 3),
    "orientation": (0, 1, 0, 0),
    "shapes": [BAR],
    "joint": rbsim.Spherical(),
    "center_of_mass": (0, 1, 0),
    "inertia": (1, 2, 2),
    "collides": False,
    "collision_groups": [3],
    "friction_priority": 2,
    "asleep": True,
    "surface_velocity": (1, 0, 0),
}


def arm():
    spec = rbsim.Spec()
    hinge = rbsim.Revolute((0, 1, 0), name="shoulder", limits=(-1, 1), max_effort=20)
    spec.add_body("upper", joint=hinge, mass=2, center_of_mass=(0.2, 0, 0), inertia=(0.01, 0.03, 0.03))
    spec.add_body(
        "tool", "upper", position=(1, 0, 0), joint=rbsim.Fixed(), mass=0, inertia=(0, 0, 0), shapes=[BAR]
    )
    spec.add_motor("upper", mode="position", target=0.3, stiffness=50)
    return spec


@pytest.mark.parametrize("field", list(inspect.signature(rbsim.Spec.add_body).parameters)[1:])
def test_an_update_gives_what_add_body_would_have(field):
    start = {"name": "body", "joint": None if field == "appears_at" else rbsim.Revolute()}
    change, specs = {field: OTHER_VALUES.get(field, 0.25)}, [rbsim.Spec(), rbsim.Spec()]
    for spec, options in zip(specs, (start, start | change), strict=True):
        spec.add_body("first")
        spec.add_body(**options)
    specs[0].update("body", **change)
    assert_same(*specs)


def test_a_given_inertia_follows_the_mass_and_a_massless_link_gets_that_of_its_shapes():
    spec = arm()
    before = spec.compile()
    spec.update("upper", mass=6)
    spec.update("tool", mass=1.2)
    model = spec.compile()
    assert model.mass_properties("upper").inertia == pytest.approx(np.diag([0.03, 0.09, 0.09]))
    assert model.mass_properties("tool").inertia[1, 1] == pytest.approx(1.2 * (0.5**2 + 0.06**2) / 12)
    assert model.inverse_dynamics([0], [0], [0]) == pytest.approx(-9.81 * (6 * 0.2 + 1.2 * 1.25))
    assert before.mass_properties("upper").mass == 2
    spec.update("tool", density=2000)
    assert spec.compile().mass_properties("tool").mass == pytest.approx(2.4)


def test_single_fields_of_a_joint_and_of_a_motor():
    spec = arm()
    spec.update("upper", limits=(-2, 2), joint_damping=0.5, joint_max_effort=30, motor_damping=4, target=0.1)
    joint, (motor,) = spec.bodies["upper"].joint, spec.motors
    assert joint == rbsim.Revolute((0, 1, 0), name="shoulder", limits=(-2, 2), max_effort=30, damping=0.5)
    assert (motor.max_effort, motor.stiffness, motor.damping, motor.target) == (30, 50, 4, 0.1)
    spec.update("upper", motor_max_effort=5)
    spec.update("upper", joint_max_effort=40, mode="effort")
    (motor,) = spec.motors
    assert (motor.mode, motor.max_effort, motor.stiffness, motor.target) == ("effort", 5, None, None)
    spec.update("upper", max_effort=7)
    assert spec.motors[0].max_effort == spec.bodies["upper"].joint.max_effort == 7


def test_a_new_start_poses_the_joint_and_its_gears_and_keeps_every_zero():
    spec = random_forest(5, bodies=6, joints=("revolute", "prismatic", "helical"))
    spec.add_coupling("b1", "b2", ratio=-2)
    spec.add_coupling("b4", "b1", ratio=0.5)
    before = spec.compile()
    spec.update("b1", start=before.start_q[1] + 0.6)
    spec.update("b0", start=before.start_q[0] - 1)
    model = spec.compile()
    assert model.start_q - before.start_q == pytest.approx([-1, 0.6, -0.3, 0, 0.3, 0])
    assert model.forward_kinematics(np.ones(6))[0] == pytest.approx(before.forward_kinematics(np.ones(6))[0])


@pytest.mark.parametrize(
    ("body", "changes", "words"),
    [
        ("uper", {"mass": 1}, "Did you mean 'upper'"),
        ("upper", {"mas": 1}, "Body 'upper'.*no setting 'mas'. Did you mean 'mass'"),
        ("upper", {"friction": 1, "mass": -1}, "Body 'upper': mass must be zero or more"),
        ("upper", {"mass": 1, "density": 1}, "not both"),
        ("upper", {"limits": (1, -1)}, "Body 'upper'.*reversed"),
        ("upper", {"limits": (1, 2)}, "outside its limits"),
        ("upper", {"mass": 3, "mode": "torque"}, "mode must be one of"),
        ("upper", {"stiffness": 3}, "joint_stiffness or motor_stiffness"),
        ("upper", {"joint": rbsim.Fixed()}, "Motor on 'upper' needs .* Revolute.*spec.remove"),
        ("upper", {"joint": "hinge"}, "joint must be one such as"),
        ("upper", {"parent": "tool"}, "which it carries"),
        ("upper", {"mass": 3, "name": "tool"}, "already a body 'tool'"),
        ("tool", {"limits": (0, 1)}, "Fixed joint.*no setting 'limits'"),
        ("tool", {"mode": "speed"}, "no motor"),
    ],
)
def test_a_bad_update_is_named_and_changes_nothing(body, changes, words):
    spec = arm()
    with pytest.raises(rbsim.ModelError, match=words):
        spec.update(body, **changes)
    assert_same(spec, arm())


def test_a_start_that_would_tear_a_loop_is_refused():
    spec = rbsim.presets.four_bar()
    with pytest.raises(rbsim.ModelError, match=r"Loop between .* pull it apart"):
        spec.update(spec.motors[0].body, start=1)


def test_a_body_moves_to_a_later_parent_with_its_children():
    spec = arm()
    spec.add_body("rail", joint=rbsim.Prismatic(), mass=1)
    spec.update("upper", parent="rail")
    assert spec.compile().body_names == ("rail", "upper", "tool")


@pytest.mark.filterwarnings("ignore::rbsim.ModelWarning")
@pytest.mark.parametrize("name", everything().bodies)
def test_any_body_can_be_renamed_or_removed(name):
    spec = everything()
    spec.update(name, name="new")
    assert name not in names_in(spec) and len(names_in(spec)) == len(names_in(everything()))
    spec.update("new", name=name)
    assert_same(spec, everything())
    spec.remove(name)
    assert not names_in(spec) & (set(everything().bodies) - set(spec.bodies))
    assert np.isfinite(rbsim.simulate(spec.compile(), 0.02).q).all()


@pytest.mark.filterwarnings("ignore::rbsim.ModelWarning")
@pytest.mark.parametrize("name", everything().bodies)
def test_a_joint_that_is_fixed_later_is_refused_or_runs(name):
    spec = everything()
    try:
        spec.update(name, joint=rbsim.Fixed())
    except rbsim.ModelError as error:
        assert error.body == name and "spec.remove" in str(error)
    else:
        assert rbsim.simulate(spec.compile(), 0.02).q.shape[1] == spec.compile().nq


def test_a_part_goes_with_what_cannot_work_without_it():
    spec = everything()
    spec.remove(copy.copy(spec.motors[0]))
    spec.remove(spec.thrusters[0])
    spec.remove(spec.sensors[0])
    assert not (spec.motors or spec.feedbacks or spec.thrusters) and len(spec.sensors) == 2 and spec.couplings
    spec.add_motor("arm", mode="speed")
    with pytest.raises(rbsim.ModelError, match="does not hold"):
        spec.remove(everything().motors[0])


def test_a_name_that_is_like_no_bodys_gets_the_choices():
    spec = rbsim.Spec()
    spec.add_body("link1", joint=rbsim.Revolute((0, 0, 1), name="shoulder"), mass=1)
    with pytest.raises(rbsim.ModelError, match=r"no body 'shoulder'\. Choose from 'link1'"):
        spec.update("shoulder", start=0.1)
