"""The scene's gravity. A weightless Spec has its bodies spared it, so that it can join any scene.

A planet takes its place.
"""

from __future__ import annotations

import math

import numpy as np

from ..blender import messages
from ..blender.units import Array, typed_vector
from ..rig.rig import BuiltRig, ReadRig, Rig
from ..scene import effectors, hierarchy
from .feature import Feature, Order

_HALF = math.sqrt(0.5)
_Z_ONTO = ((_HALF, 0, _HALF, 0), (_HALF, -_HALF, 0, 0), (1, 0, 0, 0))


def read(rig: ReadRig) -> None:
    """Give the Spec the scene's gravity, or none if all that moves is spared it: the reverse of `write`."""
    spec, carried = rig.spec, set()
    if spec.planets:
        return
    for name, body in spec.bodies.items():
        if body.parent in carried or body.joint.nq:
            carried.add(name)
    carried.update(name for name, source in rig.bodies.items() if hierarchy.is_emitter(source.owner))
    scales = [spec.bodies[name].gravity_scale for name in rig.bodies if name in carried]
    if not scales or any(scales):
        _read_keyed(rig)
        return
    spec.gravity = (0.0, 0.0, 0.0)
    for name in rig.bodies:
        spec.replace_body(name, gravity_scale=1.0)


def _read_keyed(rig: ReadRig) -> None:
    """What is keyed is the strongest gravity, and fields for the difference from it."""
    paths = ["gravity", "use_gravity"] + [
        f"{effectors.WEIGHTS}.{name}" for name in ("gravity", "all") if rig.scene.rigidbody_world
    ]
    tracks = [rig.timeline.of(rig.scene, path) for path in paths]

    def gravity(vector: Array, *factors: Array) -> Array:
        return np.asarray(vector * np.prod(factors, axis=0))

    times = np.concatenate([track.times for track in tracks])
    seen = gravity(*(track.at(times) for track in tracks))
    steady = seen[np.linalg.norm(seen, axis=1).argmax()] + 0.0
    rig.spec.gravity = tuple(steady.tolist())
    for axis in np.flatnonzero(np.ptp(seen, axis=0)):
        rest = rig.timeline.derived(lambda *rows, axis=axis: (gravity(*rows) - steady)[:, axis], *tracks)
        rig.spec.add_field("gravity", rest, name="Keyed gravity", orientation=_Z_ONTO[axis])


def write(rig: BuiltRig) -> None:
    if rig.spec.planets:
        return
    wanted, ours = np.array(rig.spec.gravity), set(rig.objects.values())
    if not wanted.any():
        for obj in ours:
            obj.rbsim.use_gravity = False
    elif not np.allclose(wanted, _of_scene(rig)):
        if any(hierarchy.moves(obj) and obj not in ours for obj in rig.scene.objects):
            outcome = "The scene has other bodies, so its own gravity stays."
        else:
            rig.scene.use_gravity, rig.scene.gravity = True, wanted.tolist()
            outcome = "The scene's gravity is now set to that."
        messages.warn_of_scene(f"{rig.spec.name} is made for a gravity of {rig.spec.gravity} m/s². {outcome}")


def _of_scene(rig: Rig) -> Array:
    return typed_vector(rig.scene.gravity) if rig.scene.use_gravity else np.zeros(3)


FEATURE = Feature(order=Order.LAST, read=read, write=write, decides_hover=True)
