"""A robot's tree, masses and problems, in words."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator

from ...errors import ModelError
from ...model.model import Spec
from ...model.tree import Tree
from ...spec.bodies import Body
from ...spec.joints import Prismatic
from .repairs import lacking_mass

_DEEPEST_INDENT = 30


def summary(load: Callable[[], Spec], can_repair: bool) -> Iterator[str]:
    with warnings.catch_warnings(record=True, action="always") as caught:
        spec = load()
        try:
            Tree(spec)
            problems = []
        except ModelError as error:
            problems = [str(error)]
    bodies = list(spec.bodies.values())
    problems += [
        f"Link {name!r} moves, but has no mass. Give it an <inertial>{', or use --repair' * can_repair}."
        for name in lacking_mass(bodies)
    ]
    problems += dict.fromkeys(str(warning.message) for warning in caught)

    freedoms, mass = sum(body.joint.nv for body in bodies), sum(body.mass or 0 for body in bodies)
    coupled = f" ({len(spec.couplings)} mimic)" if spec.couplings else ""
    yield f"{spec.name}: links {len(bodies)}, freedoms {freedoms}{coupled}, mass {mass:.6g} kg\n"
    leaders = {coupling.body: spec.bodies[coupling.other].joint.name for coupling in spec.couplings}
    depths: dict[str | None, int] = {None: -1}
    for body in bodies:
        depths[body.name] = min(depths[body.parent] + 1, _DEEPEST_INDENT)
    labels = ["  " * depths[body.name] + body.name for body in bodies]
    width = min(max(map(len, [*labels, "Link"])), 100)
    yield f"{'Link':<{width}}  {'Mass (kg)':>10}  Joint"
    for label, body in zip(labels, bodies, strict=True):
        weight = f"{body.mass:.5g}" if body.mass else "-"
        follows = f", mimics {leaders[body.name]}" if body.name in leaders else ""
        yield f"{label:<{width}}  {weight:>10}  {_joint_in_words(body)}{follows}"
    for title, names in (
        ("Controls", [drive.name for drive in spec.drives]),
        ("Tendons", [tendon.name for tendon in spec.tendons]),
        ("Sensors", [sensor.name for sensor in spec.sensors]),
        ("Keyframes", list(spec.keyframes)),
    ):
        if names:
            yield f"\n{title}: {', '.join(names)}"
    yield f"\nProblems: {len(problems) or 'none'}"
    yield from (f"- {problem}" for problem in problems)


def _joint_in_words(body: Body) -> str:
    joint = body.joint
    words = (f"{joint.name}: " if joint.name else "") + type(joint).__name__.lower()
    if limits := getattr(joint, "limits", None):
        words += f", {limits[0]:.4g} to {limits[1]:.4g} {'m' if isinstance(joint, Prismatic) else 'rad'}"
    return words
