"""Add > rbsim: the presets by group, each beside its picture."""

from pathlib import Path
from typing import Any

import bpy
import bpy.utils.previews

import rbsim

from ..rbsim_addon.authoring import presets

THUMBNAILS = Path(__file__).with_name("thumbnails")
# In rows of a menu.
THUMBNAIL_SIZE = 5.0
ROWS = 3
_ICONS: dict[str, Any] = {
    "Spinning and Swinging": "FORCE_MAGNETIC",
    "Collisions": "RIGID_BODY",
    "Machines": "PREFERENCES",
    "Flight": "FORCE_WIND",
    "Space": "WORLD",
    "Solve": "CON_TRACKTO",
}
_previews: list[Any] = []


def _menu_of(group: str) -> type[bpy.types.Menu]:
    def draw(self: bpy.types.Menu, _: bpy.types.Context) -> None:
        # A menu starts a new column wherever an item lies to the right of the last, so they are filled in turn.
        row, names = self.layout.row(), rbsim.presets.GROUPS[group]
        for first in range(0, len(names), ROWS):
            column = row.column()
            for name in names[first : first + ROWS]:
                column.template_icon(_previews[0][name].icon_id, scale=THUMBNAIL_SIZE)
                column.operator("rbsim.add_preset", text=_TITLES[name.upper()]).preset = name.upper()

    name = f"RBSIM_MT_add_{group.split()[0].lower()}"
    return type(name, (bpy.types.Menu,), {"bl_label": group, "draw": draw})


_TITLES = {name: title for name, title, _ in presets.menu_items()}
_GROUP_MENUS = [_menu_of(group) for group in rbsim.presets.GROUPS]


class RBSIM_MT_add(bpy.types.Menu):
    """Add a ready-made scene at the 3D cursor"""

    bl_label = "rbsim"

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.menu("RBSIM_MT_lessons", icon="RENDER_ANIMATION")
        self.layout.separator()
        for menu in _GROUP_MENUS:
            self.layout.menu(menu.__name__, icon=_ICONS[menu.bl_label])


def _draw_entry(menu: bpy.types.Menu, _: bpy.types.Context) -> None:
    menu.layout.menu("RBSIM_MT_add", icon="PHYSICS")


def register() -> None:
    _previews.append(bpy.utils.previews.new())
    for name in rbsim.presets.ALL:
        _previews[0].load(name, str(THUMBNAILS / f"{name}.jpg"), "IMAGE")
    for menu in (*_GROUP_MENUS, RBSIM_MT_add):
        bpy.utils.register_class(menu)
    bpy.types.VIEW3D_MT_add.append(_draw_entry)


def unregister() -> None:
    bpy.types.VIEW3D_MT_add.remove(_draw_entry)
    for menu in (*_GROUP_MENUS, RBSIM_MT_add):
        bpy.utils.unregister_class(menu)
    bpy.utils.previews.remove(_previews.pop())
