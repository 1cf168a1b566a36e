"""Model-predictive control: a cart keeps its pole up by solving a short problem anew every 50 ms."""

import numpy as np

import rbsim

HORIZON, INTERVALS = 1.5, 30

spec = rbsim.presets.swing_up(max_force=20)
times = np.linspace(0, HORIZON, INTERVALS + 1)
wishes = [rbsim.Goal(body, time=times, q=0, weight=10) for body in ("Cart", "Pole")]
wishes += [rbsim.Goal(body, v=0, weight=10) for body in ("Cart", "Pole")]
problem = rbsim.Problem(spec.compile(), HORIZON, goals=wishes, intervals=INTERVALS, effort=0.1)
plan = np.zeros((INTERVALS, 1))


def control(time: float, q: np.ndarray, v: np.ndarray) -> np.ndarray:
    """A few steps from the last plan are enough, since little has changed."""
    global plan
    plan = problem.solve(q=q, v=v, guess=np.r_[plan[1:], plan[-1:]], max_iterations=3).controls
    return plan[0]


# The real pole gets a shove that the controller knows nothing of.
spec.add_force("Pole", (1, 0, 0), start=3, end=3.2)
run = rbsim.simulate(spec.compile(), 8, q=[0, 0.3], controls=control, control_rate=INTERVALS / HORIZON)
lean = np.degrees(np.abs(run.q[:, 1]))
print(
    f"The shove leans the pole by {lean[run.time > 3].max():.1f} degrees; at the end it leans by {lean[-1]:.2f}."
)
