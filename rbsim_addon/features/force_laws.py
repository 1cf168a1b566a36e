"""Force laws that the user writes in Blender's texts."""

from __future__ import annotations

from typing import Any

import bpy

import rbsim

from ..blender import messages, trusted_texts
from ..properties.force_law import RBSIM_PG_force_law
from ..rig.rig import BuiltRig, ReadRig
from .feature import EntryList, Feature, Order

_EXAMPLE = '''import numpy as np


def law(time, position, orientation, velocity, angular_velocity):
    """All is in SI units and world axes, at the centre of mass. The orientation is w, x, y, z."""
    force = -1.0 * velocity
    torque = np.zeros(3)
    return force, torque
'''


def read(rig: ReadRig) -> None:
    for name, owner in rig.having("force_laws"):
        for text in (entry.text for entry in owner.rbsim.force_laws):
            if text is None:
                raise messages.refusal(owner, "has a force law with no text. Choose one, or remove it.")
            if not trusted_texts.is_trusted(text):
                raise messages.refusal(
                    owner,
                    f"has a force law in {text.name!r}, which came with the file and would run as Python. Read it, and "
                    "press Allow under Force Laws, or start Blender with --enable-autoexec.",
                )
            rig.spec.add_force_law(name, rbsim.LawText(text.as_string(), text.name))


def write(rig: BuiltRig) -> None:
    for part in rig.spec.force_laws:
        obj = rig.objects[part.body]
        if isinstance(part.law, rbsim.LawText):
            _add(obj, part.law.name, part.law.source)
        else:
            messages.warn(
                obj, "has a force law that is a function, which a file cannot hold. It is left out."
            )


def _add(owner: Any, name: str, source: str) -> None:
    text = bpy.data.texts.new(name)
    text.from_string(source)
    owner.rbsim.force_laws.add().text = text


FEATURE = Feature(
    order=Order.LINKS,
    read=read,
    write=write,
    settings=(
        EntryList(
            "force_laws",
            "Force Laws",
            RBSIM_PG_force_law,
            word="Force Law",
            tip="Push this body by a Python function. It starts as a new text, for the Text Editor",
            add=lambda _, body: _add(body, f"{body.name} Law.py", _EXAMPLE),
        ),
    ),
)
