"""Removing an entry from one of a body's lists. Curves find an entry by its place, so they must move too."""

from __future__ import annotations

import re

from . import actions, fcurves
from .owners import Owner, path_in


def remove_entry(owner: Owner, name: str, index: int) -> None:
    obj, path = fcurves.animated_by(owner), path_in(owner, f"rbsim.{name}")
    getattr(owner.rbsim, name).remove(index)
    entry = re.compile(rf"{re.escape(path)}\[(\d+)\](.*)")
    if any(entry.fullmatch(curve.data_path) for curve in fcurves.curves_of(obj)):
        actions.unshare(obj)
    animation = obj.animation_data
    for found in filter(None, (fcurves.collection_of(obj), animation and animation.drivers)):
        matches = [(curve, match) for curve in found if (match := entry.fullmatch(curve.data_path))]
        for curve, match in matches:
            if (place := int(match[1])) == index:
                found.remove(curve)
            elif place > index:
                curve.data_path = f"{path}[{place - 1}]{match[2]}"
