"""Large and random mechanisms: their motion, their cost, and runs that pause within a step."""

from functools import partial

import mechanisms
import numpy as np
import pytest
from scenes import G

import rbsim
from rbsim.model.parts import constraint_sweep
from rbsim.model.parts.constraints import MOST_ROWS
from rbsim.model.settings import check_settings
from rbsim.run import runner


def new_runner(spec, **settings):
    model = spec.compile()
    return runner.Runner(model, check_settings(model.tree, **settings))


def work_of(run):
    return sum(island.stepper.work for island in run.packed.islands)


def swing(acceleration, start, times):
    """The angle of a system with one freedom that starts at rest, by RK4 in small steps."""
    state, angles, h = np.array([start, 0.0]), [start], (times[1] - times[0]) / 200

    def slope(y):
        return np.array([y[1], acceleration(*y)])

    for _ in times[1:]:
        for _ in range(200):
            a = slope(state)
            b = slope(state + h / 2 * a)
            c = slope(state + h / 2 * b)
            state = state + h / 6 * (a + 2 * b + 2 * c + slope(state + h * c))
        angles.append(state[0])
    return np.array(angles)


CRANK_INERTIA = 0.4**2 * (1.001 / 12 + 1 / 4)


def test_a_ladder_of_500_cranks_swings_as_one():
    run = rbsim.simulate(mechanisms.ladder(500).compile(), 1, fps=10)
    angles = swing(lambda angle, _: -G * 0.2 / CRANK_INERTIA * np.sin(angle), 0.4, run.time)
    assert np.abs(run.q - (0.4 - angles)[:, None]).max() < 1e-8


def test_a_deep_chain_of_four_bars_swings_as_one():
    run = rbsim.simulate(mechanisms.four_bars(100).compile(), 1, fps=10)
    stiffness = G * (101 * 0.2 + 100 * 0.4) / (101 * CRANK_INERTIA + 100 * 0.4**2)
    angles = swing(lambda angle, _: -stiffness * np.sin(angle), 0.4, run.time)
    pivots = run.position("crank100", -mechanisms.crank(0.4))
    assert run.position("crank100") - pivots == pytest.approx(mechanisms.crank(angles), abs=1e-8)
    assert np.abs(pivots - (30, 0, 0)).max() < 1e-9


def test_lazy_tongs_of_100_stages_fall_as_lagrange_says():
    """The middles of stage n lie n sin(angle) below the first."""
    run = rbsim.simulate(mechanisms.scissors(100).compile(), 1, fps=10)
    stages, own = np.arange(100), 100 * 1.001 / 12
    first, second = stages.sum(), (stages**2).sum()

    def acceleration(angle, rate):
        sin, cos = np.sin(angle), np.cos(angle)
        return (G * first * cos + second * sin * cos * rate**2) / (own + second * cos**2)

    depths = 99 * np.sin(swing(acceleration, 0.6, run.time))
    middle = run.position("b99", np.array([np.cos(0.6), 0, -np.sin(0.6)]) / 2)
    assert middle == pytest.approx(np.outer(depths, (0, 0, -1)), abs=1e-7)


def test_a_redundant_truss_swings_as_one_body():
    loose, welded = mechanisms.truss(12), rbsim.Spec()
    welded.add_body("pivot", joint=rbsim.Revolute(mechanisms.Y), mass=0)
    for body in loose.bodies.values():
        along = 2 * np.array(body.center_of_mass)
        mechanisms.add_rod(welded, body.name, "pivot", body.position, along, rbsim.Fixed())
    ours, rigid = (rbsim.simulate(spec.compile(), 1, fps=10).position("bar60") for spec in (loose, welded))
    assert np.ptp(rigid[:, 0]) > 0.1
    assert ours == pytest.approx(rigid, abs=1e-8)


def test_free_rods_that_loops_join_move_as_a_tree_of_ball_joints():
    tree, start = rbsim.Spec(), np.zeros(3)
    for n in range(30):
        along = mechanisms.crank(0.1 + 0.2 * (-1) ** n)
        mechanisms.add_rod(tree, f"rod{n}", f"rod{n - 1}" if n else None, start, along, rbsim.Spherical())
        start = along
    ours, theirs = (rbsim.simulate(s.compile(), 0.3, fps=10) for s in (mechanisms.free_chain(30), tree))
    assert ours.position("rod29") == pytest.approx(theirs.position("rod29"), abs=1e-8)


def test_a_net_starts_to_fall_as_a_dense_solve_says():
    spec = mechanisms.net(128)
    beads = [name for name in spec.bodies if not name.startswith("0,")]
    jacobian = np.zeros((len(spec.loops), len(beads), 3))
    for row, loop in zip(jacobian, spec.loops, strict=True):
        along = np.subtract(spec.bodies[loop.body].position, spec.bodies[loop.other].position)
        for name, sign in ((loop.body, 1), (loop.other, -1)):
            if name in beads:
                row[beads.index(name)] = sign * along
    jacobian, fall = jacobian.reshape(len(jacobian), -1), np.tile((0, 0, -G), len(beads))
    expected = fall - np.linalg.pinv(jacobian) @ jacobian @ fall
    run = rbsim.simulate(spec.compile(), 1e-6, fps=1e6)
    assert run.v[-1].reshape(-1, 6)[:, :3].ravel() / 1e-6 == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("friction", [0, 0.3, 0.7])
def test_a_long_gear_train_adds_up_its_inertias_and_frictions(friction):
    run = rbsim.simulate(mechanisms.gears(300, friction).compile(), 1, fps=4)
    acceleration = max(300 - friction * (151 + 150 * 2), 0) / (151 + 150 * 4)
    assert run.q[:, -1] == pytest.approx(acceleration * run.time**2 / 2, abs=1e-10)


