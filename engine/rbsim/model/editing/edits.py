"""The methods of a Spec that change its bodies, and that join another to it."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...errors import ModelError, ModelWarning
from ...geometry.frames import Frame
from ...spec import checks
from ...spec.bodies import Body
from ...spec.checks import IDENTITY, ORIGIN, Vector
from ...spec.description import Description
from ...spec.joints import Fixed, Free, Joint
from ...spec.machines import Motor
from ...spec.scene import known
from ..parts.constraint_rows import is_locked
from .changes import changed_body, changed_motor, posed, sort_changes
from .mounting import Mount


class Edits(Description):
    def update(self, body: str, /, **changes: Any) -> None:
        """Change a body, its joint or its motor. After an error nothing has changed.

        Args:
            changes: any argument of `add_body`, which means what it does there. Or one field of the joint or the
                motor, such as `limits` or `mode`. Where two have a name, say which: `joint_damping`, `motor_damping`.

        An inertia that was given is scaled with a new `mass` or `density`. A new `start` moves the body about its
        joint, and those that are coupled to it, so that the joint's zero stays where it is.
        """
        old = self._bodies[known(body, self._bodies, "update")]
        motor = next((motor for motor in self.parts_of(Motor) if motor.body == body), None)
        of_body, of_joint, of_motor = sort_changes(old, motor, changes)
        name = checks.name("A body's name", of_body.pop("name", body))
        with self._undone_by_error():
            if "start" in of_joint and not {"joint", "position", "orientation"} & set(changes):
                of_body |= posed(old, of_body["joint"].start)
                self._move_coupled(body, of_body["joint"].start)
            new = changed_body(old, of_body)
            self._put_in_place_of(new)
            if motor:
                self.replace_part(motor, **changed_motor(motor, of_motor, old, new))
            self._check_needs(body, "Take it out first, with spec.remove.")
            is_other_joint = type(new.joint) is not type(old.joint) or (
                isinstance(new.joint, Free) and new.parent != old.parent
            )
            is_other_mode = motor is not None and of_motor.get("mode", motor.mode) != motor.mode
            self._trim_keyframes([body] * is_other_joint, [body] * is_other_mode)
            if name != body:
                if name in self._bodies:
                    raise ModelError(f"There is already a body {name!r}. Give each body its own name.", body)
                self._rename(lambda each: name if each == body else each)

    def _move_coupled(self, leader: str, start: float) -> None:
        """Couplings and loops hold bodies as they start, so they would change if one joint moved alone."""
        moved_by = start - vars(self._bodies[leader].joint)["start"]
        travels = {name: ratio * moved_by for name, ratio in self.geared_to(leader).items()}
        for name, travel in travels.items():
            body, family = self._bodies[name], self._family(name)
            torn = [loop for loop in self.loops if (loop.body in family) != (loop.other in family)]
            held = [tendon for tendon in self.tendons if is_locked(tendon) and name in tendon.bodies]
            for part in (*torn, *held) if travel else ():
                raise part.error(f"a new start of {name!r} would pull it apart. Pass q to simulate instead.")
            if name != leader:
                moved: Any = {"start": vars(body.joint)["start"] + travel}
                self.replace_body(name, **posed(body, moved["start"]), joint=replace(body.joint, **moved))

    def attach(
        self,
        other: Description,
        parent: str | None = None,
        prefix: str = "",
        *,
        position: Vector = ORIGIN,
        orientation: Vector = IDENTITY,
        joint: Joint | None = None,
    ) -> tuple[str, ...]:
        """Add a copy of all that another Spec holds, and return the new bodies' names.

        What was jointed or anchored to its world is now so to `parent`. Gravity, wind and planets stay this Spec's.
        After an error nothing has changed.

        Args:
            parent: the body that carries it; None is the world.
            prefix: goes before each of its names: of bodies, joints, rotors, sensors, keyframes and so on.
            position, orientation: the pose of its world in the parent's frame.
            joint: takes the place of its root's, if it has just one root. By default such a root that is Free is
                welded to a `parent`. Among several roots, those that are Free stay loose.
        """
        if not isinstance(other, Edits):
            raise ModelError(f"attach takes a Spec, not {other!r:.80}. A Model's is model.spec.")
        if not isinstance(prefix, str):
            raise ModelError(f"attach: prefix must be a string such as 'left_', not {prefix!r:.80}.")
        if parent is not None:
            known(parent, self._bodies, "attach")
        local = Frame.of(
            checks.quaternion("attach: orientation", orientation), checks.vector("attach: position", position)
        )
        guest = copy.copy(other)
        guest._rename(prefix.__add__, prefix.__add__)
        self._refuse_clashes(guest)
        guest._join_root(joint, is_carried=parent is not None)
        guest._mount(Mount(parent, local, self._start_pose(parent).then(local)))
        with self._undone_by_error():
            self._take_in(guest)
            for lost in self._left_behind(other):
                message = (
                    f"attach: the {lost} of {other.name!r} did not carry over. This scene's holds for all."
                )
                warnings.warn(ModelWarning(message), stacklevel=2)
        return tuple(guest.bodies)

    def _start_pose(self, name: str | None) -> Frame:
        pose = Frame.of()
        while name is not None:
            body = self._bodies[name]
            pose, name = Frame.of(body.orientation, body.position).then(pose), body.parent
        return pose

    def _roots(self) -> list[Body]:
        return [body for body in self._bodies.values() if body.parent is None]

    def _join_root(self, joint: Joint | None, is_carried: bool) -> None:
        roots = self._roots()
        if joint is not None and len(roots) != 1:
            raise ModelError(
                f"attach: a joint needs one root, and {self.name!r} has {len(roots)}. Leave it out."
            )
        if len(roots) != 1:
            return
        (root,) = roots
        is_animated = any(animation.body == root.name for animation in self.animations)
        if joint is None and is_carried and isinstance(root.joint, Free) and not is_animated:
            joint = Fixed()
        if joint is not None:
            self.replace_body(root.name, joint=joint)
            self._trim_keyframes([root.name] * (type(joint) is not type(root.joint)))
            self._check_needs(root.name, "Give attach such a joint, as in joint=rbsim.Free().")

    def _mount(self, mount: Mount) -> None:
        roots, animated = self._roots(), {animation.body for animation in self.animations}
        if locks := [loop for loop in self.loops if mount.needs_own_axes(loop)]:
            world = Body(name=f"{locks[0].body} mount", joint=Fixed(), mass=0)
            self.put_body(world)
            roots.append(world)
            for lock in locks:
                self.replace_part(lock, other=world.name)
        for root in roots:
            is_loose = isinstance(root.joint, Free) and root.name not in animated
            self._bodies[root.name] = mount.root(root, is_carried=not is_loose)
        self._change_entries(mount.entry)

    def _left_behind(self, other: Description) -> Iterator[str]:
        if tuple(other.gravity) != tuple(self.gravity):
            yield f"gravity {tuple(other.gravity)}"
        if other.wind.blows and other.wind != self.wind:
            yield "wind"
        yield from (f"planet {planet.name!r}" for planet in other.planets if planet not in self.planets)
