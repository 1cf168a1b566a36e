"""Sensors."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from mathutils import Euler, Quaternion, Vector

import rbsim

from ..blender import messages
from ..blender.owners import Owner, name_of
from ..blender.units import typed
from ..properties.sensors import RBSIM_PG_sensor
from ..rig import references
from ..rig.rig import BuiltRig, ReadRig
from ..scene import hierarchy
from .feature import EntryList, Feature, Order

_LARGEST_SEED = 2**31 - 1


def read(rig: ReadRig) -> None:
    taken: set[str] = set()
    for body, owner in rig.having("sensors"):
        for stored in owner.rbsim.sensors:
            kind = stored.kind.lower()
            # A copy of a robot has the same names as the first.
            name = (
                stored.label
                if stored.label and stored.label not in taken
                else f"{body}.{stored.label or kind}"
            )
            name = name if name not in taken else f"{name}.{len(taken)}"
            taken.add(name)
            if kind.startswith("joint"):
                references.need_one_freedom(owner, "a joint sensor")
            rig.spec.add_sensor(
                kind,
                body,
                name=name,
                position=rig.point(owner, stored.point),
                orientation=Euler(stored.rotation).to_quaternion()[:],
                other=_other(rig, owner, stored) if stored.is_contact and stored.use_other else None,
                max_range=typed(stored.max_range) if stored.is_range else math.inf,
                noise=[typed(stored.noise), typed(stored.second_noise)][: 1 + stored.is_pair],
                seed=stored.seed,
            )


def _other(rig: ReadRig, owner: Owner, stored: Any) -> str:
    other = hierarchy.body_at(references.chosen(rig, owner, stored, "other", "a contact sensor for"))
    if other is None or other == owner:
        raise messages.refusal(
            owner, "has a contact sensor for itself, or for what is no body. Choose another."
        )
    return name_of(other)


def _single_rays(sensor: rbsim.Sensor) -> Iterator[rbsim.Sensor]:
    """An entry has one ray, along its Z axis."""
    rays = np.asarray(sensor.directions)
    for place, ray in enumerate(rays if sensor.kind == "range" else ()):
        turn = Quaternion(tuple(sensor.orientation)) @ Vector((0, 0, 1)).rotation_difference(ray)
        flaws = {name: np.asarray(getattr(sensor, name))[place] for name in ("noise", "bias")}
        name = f"{sensor.name}.{place}" if len(rays) > 1 else sensor.name
        yield replace(sensor, name=name, orientation=turn[:], directions=(0, 0, 1), **flaws)
    if sensor.kind != "range":
        yield sensor


def write(rig: BuiltRig) -> None:
    for sensor in (single for whole in rig.spec.sensors for single in _single_rays(whole)):
        owner = rig.objects[sensor.body]
        stored, noises = owner.rbsim.sensors.add(), np.reshape(sensor.noise, (len(sensor.quantities), -1))
        stored.kind, stored.label, stored.seed = (
            sensor.kind.upper(),
            sensor.name,
            sensor.seed % (_LARGEST_SEED + 1),
        )
        stored.point = np.divide(sensor.position, rig.units.metres)
        stored.rotation = Quaternion(tuple(sensor.orientation)).to_euler()
        stored.noise, stored.second_noise = noises[0, 0], noises[-1, 0] * stored.is_pair
        if sensor.other:
            stored.other = rig.objects[sensor.other]
        if sensor.max_range < math.inf:
            stored.max_range = sensor.max_range
        if np.any(sensor.bias) or np.ptp(noises, axis=1).any() or sensor.seed > _LARGEST_SEED:
            messages.warn(
                owner,
                f"has the sensor {sensor.name!r}, whose bias, seed or noise by axis Blender cannot hold.",
            )


FEATURE = Feature(
    order=Order.LAST,
    read=read,
    write=write,
    settings=(
        EntryList(
            "sensors",
            "Sensors",
            RBSIM_PG_sensor,
            word="Sensor",
            tip="Have the bake key what an IMU, a force sensor or a range finder on this body reads",
            copied_with="FORCES",
            pointer="other",
        ),
    ),
)