def test_a_long_chain_rests_on_all_its_limits():
    run = rbsim.simulate(mechanisms.stiff_chain(300, limits=(-0.1, 0)).compile(), 0.5, fps=4)
    assert np.abs(run.q).max() < 1e-12
    assert run.joint_force("rod0")[-1] == pytest.approx((0, 0, 300 * G), abs=1e-6)


def test_derivatives_pass_through_a_deep_mechanism():
    def model(mass):
        spec = mechanisms.scissors(20)
        spec.add_body(
            "load", "a19", position=(0.1, 0.2, 0), joint=rbsim.Fixed(), mass=mass, inertia=[0.1] * 3
        )
        return spec.compile()

    found = rbsim.sensitivity(model(3), 0.5, fps=10, parameters=[("load", "mass")])
    more, less = (rbsim.simulate(model(3 + step), 0.5, fps=10).position("load") for step in (1e-3, -1e-3))
    assert np.abs(more - less).max() > 1e-6
    assert found.position("load")[..., 0] == pytest.approx((more - less) / 2e-3, abs=1e-7)


@pytest.mark.parametrize(
    "build",
    [
        mechanisms.ladder,
        partial(mechanisms.ladder, on_cart=True),
        mechanisms.four_bars,
        mechanisms.scissors,
        lambda count: mechanisms.truss(count // 5),
        partial(mechanisms.net, width=3),
        mechanisms.free_chain,
        mechanisms.gears,
        partial(mechanisms.stiff_chain, limits=(-0.1, 0)),
    ],
    ids=["ladder", "cart", "four-bars", "scissors", "truss", "strip of net", "free rods", "gears", "limits"],
)
def test_ten_times_the_loops_take_about_ten_times_the_work_and_memory(build):
    costs = []
    for count in (40, 400):
        run = new_runner(build(count), duration=0.005, fps=200, integrator="rk4", step=1e-3)
        run.advance()
        costs.append(np.array([work_of(run), sum(table.lanes.size for table in run.packed.tables())]))
    assert (costs[1] < 13 * costs[0]).all()


@pytest.mark.parametrize(
    ("build", "settings"),
    [
        (partial(mechanisms.scissors, 300), {"duration": 0.01}),
        (partial(mechanisms.stiff_chain, 400, friction=16_000), {"duration": 1e-4, "fps": 1e4}),
        (partial(mechanisms.gears, 30), {"duration": 1, "fps": 20_000}),
    ],
    ids=["loops", "friction", "samples"],
)
def test_no_call_does_much_more_than_its_budget(build, settings):
    run, most, is_done = new_runner(build(), **settings), 0, False
    while not is_done:
        before, is_done = work_of(run), run.advance(0)
        most = max(most, work_of(run) - before)
    assert work_of(run) > 500_000
    assert most < 100_000


@pytest.mark.parametrize(
    ("build", "settings"),
    [
        (partial(mechanisms.random_mechanism, 3), {"duration": 0.5}),
        (partial(mechanisms.random_mechanism, 32), {"duration": 0.05, "integrator": "euler"}),
        (partial(mechanisms.stiff_chain, 400, friction=16_000), {"duration": 1e-4, "fps": 1e4}),
    ],
    ids=["adaptive", "euler", "long solves"],
)
def test_pausing_at_every_chance_changes_no_bit(build, settings, monkeypatch):
    model, runs = build().compile(), []
    for budget in (1, 1 << 40):
        monkeypatch.setattr(runner, "_BUDGET", budget)
        runs.append(rbsim.simulate(model, **settings))
    assert np.array_equal(runs[0].q, runs[1].q)
    assert np.array_equal(runs[0].v, runs[1].v)


@pytest.mark.parametrize("seed", [*range(25), 32, 415, 745, 812, 2012])
def test_random_mechanisms_gain_no_energy(seed):
    model = mechanisms.random_mechanism(seed).compile()
    energy = rbsim.simulate(model, 1.2, fps=30).energy
    weight = G * sum(node.mass.mass for node in model.tree.nodes.values())
    assert (energy - np.minimum.accumulate(energy)).max() < 1e-7 * weight


@pytest.mark.parametrize("seed", range(12))
def test_a_small_mechanism_moves_the_same_by_the_sweep_and_by_whole_vectors(seed, monkeypatch):
    model, runs = mechanisms.random_mechanism(seed, bodies=6).compile(), []
    for most in (0, 100):
        monkeypatch.setattr(constraint_sweep, "FEW_FREEDOMS", most)
        runs.append(rbsim.simulate(model, 0.5, fps=10))
    assert runs[0].q == pytest.approx(runs[1].q, abs=1e-8)


def test_too_many_rows_are_refused():
    spec = mechanisms.stiff_chain(2)
    for _ in range(MOST_ROWS // 6 + 1):
        spec.add_loop("rod1", joint=rbsim.Fixed())
    with pytest.raises(rbsim.ModelError, match=f"over {MOST_ROWS} constraint rows"):
        spec.compile()


def test_a_tangle_is_refused():
    rng, spec = np.random.default_rng(0), rbsim.Spec()
    for n in range(600):
        spec.add_body(f"{n}", position=rng.normal(size=3), mass=1, inertia=[1] * 3)
        for other in rng.integers(n, size=4) if n else ():
            spec.add_loop(f"{n}", f"{other}", joint=rbsim.Distance())
    with pytest.raises(rbsim.ModelError, match="too tangled"):
        spec.compile()
