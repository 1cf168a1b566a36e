"""Drag on bodies, and the scene's wind."""

from __future__ import annotations

import numpy as np

import rbsim

from ..blender import messages
from ..blender.units import typed, typed_vector
from ..properties.air import RBSIM_PG_drag, RBSIM_PG_wind
from ..properties.searches import fitted_flag
from ..rig.rig import BuiltRig, ReadRig, Rig
from .feature import EntryList, Feature, Fitted, Group, Order, Rows

_COEFFICIENTS = ("linear", "quadratic", "angular")
_LARGEST_SEED = 2**31 - 1


def read(rig: ReadRig) -> None:
    rig.spec.wind = _wind_of_scene(rig)
    for name, obj in rig.having("drags"):
        for stored in obj.rbsim.drags:
            if stored.use_hull:
                rig.spec.add_hull(name, drag_coefficient=typed(stored.hull_coefficient))
                continue
            linear, quadratic, angular = (
                typed_vector(getattr(stored, f"{kind}_axes"))
                if stored.use_axes
                else typed(getattr(stored, kind))
                for kind in _COEFFICIENTS
            )
            point = rig.point(obj, stored.point) if stored.use_point else None
            rig.spec.add_drag(name, linear=linear, quadratic=quadratic, angular=angular, point=point)


def write(rig: BuiltRig) -> None:
    for drag in rig.spec.drags:
        stored = rig.objects[drag.body].rbsim.drags.add()
        is_even = not any(np.ptp(getattr(drag, kind)) for kind in _COEFFICIENTS)
        for kind in _COEFFICIENTS:
            values = getattr(drag, kind)
            setattr(stored, *((kind, values[0]) if is_even else (f"{kind}_axes", values)))
        if drag.point is not None:
            stored.point = np.divide(drag.point, rig.units.metres)
    wanted, stored = rig.spec.wind, rig.scene.rbsim.wind
    if wanted in (rbsim.Wind(), _wind_of_scene(rig)):
        return
    if _wind_of_scene(rig) != rbsim.Wind():
        messages.warn_of_scene(
            f"{rig.spec.name} has a wind of its own, but so has the scene, whose wind stays."
        )
        return
    stored.velocity, stored.gusts, stored.gust_time = wanted.velocity, wanted.gusts, wanted.gust_time
    stored.seed = wanted.seed % (_LARGEST_SEED + 1)
    if wanted.seed > _LARGEST_SEED:
        messages.warn_of_scene(
            f"Blender cannot hold the seed of the wind in {rig.spec.name}, so its gusts are different ones."
        )


def _wind_of_scene(rig: Rig) -> rbsim.Wind:
    stored = rig.scene.rbsim.wind
    return rbsim.Wind(
        velocity=typed_vector(stored.velocity),
        gusts=typed(stored.gusts),
        gust_time=typed(stored.gust_time),
        seed=stored.seed,
    )


def _put_fitted(rig: ReadRig, fitted: rbsim.Spec, name: str, parameter: str) -> None:
    (stored,), kind = rig.bodies[name].owner.rbsim.drags, rbsim.Drag.parameters[parameter]
    (values,) = (getattr(drag, kind) for drag in fitted.drags if drag.body == name)
    setattr(stored, *((f"{kind}_axes", values) if stored.use_axes else (kind, values[0])))


FEATURE = Feature(
    order=Order.FIELDS,
    read=read,
    write=write,
    settings=(
        EntryList(
            "drags",
            "Drag",
            RBSIM_PG_drag,
            word="Drag",
            tip="Slow this body in the air, and let the wind push it",
            copied_with="FORCES",
            head=("use_hull",),
            rows=(
                Rows(("hull_coefficient",), when="use_hull"),
                Rows(("use_axes", "use_point"), unless=("use_hull",)),
                Rows(_COEFFICIENTS, unless=("use_axes", "use_hull")),
                Rows(tuple(f"{kind}_axes" for kind in _COEFFICIENTS), when="use_axes", unless=("use_hull",)),
                Rows(("point",), when="use_point", unless=("use_hull",)),
            ),
        ),
    ),
    scene_settings=(Group("wind", "Wind", RBSIM_PG_wind),),
    fitted=tuple(
        Fitted(
            name,
            lambda settings: any(not drag.use_hull for drag in settings.drags),
            _put_fitted,
            fitted_flag(label, "that of its one entry under Drag"),
        )
        for name, label in (("drag", "Linear Drag"), ("quadratic_drag", "Quadratic Drag"))
    ),
)
