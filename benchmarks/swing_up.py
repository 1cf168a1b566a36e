"""A cart-pole swing-up, beside SciPy's SLSQP on the same Problem, with the same exact gradients."""

from __future__ import annotations

import scipy.optimize
from timing import best_times, report

import rbsim

MOST_SECONDS = 1.0


def swing_up() -> None:
    model, found = rbsim.presets.swing_up().compile(), {}

    def ours() -> None:
        found["rbsim"] = rbsim.optimize(model)

    def theirs() -> None:
        problem = rbsim.Problem(model)
        found["SciPy"] = problem.solution(
            scipy.optimize.minimize(**problem.for_scipy(), options={"maxiter": 1000}).x
        )

    our_time, their_time = best_times(ours, theirs, rounds=3)
    report("Cart-pole swing-up", our_time, "SciPy", their_time, 1)
    print("".join(f"  {name}: {solution}\n" for name, solution in found.items()), end="")
    if our_time > MOST_SECONDS:
        print(f"  MISSES {MOST_SECONDS:g} s")
