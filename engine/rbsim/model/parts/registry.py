"""How the modules of this package offer their packers."""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import NamedTuple

from ...spec.parts import Part
from ..pack_island import PackedIsland

Pack = Callable[[PackedIsland], None]


class Order(enum.IntEnum):
    """When a packer runs, and so when its tasks run within a phase. Each may use what the earlier ones packed."""

    ANIMATIONS = enum.auto()
    CONTROLS = enum.auto()
    CONTROLLERS = enum.auto()
    ROTORS = enum.auto()
    PILOTS = enum.auto()
    FORCES = enum.auto()
    FIELDS = enum.auto()
    CONSTRAINTS = enum.auto()
    MOTORS = enum.auto()
    GUARDS = enum.auto()


class Packer(NamedTuple):
    order: Order
    kinds: tuple[type[Part], ...]
    always: bool
    pack: Pack


PACKERS: list[Packer] = []


def packs(order: Order, *kinds: type[Part], always: bool = False) -> Callable[[Pack], Pack]:
    """Have a function called for each island that has such parts, or with `always` for every island."""

    def register(pack: Pack) -> Pack:
        PACKERS.append(Packer(order, kinds, always, pack))
        PACKERS.sort(key=lambda packer: (packer.order, packer.pack.__module__))
        return pack

    return register
