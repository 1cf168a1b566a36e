"""What a feature declares. Registration, the lists' buttons, copying, Check Scene, panels and Fit all read it."""

from __future__ import annotations

import enum
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import bpy

import rbsim

from ..rig.rig import BuiltRig, ReadRig


class Order(enum.IntEnum):
    """When a feature is read and written. Each may use what the earlier ones added."""

    LINKS = enum.auto()
    FIELDS = enum.auto()
    ACTUATORS = enum.auto()
    CONTROLLERS = enum.auto()
    LAST = enum.auto()


class Rows(NamedTuple):
    """Fields of an entry that are drawn together, if the switch `when` is on and the switches `unless` are off."""

    names: tuple[str, ...]
    when: str = ""
    unless: tuple[str, ...] = ()


@dataclass(frozen=True)
class Group:
    """Settings under `rbsim.<name>`. `copied_with` is the choice of Copy to Selected that takes them along."""

    name: str
    label: str
    kind: type[bpy.types.PropertyGroup]
    copied_with: str = ""


@dataclass(frozen=True, kw_only=True)
class EntryList(Group):
    """A list of groups of settings under `rbsim.<name>`, such as a body's springs.

    Attributes:
        word, tip: what one entry is called, and the tooltip of the button that adds one.
        pointer: the field that points at another body, if its entries have one.
        is_read: whether a bake reads the list, given the body's settings.
        add: adds an entry to a body, where that takes more than an empty one.
        head, rows: for a plain panel of its own: the fields beside an entry's X, and those below.
    """

    word: str
    tip: str
    pointer: str = ""
    is_read: Callable[[Any], bool] = lambda _: True
    add: Callable[[bpy.types.Context, Any], None] | None = None
    head: tuple[str, ...] = ()
    rows: tuple[Rows, ...] = ()


class Fitted(NamedTuple):
    """One of the engine's parameters that Fit can find in a feature.

    Attributes:
        flag: the box under `rbsim.fit`, unless bodies have one of that name already.
        is_offered: whether it means something, given the body's settings.
        put: stores the result, given the rig, the fitted Spec, the body's name and the parameter's.
    """

    name: str
    is_offered: Callable[[Any], bool]
    put: Callable[[ReadRig, rbsim.Spec, str, str], None]
    flag: Any = None


@dataclass(frozen=True, kw_only=True)
class Feature:
    """One kind of thing that a Spec holds besides its bodies.

    Attributes:
        read: adds to the Spec what the settings say, once all the bodies are there.
        write: sets new objects up as the Spec says.
        settings, scene_settings: what it adds to a body's `rbsim`, and to the scene's.
        on_bones: whether bones have it too.
        decides_hover: whether it bears on how a craft hovers.
    """

    order: Order
    read: Callable[[ReadRig], None] | None
    write: Callable[[BuiltRig], None]
    settings: tuple[Group, ...] = ()
    scene_settings: tuple[Group, ...] = ()
    fitted: tuple[Fitted, ...] = ()
    on_bones: bool = True
    decides_hover: bool = False
