"""Which bodies move as roughly as contact makes them."""

from __future__ import annotations

import rbsim


def has_loose_colliders(spec: rbsim.Spec) -> bool:
    """Whether impacts are to be expected: a free body has something to hit."""
    colliding = [body for body in spec.bodies.values() if body.collides and body.shapes]
    return len(colliding) > 1 and any(isinstance(body.joint, rbsim.Free) for body in colliding)


def touching_bodies(spec: rbsim.Spec, run: rbsim.Trajectory) -> set[str]:
    """The names of the bodies that touch another at some time, and of all that are jointed to them."""
    roots: dict[str, str] = {}
    for name in run.body_names:
        body = spec.bodies[name]
        roots[name] = (
            name if body.parent is None or isinstance(body.joint, rbsim.Free) else roots[body.parent]
        )
    touched = {roots[name] for contact in run.contacts for name in (contact.body, contact.other)}
    touched |= {root for name, root in roots.items() if run.contact_force(name).any()}
    # Easing bodies apart takes neither a force nor an impact, and its warning does not name them all.
    if any(warning.code == rbsim.WarningCode.START_OVERLAP for warning in run.warnings):
        touched |= {root for name, root in roots.items() if spec.bodies[name].collides}
    return {name for name, root in roots.items() if root in touched}
