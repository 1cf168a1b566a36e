"""Draw every panel for the settings of a .blend, and write what Blender says is in the layouts.

A pop-up menu gives a real layout without a window, but cannot be closed there, so this is a process of its own.
"""

import itertools
import json
import os
import sys
import traceback
from pathlib import Path
from types import SimpleNamespace

import bpy
from checkout import extension, module


def draw_sidebar(obj):
    manager = bpy.context.window_manager
    layout = manager.popmenu_begin__internal("").layout
    live = {name: getattr(bpy.context, name) for name in ("scene", "window_manager", "preferences")}
    # So wide that no line of text ends in a quote, which `introspect` cannot bear.
    context = SimpleNamespace(object=obj, region=SimpleNamespace(width=3000), **live)
    for panel in module("panels.registration")._CLASSES:
        if issubclass(panel, bpy.types.Panel) and (not hasattr(panel, "poll") or panel.poll(context)):
            for draw in filter(None, (getattr(panel, "draw_header", None), panel.draw)):
                draw(SimpleNamespace(layout=layout.column()), context)
    return str(layout.introspect())


def refresh_readouts():
    """No timer runs without a window."""
    while module("rbsim_addon.status.readout")._refresh():
        pass


def settings_under(group):
    for name, field in group.bl_rna.properties.items():
        value = getattr(group, name)
        if field.type == "COLLECTION":
            yield from itertools.chain.from_iterable(map(settings_under, value))
        elif isinstance(value, bpy.types.PropertyGroup):
            if name not in ("rna_type", "backup", "spare", "output", "result"):
                yield from settings_under(value)
        elif name != "name" and not (field.is_hidden or field.is_readonly):
            yield group, name


def draw_in_every_state(scene, body):
    settings = [*settings_under(body.rbsim), *settings_under(scene.rbsim)]
    shown = draw_sidebar(None) + draw_sidebar(body)
    refresh_readouts()
    joints = [joint.identifier for joint in body.rbsim.bl_rna.properties["joint"].enum_items]
    for joint, mode, ticked in itertools.product(joints, ("EFFORT", "SPEED", "POSITION"), (False, True)):
        for group, name in settings:
            if name.startswith("use_"):
                setattr(group, name, ticked)
        body.rbsim.joint, body.rbsim.motor.mode, scene.rbsim.wind.gusts = joint, mode, ticked
        body.rbsim.loops[0].joint = "DISTANCE" if mode == "SPEED" else "REVOLUTE"
        scene.rbsim.integrator = "RK4" if mode == "SPEED" else "AUTO"
        shown += draw_sidebar(body)
    body.rbsim.drags[0].use_hull = False
    (rotor,), body.rbsim.joint, body.parent = body.children, "FREE", bpy.data.objects["Wall"]
    body.rbsim.use_animation = False
    shown += draw_sidebar(body)
    rotor.rbsim.rotor.radius = rotor.rbsim.rotor.fails_at = 1
    modes = [mode.identifier for mode in body.rbsim.flight.bl_rna.properties["mode"].enum_items]
    for body.rbsim.flight.mode, rotor.rbsim.rotor.kind in itertools.product(
        modes, ("PROPELLER", "HELICOPTER")
    ):
        shown += draw_sidebar(rotor)
    bpy.ops.rbsim.add_preset(preset="QUADCOPTER")
    bpy.context.object.rbsim.mass, scene.use_gravity = 2, True
    refresh_readouts()
    shown += draw_sidebar(bpy.context.object)
    tips = {
        f"{group.bl_rna.identifier}.{name}": group.bl_rna.properties[name].description
        for group, name in settings
    }
    return {"shown": shown, "of bone": draw_sidebar(bpy.data.objects["Armature"]), "tips": tips}


if __name__ == "__main__":
    blend, name, report = sys.argv[1:]
    extension.register()
    bpy.ops.wm.open_mainfile(filepath=blend)
    # With menus left open, an ordinary exit can hang.
    try:
        Path(report).write_text(json.dumps(draw_in_every_state(bpy.context.scene, bpy.data.objects[name])))
    except Exception:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
