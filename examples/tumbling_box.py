"""A box that spins about its middle axis keeps flipping. Run with the engine installed."""

import numpy as np

import rbsim

spec = rbsim.Spec(gravity=(0, 0, 0))
spec.add_body(
    "box", joint=rbsim.Free(angular_velocity=(0.1, 10, 0.1)), shapes=[rbsim.Box((0.1, 0.2, 0.3))], mass=1
)
model = spec.compile()
run = rbsim.simulate(model, duration=60, fps=240)

spin = run.v[:, model.dof_names.index("box.ry")]
flips = run.time[1:][spin[1:] * spin[:-1] < 0]
print(f"{len(flips)} flips, one every {np.diff(flips).mean():.3f} s")
print(run.drift)
