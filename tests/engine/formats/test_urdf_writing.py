"""Exported robots read back the same, and what URDF cannot say is named."""

import numpy as np
import pytest
from robot_files import CORNER, GRIPPER, noting, write
from scenes import random_forest, random_state, turn_between

import rbsim

BALL = [rbsim.Sphere(0.1)]


@pytest.fixture
def again(tmp_path):
    def save_and_load(spec):
        rbsim.save_urdf(spec, tmp_path / "out.urdf")
        return rbsim.load_urdf(tmp_path / "out.urdf")

    return save_and_load


@pytest.mark.filterwarnings("ignore:.*joint with (speed|velocity|angular velocity)")
@pytest.mark.parametrize("seed", range(10))
def test_random_forests_keep_their_poses_and_dynamics(seed, again):
    spec = random_forest(
        seed, joints=("fixed", "revolute", "prismatic", "planar", "free"), gravity=(0, 0, -9.81)
    )
    model, copy = spec.compile(), again(spec).compile()
    qs, vs = (
        [copy.q_names.index(name) for name in model.q_names],
        [copy.dof_names.index(name) for name in model.dof_names],
    )
    bodies, (q, v, a) = (
        [copy.body_names.index(name) for name in model.body_names],
        random_state(model, np.random.default_rng(seed)),
    )
    same_state = q[np.argsort(qs)], v[np.argsort(vs)], a[np.argsort(vs)]
    for own_q, copy_q in ((model.start_q, copy.start_q), (q, same_state[0])):
        (places, turns), (copy_places, copy_turns) = (
            model.forward_kinematics(own_q),
            copy.forward_kinematics(copy_q),
        )
        assert copy_places[bodies] == pytest.approx(places, abs=1e-12)
        assert turn_between(copy_turns[bodies], turns).max() < 1e-12
    assert copy.inverse_dynamics(*same_state)[vs] == pytest.approx(model.inverse_dynamics(q, v, a), abs=1e-10)


@pytest.mark.parametrize(
    "joint", [rbsim.Helical((1, 2, 3), (0, 0.1, 0.2), 0.3, start=0.4), rbsim.Spherical((0.1, 0, 0.2))]
)
def test_screws_and_balls_move_the_same_as_their_equivalents(joint, again):
    spec = rbsim.Spec()
    spec.add_body(
        "part", position=(1, 2, 3), orientation=(4, 1, 0, 1), joint=joint, shapes=[rbsim.Box((0.3, 0.2, 0.1))]
    )
    copy, notes = noting(again, spec)
    assert len(notes) == isinstance(joint, rbsim.Spherical)
    first, second = (rbsim.simulate(each.compile(), 0.2).position("part", (1, 1, 1)) for each in (spec, copy))
    assert np.ptp(first, axis=0).max() > 0.1 and second == pytest.approx(first, abs=1e-8)


@pytest.mark.parametrize("floating", [False, True])
def test_a_loaded_robot_is_saved_whole(floating, again, tmp_path):
    spec = rbsim.load_urdf(write(tmp_path / "in.urdf", GRIPPER), floating)
    copy = again(spec)
    assert list(copy.bodies) == ["world"] * floating + list(spec.bodies) and copy.couplings == spec.couplings
    for name, body in list(spec.bodies.items())[1:]:
        twin = copy.bodies[name]
        assert (twin.joint, twin.mass) == (body.joint, body.mass)
        assert [(type(s), s.color, s.visible) for s in twin.shapes] == [
            (type(s), s.color, s.visible) for s in body.shapes
        ]


def test_shapes_surfaces_and_motor_limits_come_back(again):
    spec, shapes = (
        rbsim.Spec(),
        [rbsim.Box((1, 2, 3), color=(0.1, 0.2, 0.3), name="lid"), rbsim.Capsule(0.5, 2)],
    )
    spec.add_body(
        "a", joint=rbsim.Prismatic(), shapes=[*shapes, rbsim.Mesh(*CORNER, position=(1, 0, 0))], friction=0.9
    )
    spec.add_motor("a", max_effort=7)
    with pytest.warns(rbsim.ModelWarning, match="motors on 'a'"):
        body = again(spec).bodies["a"]
    ends = [rbsim.Sphere(0.5, position=(0, 0, z)) for z in (-1, 1)]
    assert list(body.shapes[:4]) == [shapes[0], rbsim.Cylinder(0.5, 2), *ends]
    assert rbsim.mass_properties(
        rbsim.Body(name="a", shapes=body.shapes[4:])
    ).center_of_mass == pytest.approx((1.25, 0.25, 0.25))
    assert (body.friction, body.joint) == (0.9, rbsim.Prismatic(name="a", max_effort=7))


