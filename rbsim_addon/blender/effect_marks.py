"""How flames, rotor discs and globes are known, and what drives them."""

from __future__ import annotations

import bpy

from .owners import Owner

# On such an object. It is no part of the body that it rides on, and neither is a preset's tank, which has it too.
MARK = "rbsim_effect"
# A rotor's or a thruster's custom property. A bake keys it if it is there. Unlike a setting, it plays without rbsim.
THRUST = "rbsim_thrust"
THRUST_PATH = f'["{THRUST}"]'


def is_effect(obj: bpy.types.Object) -> bool:
    return obj.get(MARK) is not None


def drives_effects(owner: Owner) -> bool:
    return owner.get(THRUST) is not None
