"""What collides, what a run with contact reports, and that it repeats to the bit."""

import csv
import math

import numpy as np
import pytest
from contact_scenes import cube_overlap, fastest, on_floor, pile
from scenes import G

import rbsim

BALL = rbsim.Sphere(0.1)


def dropped(height=1.1, name="ball", **body):
    spec = on_floor()
    spec.add_body(name, position=(0, 0, height), shapes=[BALL], mass=2, **body)
    return spec


def falls_through(spec, body="ball"):
    return rbsim.simulate(spec.compile(), 1).position(body)[-1, 2] < -1


def test_each_bounce_is_an_event_that_survives_saving(tmp_path):
    name = '=cmd|"x",y'
    run = rbsim.simulate(dropped(name=name, restitution=0.5).compile(), 1.2)
    speed, landing = math.sqrt(2 * G), math.sqrt(2 / G)
    assert [(hit.body, hit.other) for hit in run.contacts] == [(name, "floor")] * 3
    assert [hit.time for hit in run.contacts] == pytest.approx(landing * np.array([1, 2, 2.5]), abs=2e-5)
    assert [hit.impulse[2] for hit in run.contacts] == pytest.approx(
        3 * speed * 0.5 ** np.arange(3), rel=1e-4
    )
    assert run.contacts[0].point == pytest.approx((0, 0, 0), abs=1e-5)

    run.save_npz(tmp_path / "run.npz")
    assert rbsim.load_trajectory(tmp_path / "run.npz").contacts == run.contacts
    run.save_contacts_csv(tmp_path / "hits.csv")
    with open(tmp_path / "hits.csv", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["body"], float(row["impulse.z"])) for row in rows] == [
        (f"'{name}", hit.impulse[2]) for hit in run.contacts
    ]


def test_resting_body_makes_no_events_and_presses_with_its_weight():
    run = rbsim.simulate(dropped(0.1).compile(), 2)
    assert run.contacts == ()
    assert run.contact_force("ball")[:, 2] == pytest.approx(2 * G, rel=1e-6)


def test_groups_exclusions_and_the_switch_decide_what_collides():
    assert not falls_through(dropped())
    assert not falls_through(dropped(collision_groups=[0, 31]))
    assert falls_through(dropped(collision_groups=[1]))
    assert falls_through(dropped(collides=False))
    spec = dropped()
    spec.add_body("other", position=(1, 0, 1), shapes=[BALL])
    spec.exclude_collision("floor", "ball")
    assert falls_through(spec)
    assert not falls_through(spec, "other")


def test_a_joint_turns_collision_off_and_a_free_child_keeps_it():
    assert falls_through(dropped(parent="floor", joint=rbsim.Prismatic((0, 0, 1))))
    assert not falls_through(dropped(joint=rbsim.Prismatic((0, 0, 1))))
    assert not falls_through(dropped(parent="floor"))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"collision_groups": 3}, "a list"),
        ({"collision_groups": [32]}, "0 to 31"),
        ({"rolling_friction": -1}, "zero or more"),
    ],
)
def test_bad_settings_name_the_body(body, message):
    with pytest.raises(rbsim.ModelError, match=f"'ball'.*{message}"):
        dropped(**body)


def test_scene_in_which_nothing_can_collide_needs_no_contact_code():
    def routines(spec):
        return {routine.__module__.split(".")[2] for routine in rbsim.compiler._routines(spec.compile())}

    assert {"contact", "collision"} <= routines(dropped())
    for spec in dropped(collision_groups=[1]), rbsim.presets.t_handle(), rbsim.presets.gyroscope():
        assert not {"contact", "collision"} & routines(spec)


