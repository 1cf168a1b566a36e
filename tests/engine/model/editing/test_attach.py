"""One Spec joined to another behaves as it did alone, wherever it is put."""

import copy
import inspect
import pickle
from dataclasses import dataclass

import numpy as np
import pytest
from edited_scenes import assert_same, everything, names_in
from scenes import matrix_of, random_forest, turn_between

import rbsim
from rbsim.spec.editing import ENTRY_LISTS
from rbsim.spec.forces import ScaledGravity
from rbsim.spec.parts import Part, Traits
from rbsim.spec.sensors import Accelerometers
from rbsim.spec.space import PlanetGravity

PLACE, QUARTER = np.array([1.5, -0.7, 0.4]), (np.sqrt(0.5), 0, 0, np.sqrt(0.5))
TILT = tuple(np.array([3, 1, -2, 0.5]) / np.linalg.norm([3, 1, -2, 0.5]))
SCENES = {**rbsim.presets.ALL, "everything": everything}


def host_for(guest, position, orientation):
    """An empty scene whose surroundings are the guest's, moved."""
    turn = matrix_of(orientation)
    host = rbsim.Spec(turn @ guest.gravity)
    for planet in guest.planets:
        place = turn @ planet.position + position
        host.add_planet(
            planet.mu, position=place, radius=planet.radius, j2=planet.j2, axis=turn @ planet.axis
        )
    host.set_wind(turn @ guest.wind.velocity)
    return host


def assert_moved(run, alone, prefix, position, orientation, tolerance):
    turn = rbsim.rotations.Rotation(orientation)
    for name in alone.body_names:
        expected = alone.position(name) @ turn.as_matrix().T + position
        assert run.position(prefix + name) == pytest.approx(expected, abs=tolerance, rel=1e-12), name
        turned = matrix_of(run.orientation(prefix + name)[-1])
        assert turned == pytest.approx(
            turn.as_matrix() @ matrix_of(alone.orientation(name)[-1]), abs=10 * tolerance
        )


def test_the_scenes_here_hold_every_kind_of_part_and_every_list():
    ours = {kind for kind in Part.kinds() if kind.__module__.startswith("rbsim.")}
    final = {kind for kind in ours if not inspect.isabstract(kind) and ours.isdisjoint(kind.kinds())}
    held = {type(part) for make in SCENES.values() for part in make().parts}
    assert final - held == {ScaledGravity, PlanetGravity, Accelerometers}
    lists = {name for kind in rbsim.Spec.__mro__ for name, default in vars(kind).items() if default == ()}
    assert lists - {"__static_attributes__"} == {*ENTRY_LISTS, "_throws", "_planets"}
    assert all(getattr(everything(), name) for name in ENTRY_LISTS)


@pytest.mark.filterwarnings("ignore:attach. the (gravity|planet|wind)")
@pytest.mark.parametrize("name", SCENES)
def test_a_scene_on_a_mount_moves_as_it_did_alone(name):
    guest = SCENES[name]()
    guest.set_wind(guest.wind.velocity)
    before, host = copy.copy(guest), host_for(guest, PLACE, QUARTER)
    host.add_body("stand", joint=rbsim.Fixed(), position=PLACE - (0, 0, 1), orientation=QUARTER)
    roots = [body for body in guest.bodies.values() if body.parent is None]
    joint = roots[0].joint if len(roots) == 1 else None
    added = host.attach(guest, "stand", "x/", position=(0, 0, 1), joint=joint)
    assert_same(guest, before)
    assert added == tuple(f"x/{body}" for body in guest.bodies)
    assert names_in(host) - names_in(host_for(guest, PLACE, QUARTER)) - {"stand"} >= {
        f"x/{old}" for old in names_in(guest)
    }
    assert not names_in(host) & names_in(guest)
    span = 0.5 if len(guest.bodies) < 30 else 0.02
    alone, run = (rbsim.simulate(spec.compile(), span, fps=20) for spec in (guest, host))
    assert_moved(run, alone, "x/", PLACE, QUARTER, 1e-6 if not guest.compile().contact_plan.islands else 1e-3)


@pytest.mark.filterwarnings("ignore:attach. the gravity")
@pytest.mark.parametrize("make", [everything, lambda: random_forest(3)])
def test_a_tilted_scene_moves_as_it_did_upright(make):
    guest = make()
    host = host_for(guest, PLACE, TILT)
    host.attach(guest, position=PLACE, orientation=TILT)
    run = rbsim.simulate(pickle.loads(pickle.dumps(host.compile())), 0.5, fps=20)
    assert_moved(run, rbsim.simulate(guest.compile(), 0.5, fps=20), "", PLACE, TILT, 1e-6)


@pytest.mark.parametrize("name", SCENES)
def test_two_copies_need_prefixes_and_one_can_be_taken_out_again(name):
    guest = SCENES[name]()
    host = host_for(guest, (0, 0, 0), (1, 0, 0, 0))
    host.wind, host._planets = guest.wind, guest.planets
    host.attach(guest, prefix="a ")
    once = copy.copy(host)
    with pytest.raises(
        rbsim.ModelError, match=f"already a body named 'a {next(iter(guest.bodies))}'.*prefix"
    ):
        host.attach(guest, prefix="a ")
    assert_same(host, once)
    for body in host.attach(guest, prefix="b ", position=(0, 50, 0)):
        if body in host.bodies:
            host.remove(body)
    for field in host.fields[len(once.fields) :]:
        host.remove(field)
    assert_same(host, once)


