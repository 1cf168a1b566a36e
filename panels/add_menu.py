"""Add > rbsim."""

import bpy


class RBSIM_MT_add(bpy.types.Menu):
    bl_label = "rbsim"

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.operator_enum("rbsim.add_preset", "preset")


def draw_entry(menu: bpy.types.Menu, _: bpy.types.Context) -> None:
    menu.layout.menu("RBSIM_MT_add", icon="PHYSICS")