def test_couplings_are_turned_round_where_a_joint_has_two(again):
    spec = rbsim.Spec()
    for name, start in zip("abc", (0.5, 1, 2), strict=True):
        spec.add_body(name, joint=rbsim.Revolute(start=start), shapes=BALL)
    for body, other, ratio in (("a", "b", 2), ("a", "c", 4), ("b", "c", 2)):
        spec.add_coupling(body, other, ratio=ratio)
    with pytest.warns(rbsim.ModelWarning, match="Coupling between 'b' and 'c' is left out"):
        copy = again(spec)
    assert [(each.body, each.other, each.ratio) for each in copy.couplings] == [
        ("a", "b", 2),
        ("c", "a", 0.25),
    ]
    assert copy.compile().start_q.tolist() == [0.5, 1, 2]


def test_what_urdf_cannot_say_is_named(again):
    spec = rbsim.Spec()
    spec.add_body("floor", joint=rbsim.Fixed(), shapes=[rbsim.Plane()])
    spec.add_body("arm", joint=rbsim.Revolute(stiffness=1), shapes=BALL)
    spec.add_loop("arm")
    spec.add_rotor(
        "arm",
        position=(1, 0, 0),
        axis=(0, 0, 1),
        spin=1,
        thrust_coefficient=1,
        torque_coefficient=1,
        max_speed=1,
    )
    spec.add_motor("arm", mode="speed")
    notes = "\n".join(noting(again, spec)[1])
    for words in (
        "'floor' has an endless plane",
        "with stiffness",
        "Loop between 'arm'",
        "Rotor",
        "motors on 'arm'",
    ):
        assert words in notes


def test_one_branch_is_saved_as_a_robot_of_its_own(tmp_path):
    spec = rbsim.Spec()
    spec.add_body("floor", joint=rbsim.Fixed(), shapes=[rbsim.Plane()])
    spec.add_body("trunk", position=(0, 0, 3), shapes=BALL)
    spec.add_body("leg", "trunk", position=(1, 0, 0), joint=rbsim.Revolute(), shapes=BALL)
    spec.add_motor("leg", max_effort=2)
    with pytest.warns(rbsim.ModelWarning, match="motors on 'leg'"):
        rbsim.save_urdf(spec, tmp_path / "out.urdf", root="trunk")
    trunk, leg = rbsim.load_urdf(tmp_path / "out.urdf").bodies.values()
    assert (trunk.name, trunk.joint, leg.position, leg.joint.max_effort) == (
        "trunk",
        rbsim.Fixed(),
        (1, 0, 0),
        2,
    )


def test_names_stay_text_and_do_not_steer_the_meshes(tmp_path):
    names = ["../../up", str(tmp_path / "absolute"), "a\\b", "CON", "con", '<"&\n>', "腕"]
    spec = rbsim.Spec(name="../robot")
    for size, name in enumerate(names, 1):
        spec.add_body(name, shapes=[rbsim.Mesh(np.multiply(CORNER[0], size), CORNER[1], name=name)])
    (folder := tmp_path / "a/b/c").mkdir(parents=True)
    rbsim.save_urdf(spec, folder / "out.urdf")
    assert {path.parent for path in tmp_path.rglob("*") if path.is_file()} == {folder, folder / "out_meshes"}
    bodies = rbsim.load_urdf(folder / "out.urdf").bodies
    assert [bodies[name].shapes[0].vertices.max() for name in names] == list(range(1, 8))


def test_a_refused_export_leaves_the_old_file(tmp_path):
    spec, path = rbsim.Spec(), write(tmp_path / "out.urdf", "old")
    spec.add_body("bell\a", shapes=[rbsim.Mesh(*CORNER)])
    with pytest.raises(rbsim.ModelError, match="Rename it"):
        rbsim.save_urdf(spec, path)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"
