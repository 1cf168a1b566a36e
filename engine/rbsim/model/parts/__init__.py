"""Each module packs one family of parts into an island, and is found by being here."""

from __future__ import annotations

import importlib
import pkgutil

from ..pack_island import PackedIsland
from .registry import PACKERS

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")


def pack_parts(packed: PackedIsland) -> None:
    """Add all that acts on an island's bodies."""
    parts = packed.island.parts
    for part in parts:
        if not any(isinstance(part, packer.kinds) for packer in PACKERS):
            raise part.error("no module of rbsim.model.parts packs it, so it would do nothing.")
    for packer in PACKERS:
        if packer.always or (parts and any(isinstance(part, packer.kinds) for part in parts)):
            packer.pack(packed)
