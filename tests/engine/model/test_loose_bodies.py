"""Loose bodies that are packed in bulk are the same as those that are packed one by one."""

import math
import pickle

import numpy as np
import pytest
from contact_scenes import on_floor

import rbsim
from rbsim.kernels.contact.tolerances import HEAP
from rbsim.kernels.language import DUAL, FLOAT, PACK, Memory, Record, Table, table_of
from rbsim.kernels.language.records import layout
from rbsim.model import pack_run
from rbsim.model.settings import check_settings
from rbsim.run import runner

TETRAHEDRON = (
    [(0, 0, 0), (0.2, 0, 0), (0, 0.15, 0), (0, 0, 0.1)],
    [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)],
)


def assorted(count=24, collide=lambda number: number % 3 > 0, height=0.5):
    """Loose bodies that differ in all that they can, with a pendulum and a dragged ball among them."""
    spec, rng = on_floor(), np.random.default_rng(5)
    for number in range(count):
        place = {"position": rng.uniform(-0.05, 0.05, 3), "orientation": rng.normal(size=4)}
        shapes = [
            [rbsim.Box(rng.uniform(0.1, 0.2, 3), **place)],
            [rbsim.Mesh(*TETRAHEDRON)],
            [rbsim.Sphere(0.07), rbsim.Capsule(0.03, 0.2, **place)],
            [rbsim.Cylinder(0.06, 0.1)],
        ][number % 4]
        spec.add_body(
            f"body {number}",
            position=(number, 0, height),
            orientation=rng.normal(size=4),
            joint=rbsim.Free(rng.normal(size=3), rng.normal(size=3)),
            shapes=shapes,
            density=rng.uniform(500, 2000),
            friction=rng.uniform(0.2, 0.8),
            restitution=rng.uniform(0, 0.3),
            collides=collide(number),
        )
        if number == 4:
            common = {"shapes": [rbsim.Sphere(0.1)], "collides": collide(1)}
            spec.add_body("bob", position=(0, 3, 1), joint=rbsim.Revolute((0, 1, 0), (1, 0, 0)), **common)
            spec.add_drag(spec.add_body("dragged", position=(0, -3, 1), **common), linear=0.1)
    return spec


def one_by_one(monkeypatch, work):
    with monkeypatch.context() as patch:
        patch.setattr(pack_run, "_LEAST_IN_BULK", math.inf)
        return work()


def assert_alike(roots, others):
    """The same numbers, and pointers that make the same graph and hold the addresses of their targets."""
    twins, waiting = {}, [(a, b, "") for a, b in zip(roots, others, strict=True)]
    for a, b, path in waiting:
        assert type(a) is type(b), path
        if isinstance(a, Table) and len(a) and isinstance(a[0], Record):
            waiting += [(*pair, path) for pair in zip(a, b, strict=True)]
        elif isinstance(a, Table):
            assert np.allclose(a.lanes, b.lanes, 0, 1e-13, equal_nan=True), path
        elif not isinstance(a, Record):
            assert a == b, path
        elif (type(a), a.address) in twins:
            assert twins[type(a), a.address] == b.address, path
        else:
            twins[type(a), a.address] = b.address
            mine, theirs = table_of(a), table_of(b)
            for name, field in layout(type(a), FLOAT).items():
                where = f"{type(a).__name__}.{name}"
                if name in mine.pointer_names:
                    target = getattr(a, name)
                    if isinstance(target, Record | Table):
                        assert mine.column(name)[0] == target.address, where
                    waiting.append((target, getattr(b, name), where))
                elif field.hint in (int, bool):
                    assert mine.column(name) == theirs.column(name), where
                else:
                    assert mine.columns(name) == pytest.approx(theirs.columns(name), 1e-12, 1e-15), where
    return len(twins)


@pytest.mark.parametrize("scalar", [FLOAT, DUAL, PACK], ids=lambda scalar: scalar.name)
@pytest.mark.parametrize(
    "options", [{}, {"conserve": True, "integrator": "rk4"}], ids=["plain", "conserving"]
)
def test_every_field_of_a_copy_is_as_if_it_had_been_packed_alone(monkeypatch, scalar, options):
    model = assorted().compile()
    settings = check_settings(model.tree, 0.1, **options)

    def pack():
        memory = Memory(scalar, lambda _: 0)
        return pack_run.PackedRun(
            memory, model.description, model.tree, model.islands, settings, model.contact_plan
        )

    bulk, alone = pack(), one_by_one(monkeypatch, pack)
    assert [loose.copies.count for loose in bulk.loose] == [16, 8] and not alone.loose
    roots = [[run.records, run.record, run.world.record] for run in (bulk, alone)]
    assert assert_alike(*roots) > 24 * 20
    for mine, theirs in zip(bulk.islands, alone.islands, strict=True):
        assert (mine.name, mine.dof_nodes, mine.links.keys()) == (
            theirs.name,
            theirs.dof_nodes,
            theirs.links.keys(),
        )
        assert mine.start_v == pytest.approx(theirs.start_v)
        assert mine.system.bodies[0].index == theirs.system.bodies[0].index