@pytest.mark.parametrize("offset", [0, 0.05])
def test_bodies_that_start_in_one_another_part_gently(offset):
    spec = rbsim.Spec(gravity=(0, 0, 0))
    for name, x in ("left", 0), ("right", offset):
        spec.add_body(name, position=(x, 0, 5), shapes=[rbsim.Box([0.2] * 3)], restitution=1)
    with pytest.warns(
        rbsim.ModelWarning, match=f"'left' and 'right' by {0.2 - offset:.3g} m. They are eased"
    ):
        run = rbsim.simulate(spec.compile(), 1)
    assert cube_overlap(run, 0.2) < 1e-4
    assert np.linalg.norm(run.position("left")[-1] - run.position("right")[-1]) < 0.21
    assert run.kinetic_energy.max() == 0


def test_links_of_one_mechanism_that_start_in_one_another_are_left_so():
    spec, parent = rbsim.Spec(gravity=(0, 0, 0)), None
    for name in "abc":
        parent = spec.add_body(
            name, parent, position=(0.05, 0, 0), joint=rbsim.Revolute((0, 0, 1)), shapes=[BALL]
        )
    with pytest.warns(rbsim.ModelWarning, match="'a' and 'c'.*one mechanism"):
        assert not rbsim.simulate(spec.compile(), 1).q.any()


def test_sleeper_wakes_when_hit_and_when_its_support_goes():
    spec = on_floor(friction=0)
    surface = {"shapes": [rbsim.Box([0.2] * 3)], "friction": 0}
    spec.add_body("lower", position=(0, 0, 0.1), mass=1, **surface)
    spec.add_body("upper", position=(0, 0, 0.3), mass=1, **surface)
    spec.add_body(
        "ball",
        position=(-20, 0, 0.1),
        joint=rbsim.Free((10, 0, 0)),
        shapes=[rbsim.Sphere(0.09, position=(0, 0, -0.01))],
        mass=1,
        friction=0,
        restitution=1,
    )
    run = rbsim.simulate(spec.compile(), 3)
    assert run.momentum[-1, 0] == pytest.approx(10)
    assert run.position("lower")[-1, 0] > 5
    assert run.position("upper")[-1, 2] < 0.29


def test_slow_ball_is_not_put_to_sleep():
    run = rbsim.simulate(dropped(0.1, joint=rbsim.Free((1e-3, 0, 0), (0, 1e-2, 0))).compile(), 10)
    assert run.position("ball")[-1, 0] == pytest.approx(0.01, rel=1e-6)


def test_chunks_and_sampling_change_no_bit():
    spec = pile(side=3, layers=3, restitution=0.3)
    spec.add_body("ghost", "floor", joint=rbsim.Revolute((0, 1, 0)), mass=1, center_of_mass=(1, 0, 0))
    model = spec.compile()
    whole, simulation = rbsim.simulate(model, 2, fps=64), rbsim.Simulation(model, 2, fps=64)
    for samples in range(1, 130, 3):
        simulation.advance(0, samples)
        so_far = simulation.trajectory()
        assert np.array_equal(so_far.energy, whole.energy[: len(so_far.time)])
    simulation.advance(math.inf)
    assert np.array_equal(list(simulation.trajectory().columns().values()), list(whole.columns().values()))
    assert simulation.trajectory().contacts == whole.contacts
    assert np.array_equal(rbsim.simulate(model, 2, fps=4).q, whole.q[::16])


def test_thousands_of_contacts_on_one_body_are_all_kept():
    spec = rbsim.Spec()
    tiles = [
        rbsim.Box((0.02, 0.02, 0.1), position=(x / 50 - 0.5, y / 50 - 0.5, -0.05))
        for x, y in np.ndindex(50, 50)
    ]
    spec.add_body("floor", joint=rbsim.Fixed(), shapes=tiles)
    spec.add_body("slab", position=(0, 0, 0.06), shapes=[rbsim.Box((1, 1, 0.1))], mass=10)
    simulation = rbsim.Simulation(spec.compile(), 0.3, fps=10)
    simulation.advance(math.inf)
    assert simulation._runner.packed.world.record.pool.count > 2000
    assert simulation.trajectory().position("slab")[-1] == pytest.approx((0, 0, 0.05), abs=1e-4)
    assert fastest(simulation.trajectory()) < 1e-3