def gripper():
    spec = rbsim.Spec(name="gripper")
    spec.add_body("palm", shapes=[rbsim.Box((0.1, 0.1, 0.02))], mass=0.5)
    for side in (1, -1):
        slide = rbsim.Prismatic((0, side, 0), limits=(0, 0.04), name=f"slide {side}")
        spec.add_body(f"finger {side}", "palm", position=(0, 0.02 * side, 0.05), joint=slide, mass=0.1)
    spec.add_coupling("finger -1", "finger 1")
    spec.add_motor("finger 1", mode="position", target=0.03)
    return spec


def test_a_free_gripper_is_welded_to_the_arm_and_weighs_on_it():
    arm = rbsim.Spec()
    arm.add_body("arm", joint=rbsim.Revolute((0, 1, 0)), mass=2, center_of_mass=(0.5, 0, 0))
    arm.attach(gripper(), parent="arm", prefix="hand/", position=(1, 0, 0))
    model = arm.compile()
    assert model.dof_names == ("arm", "hand/slide 1", "hand/slide -1")
    assert model.control_names == ("hand/finger 1",)
    assert model.inverse_dynamics(*np.zeros((3, 3)))[0] == pytest.approx(-9.81 * (2 * 0.5 + 0.7))
    with pytest.raises(rbsim.ModelError, match="already has one"):
        arm.add_motor("hand/finger 1")


def test_what_was_anchored_to_the_world_rides_with_the_mount():
    guest, host = rbsim.presets.four_bar(), rbsim.Spec()
    guest.add_body("bob", position=(3, 0, 0), joint=rbsim.Prismatic(), mass=1)
    guest.add_spring("bob", other_point=(3, 0, 1), stiffness=50)
    host.add_body("cart", joint=rbsim.Prismatic((1, 0, 0), speed=2), mass=1)
    host.add_animation("cart", rbsim.Track([0, 1], [0, 2], "linear"))
    host.attach(guest, "cart")
    run, alone = (rbsim.simulate(spec.compile(), 0.9) for spec in (host, guest))
    assert run.q[:, 1:] == pytest.approx(alone.q, abs=1e-6)


def test_keyframes_move_with_their_scene_and_those_of_one_name_join():
    host, hand, toy = rbsim.presets.swing_up(), gripper(), rbsim.Spec()
    host.add_keyframe("home", q=[1, 2], controls=[3])
    hand.add_keyframe("home", q=[0, 0, 0, 1, 0, 0, 0, 0.01, 0.01], controls=[0.02])
    toy.add_body("ball", shapes=[rbsim.Sphere(0.1)])
    toy.add_keyframe("home", q=[1, 0, 0, 1, 0, 0, 0], v=[2, 0, 0, 3, 0, 0])
    host.attach(hand, host.motors[0].body)
    host.attach(toy, position=PLACE, orientation=QUARTER)
    host.update("finger 1", name="thumb")
    q, v, controls = host.keyframe("home")
    assert q == pytest.approx([1, 2, 0.01, 0.01, *np.add(PLACE, (0, 1, 0)), *QUARTER])
    assert v[4:] == pytest.approx([0, 2, 0, 3, 0, 0]) and controls.tolist() == [3, 0.02]
    host.update("thumb", mode="effort")
    assert host.keyframe("home").controls.tolist() == [3, 0]


def test_goals_move_with_their_scene():
    guest, host = rbsim.Spec(), rbsim.Spec()
    guest.add_body("ball", shapes=[rbsim.Sphere(0.1)])
    guest.add_goal("ball", position=(1, None, 2), velocity=(None, 3, None), orientation=(1, 0, 0, 0))
    host.attach(guest, position=PLACE, orientation=QUARTER)
    (goal,) = host.goals
    assert goal.position == (None, pytest.approx(0.3), 2.4) and goal.velocity == (
        pytest.approx(-3),
        None,
        None,
    )
    assert turn_between(np.array(goal.orientation), np.array(QUARTER)) < 1e-7
    with pytest.raises(rbsim.ModelError, match="Goal of 'b ball' cannot carry over"):
        host.attach(guest, prefix="b ", orientation=TILT)


def test_what_cannot_carry_over_is_named():
    @dataclass(frozen=True, kw_only=True)
    class Tether(Part):
        traits = Traits(steady=True, branchless=True, external=False)
        far_end: str
        bodies = property(lambda self: (self.body, self.far_end))

        def _check(self):
            pass

    host, odd, moon = gripper(), gripper(), rbsim.Spec((0, 0, -1.62), name="moon")
    odd.add_part(Tether(body="palm", far_end="finger 1"))
    renamed = gripper()
    for name in list(renamed.bodies):
        renamed.update(name, name=name.upper())
    for guest, options, words in [
        (odd, {"prefix": "b"}, "Tether on 'palm': its bodies cannot be renamed"),
        (renamed, {}, "already a joint named 'slide 1', 'slide -1'"),
        (rbsim.presets.quadcopter(), {"parent": "palm"}, "Flight controller .* a Free joint"),
        (rbsim.presets.quadcopter(), {"orientation": TILT}, "Flight controller .* upright"),
        (gripper(), {"parent": "plam"}, "Did you mean 'palm'"),
        (gripper().compile(), {}, "takes a Spec"),
    ]:
        with pytest.raises(rbsim.ModelError, match=words):
            host.attach(guest, **options)
    assert_same(host, gripper())
    with pytest.warns(rbsim.ModelWarning, match="gravity .*-1.62.* of 'moon'"):
        host.attach(moon)
