"""Calm arms and obstacles, judged by plain runs and by distances in closed form."""

import pickle

import numpy as np
import pytest
from contact_scenes import turn

import rbsim
from rbsim import Goal

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
START, END = np.array([-0.8, 0.2, 0.3]), np.array([0.8, 0.2, 0.3])


def arm(mode="effort", scale=1.0, **motor):
    spec, parent = rbsim.Spec(), None
    for index, axis in enumerate([(0, 0, 1), (0, 1, 0), (0, 1, 0)]):
        rod = rbsim.Capsule(
            0.03 * scale, 0.4 * scale, position=(0.2 * scale, 0, 0), orientation=turn((0, 1, 0), 90)
        )
        hinge = rbsim.Revolute(axis, limits=(-2, 2))
        place = (0.4 * scale * (index == 2), 0, 0)
        parent = spec.add_body(
            f"link {index}", parent, position=place, joint=hinge, shapes=[rod] * (index > 0), mass=1
        )
        if mode == "drive":
            spec.add_drive({parent: 40}, control_range=(-1, 1))
        else:
            spec.add_motor(parent, mode=mode, **motor)
    return spec


def with_obstacle(spec, shape, position):
    spec.add_body("post", joint=rbsim.Fixed(), position=position, shapes=[shape])
    return spec.compile()


def reach(model, end=END, duration=1, **options):
    options = {"intervals": 20, "goal_v": [0, 0, 0], "q": START} | options
    solution = rbsim.optimize(model, duration, goal_q=end, **options)
    return solution, rbsim.simulate(model, duration, q=START, controls=solution.controls, fps=1000)


def ring(radius, tube):
    """A torus about z, which no hull can stand for."""
    around, across = np.mgrid[:24, :8].reshape(2, -1)
    wide = radius + tube * np.cos(across * np.pi / 4)
    corners = np.c_[
        wide * np.cos(around * np.pi / 12),
        wide * np.sin(around * np.pi / 12),
        tube * np.sin(across * np.pi / 4),
    ]
    a, b, c, d = ((around + i) % 24 * 8 + (across + j) % 8 for i, j in ((0, 0), (1, 0), (1, 1), (0, 1)))
    return corners, np.r_[np.c_[a, b, c], np.c_[a, c, d]]


@pytest.mark.parametrize("mode", ["effort", "speed", "drive"])
def test_an_arm_moves_along_the_cubic_of_least_acceleration(mode):
    solution, run = reach(arm(mode).compile())
    share = (3 * run.time**2 - 2 * run.time**3)[:, None]
    assert solution.converged and run.q == pytest.approx(START + share * (END - START), abs=0.06)


def test_servos_move_an_arm_evenly():
    solution, run = reach(arm("position").compile())
    assert solution.converged and run.q == pytest.approx(START + run.time[:, None] * (END - START), abs=0.2)


def test_without_calm_only_the_effort_costs():
    spec = arm()
    spec.gravity = (0, 0, 0)
    spec.update("link 0", inertia=(0.1, 0.1, 0.1))
    calm, bare = (reach(spec.compile(), calm=calm)[0] for calm in (True, False))
    assert bare.cost == pytest.approx((bare.controls**2).sum() / 40)
    assert bare.cost < 0.95 * (calm.controls**2).sum() / 40


def test_a_double_pendulum_too_weak_to_hold_itself_is_still_swung_up():
    spec = arm(max_effort=3)
    for name in ("link 1", "link 2"):
        spec.update(name, limits=None, collides=False)
    spec.remove(spec.motors[0])
    spec.update("link 0", joint=rbsim.Fixed())
    problem = {"q": [np.pi / 2, 0], "goal_q": [-np.pi / 2, 0], "goal_v": [0, 0], "intervals": 20}
    solution = rbsim.optimize(spec.compile(), 2, **problem)
    assert solution.converged and solution.q[:, 0].max() > np.pi / 2 + 0.2


@pytest.mark.parametrize("scale", [0.1, 1])
def test_an_arm_keeps_its_clearance_from_a_ball_at_every_moment(scale):
    center = np.array([0.6, 0, -0.2]) * scale
    model = with_obstacle(arm(scale=scale), rbsim.Sphere(0.1 * scale), center)
    solution, run = reach(model, avoid="post", clearance=0.05 * scale, intervals=10)
    points = [run.position(f"link {at}", (x * scale, 0, 0)) for at in (1, 2) for x in np.linspace(0, 0.4, 41)]
    gap = np.linalg.norm(np.subtract(points, center), axis=-1).min() / scale - 0.13
    assert solution.converged and 0.05 <= gap < 0.08 and np.abs(run.q).max() < 2