def test_the_number_of_tables_does_not_grow_with_the_bodies():
    def tables(count):
        spec, ball = on_floor(), rbsim.Sphere(0.1)
        for number in range(count):
            spec.add_body(f"ball {number}", position=(number, 0, 1), shapes=[ball])
        model = spec.compile()
        return runner.Runner(model, check_settings(model.tree, 0.0), packs_only=True).packed.tables()

    # Enough bodies for a heap bring the tables of its batches, once.
    assert len(tables(20)) == len(tables(HEAP - 1))
    assert len(tables(HEAP)) == len(tables(100)) == len(tables(2000)) <= len(tables(20)) + 3


def test_they_move_and_keep_their_accounts_as_when_packed_alone(monkeypatch):
    model = assorted(height=0.25).compile()
    bulk = rbsim.simulate(model, 0.15, integrator="rk4", step=5e-3, conserve=True)
    alone = one_by_one(
        monkeypatch, lambda: rbsim.simulate(model, 0.15, integrator="rk4", step=5e-3, conserve=True)
    )
    assert bulk.contacts
    assert bulk.q == pytest.approx(alone.q, abs=1e-6) and bulk.energy == pytest.approx(alone.energy, rel=1e-6)
    assert bulk.drift.scope("momentum") == alone.drift.scope("momentum") != ""
    assert bulk.drift.energy == pytest.approx(alone.drift.energy, rel=1e-2)
    removed = bulk.removed_drift.angular_momentum
    assert removed > 1e-12 and removed == pytest.approx(alone.removed_drift.angular_momentum, rel=1e-2)


def test_a_saved_state_goes_on_to_the_same_bits():
    model = assorted().compile()
    whole, first = rbsim.simulate(model, 0.5), rbsim.Simulation(model, 0.5)
    first.advance(math.inf, samples=80)
    second = rbsim.Simulation(model, 0.5)
    second.restore(pickle.loads(pickle.dumps(first.save())))
    second.advance(math.inf)
    assert np.array_equal(second.trajectory().q, whole.q)


def test_a_live_run_that_is_pushed_leaves_the_others_on_their_paths():
    model = assorted(height=5).compile()
    live = rbsim.LiveSimulation(model, fps=50)
    live.advance_to(0.2)
    live.push("body 1", (1, 0, 0))
    live.advance_to(0.4)
    moved = np.abs(live.latest().q[0] - rbsim.simulate(model, 0.4, fps=50).q[-1]) > 1e-8
    assert {model.q_names[at] for at in np.flatnonzero(moved)} == {"body 1.x"}


def test_each_lane_of_a_batch_has_its_own_start():
    model = assorted(8, collide=lambda _: False).compile()
    speeds = model.start_v * np.array([[1], [-1], [2]])
    batch = rbsim.simulate_batch(model, 0.2, v=speeds)
    for run, v in zip(batch.runs, speeds, strict=True):
        assert run.q == pytest.approx(rbsim.simulate(model, 0.2, v=v).q, abs=1e-9)


def test_the_slope_of_a_flight_in_its_start_speed_is_the_time():
    slopes = rbsim.sensitivity(
        assorted(height=5).compile(), 0.3, parameters=[("body 7", "velocity.x"), ("body 3", "velocity.z")]
    )
    assert slopes.position("body 7")[-1] == pytest.approx(np.array([[0.3, 0], [0, 0], [0, 0]]), abs=1e-8)
    assert slopes.position("body 3")[-1] == pytest.approx(np.array([[0, 0], [0, 0], [0, 0.3]]), abs=1e-8)


def test_a_throw_is_found_for_one_of_many():
    spec = rbsim.Spec()
    for number in range(7):
        spec.add_body(f"ball {number}", position=(number, 0, 0), shapes=[rbsim.Sphere(0.1)], collides=False)
    goal = rbsim.Goal("ball 4", position=(6, 1, 0))
    solution = rbsim.optimize(spec.compile(), 1, goals=[goal], throws=["ball 4"])
    assert solution.start_v[24:27] == pytest.approx((2, 1, 9.81 / 2), abs=1e-3)


def test_the_body_that_fails_is_named():
    spec = assorted(8, collide=lambda _: False)
    spec.replace_body("body 6", joint=rbsim.Free(angular_velocity=(1e29, 1e29, 1e29)))
    with pytest.raises(rbsim.SimulationError, match="'body 6'"):
        rbsim.simulate(spec.compile(), 0.1, integrator="euler")
