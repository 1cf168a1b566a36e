"""What a Spec holds besides its bodies. Each module here with a `FEATURE` is found, and nothing else lists it."""

from __future__ import annotations

import importlib
import pkgutil

from .feature import EntryList, Feature

_MODULES = [importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)]

ALL: list[Feature] = sorted(
    (module.FEATURE for module in _MODULES if hasattr(module, "FEATURE")), key=lambda feature: feature.order
)
AIRFRAME = [feature for feature in ALL if feature.decides_hover]
GROUPS = {group.name: group for feature in ALL for group in feature.settings}
LISTS = {name: group for name, group in GROUPS.items() if isinstance(group, EntryList)}
FITTED = [fitted for feature in ALL for fitted in feature.fitted]