@pytest.mark.parametrize(
    "shape",
    [
        rbsim.Box((0.6, 0.002, 0.6), position=(0.2, 0, 0)),
        rbsim.Cylinder(0.02, 3, position=(0.1, 0, 0)),
        rbsim.Mesh(*ring(0.2, 0.03), orientation=turn((1, 0, 0), 90)),
    ],
    ids=["sheet", "tall post", "ring"],
)
def test_an_arm_finds_its_way_round(shape):
    model = with_obstacle(arm(), shape, (0.55, 0, -0.2))
    with pytest.warns(rbsim.ModelWarning, match=r"'link \d' strikes 'post' at 0\.\d+ s.*avoid=\['post'\]"):
        assert not reach(model)[0].converged
    solution, run = reach(model, avoid=["post"])
    assert solution.converged and not run.contacts and run.q[-1] == pytest.approx(END, abs=1e-4)


def test_a_goal_inside_an_obstacle_names_it():
    model = with_obstacle(arm(), rbsim.Sphere(0.1), (0.45, 0.45, -0.2))
    with pytest.warns(rbsim.ModelWarning, match="'link 2' strikes 'post' or nearly does"):
        assert not reach(model, avoid=["post"], max_iterations=15)[0].converged


def puck():
    spec = rbsim.Spec()
    spec.add_body("bridge", joint=rbsim.Prismatic((0, 1, 0)), mass=1)
    spec.add_body("puck", "bridge", joint=rbsim.Prismatic((1, 0, 0)), shapes=[rbsim.Sphere(0.05)], mass=1)
    for name in spec.bodies:
        spec.add_motor(name)
    return spec


def test_a_quick_puck_goes_round_a_thin_wall_that_it_meets_head_on():
    model = with_obstacle(puck(), rbsim.Box((0.001, 1, 1)), (10.03, 0, 0))
    problem = pickle.loads(
        pickle.dumps(rbsim.Problem(model, 1, goal_q=[0, 20], intervals=10, avoid=["post"]))
    )
    solution = problem.solve()
    run = rbsim.simulate(model, 1, controls=solution.controls)
    assert solution.converged and not run.contacts and 0.55 < np.abs(run.q[:, 0]).max() < 0.7


def test_a_puck_dodges_what_moves():
    spec = puck()
    spec.add_body("car", position=(1, -2, 0), shapes=[rbsim.Box((0.3, 0.5, 0.3))])
    spec.add_animation("car", rbsim.Track([0, 1], [[1, -2, 0, 1, 0, 0, 0], [1, 2, 0, 1, 0, 0, 0]], "linear"))
    goal = Goal("puck", position=(2, 0, None), velocity=(0, 0, None))
    solution = rbsim.optimize(spec.compile(), 1, goals=[goal], intervals=20, avoid=["car"])
    assert solution.converged and not rbsim.simulate(spec.compile(), 1, controls=solution.controls).contacts


def test_a_quadcopter_flies_round_a_pillar():
    spec = rbsim.presets.quadcopter_flip()
    spec.update("Quadcopter", collides=True)
    model = with_obstacle(spec, rbsim.Cylinder(0.3, 9), (1.5, 0, 0))
    goal = Goal("Quadcopter", position=(3, 0, 0.8), velocity=(0, 0, 0))
    solution = rbsim.optimize(model, 2.5, goals=[goal], intervals=10, avoid=["post"])
    run = rbsim.simulate(model, 2.5, controls=solution.controls)
    assert solution.converged and not run.contacts and np.abs(run.position("Quadcopter")[:, 1]).max() > 0.3


def test_slopes_of_calm_and_of_clearance_match_differences():
    model = with_obstacle(arm(), rbsim.Sphere(0.1), (0.6, 0.1, -0.1))
    problem = rbsim.Problem(
        model, 0.1, q=[-0.1, 0, 0], v=[1, 0, 0], goal_q=END, intervals=4, avoid=["post"], clearance=0.2
    )
    rng = np.random.default_rng(0)
    x, nudge = rng.normal(size=12), 1e-3 * rng.normal(size=12)
    expected = (problem.fitness(x + nudge) - problem.fitness(x - nudge)) / 2
    assert np.count_nonzero(expected) > 90
    assert problem.gradient(x).reshape(-1, 12) @ nudge == pytest.approx(expected, rel=1e-2, abs=1e-8)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"avoid": ["psot"]}, "Did you mean 'post'"),
        ({"avoid": ["bridge"]}, "'bridge' has no solid shape"),
        ({"avoid": ["puck"]}, "nothing that is steered can touch 'puck'"),
        ({"avoid": 3}, "avoid must be a list"),
        ({"clearance": 0.1}, "bodies in avoid"),
        ({"avoid": "post", "clearance": -1}, "clearance must be above zero"),
    ],
)
def test_bad_obstacles_are_explained(options, words):
    with pytest.raises(rbsim.ModelError, match=words):
        rbsim.Problem(with_obstacle(puck(), rbsim.Sphere(1), (5, 0, 0)), 1, goal_q=[0, 1], **options)
