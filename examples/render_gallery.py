"""Solve or bake every preset, and write the gallery's pictures and page, and the thumbnails of Add > rbsim.

blender -b --python examples/render_gallery.py
"""

from __future__ import annotations

import inspect
from pathlib import Path
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Vector

import rbsim

ROOT = Path(__file__).resolve().parents[1]
PICTURE, THUMBNAIL, COLUMNS = (360, 270), (128, 128), 3
LENS = 50
INTRODUCTION = """# Gallery

Each is in *Add > rbsim*, and is `rbsim.presets.<name>()` in Python, where `rbsim.presets.GROUPS` has these groups.
[`render_gallery.py`](../examples/render_gallery.py) writes this page, and the thumbnails of the menu.
"""


class Shot(NamedTuple):
    """The frame that is shown, and whether with trails.

    Fixed bodies are framed only with `scenery`. `room` widens the picture, and `side` and `height` are the slopes
    of the line to the camera.
    """

    frame: int
    trails: bool = False
    scenery: bool = True
    room: float = 1.12
    side: float = 0.42
    height: float = 0.45


SHOTS = {
    "gyroscope": Shot(165, trails=True),
    "t_handle": Shot(62),
    "pendulum": Shot(62, trails=True, room=1.3, side=0.2),
    "heavy_top": Shot(52, trails=True, room=1.25),
    "spinning_top": Shot(62, scenery=False),
    "tippe_top": Shot(112, scenery=False, room=1.3, height=0.12),
    "newtons_cradle": Shot(12),
    "dominoes": Shot(26, scenery=False, height=0.9),
    "box_stack": Shot(36, scenery=False),
    "wrecking_ball": Shot(46, scenery=False),
    "falling_tower": Shot(70, scenery=False, side=3, height=1.3),
    "vortex_pour": Shot(62, height=0.6),
    "cart_pole": Shot(3, scenery=False),
    "box_on_rail": Shot(100, side=1.3, height=0.7),
    "hinged_door": Shot(34),
    "sliding_door": Shot(45),
    "four_bar": Shot(62),
    "slider_crank": Shot(237),
    "quadcopter": Shot(40, trails=True, height=0.6),
    "quadcopter_landing": Shot(160, trails=True, room=1.25),
    "hexacopter": Shot(175),
    "octocopter": Shot(150, height=0.9),
    "helicopter": Shot(75, trails=True, height=0.6),
    "helicopter_trip": Shot(400, scenery=False),
    "autorotation": Shot(36, scenery=False, side=1.5, height=0.8),
    "slung_load": Shot(40, trails=True, room=1.3),
    "reaction_wheels": Shot(30),
    "gyro_slew": Shot(50),
    "cubesat": Shot(24, scenery=False),
    "box_to_goal": Shot(55, side=1.3, height=0.7),
    "swing_up": Shot(62, trails=True),
    "wheel_slew": Shot(65),
    "quadcopter_flip": Shot(24, trails=True, room=1.6),
    "basket_shot": Shot(27, trails=True, room=1.7),
    "rocket_landing": Shot(205, scenery=False, room=1.25),
}


def bake(name: str) -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.rbsim.add_preset(preset=name.upper(), aim_camera=True)
    if rbsim.presets.ALL[name]().goals:
        bpy.ops.rbsim.solve()
    else:
        bpy.ops.rbsim.bake()


def is_subject(obj: bpy.types.Object, shot: Shot) -> bool:
    if obj.type != "MESH" or obj.hide_render or obj.rbsim.shape == "PLANE":
        return False
    while obj and not obj.rbsim.enabled:
        obj = obj.parent
    return obj is not None and (shot.scenery or obj.rbsim.joint != "FIXED")


def aim(scene: bpy.types.Scene, shot: Shot) -> None:
    """Bring the camera as near as it can come, with what matters on this frame in its picture."""
    camera, graph = scene.camera, bpy.context.evaluated_depsgraph_get()
    subjects = [obj for obj in scene.objects if is_subject(obj, shot)]
    points = np.array([obj.matrix_world @ vertex.co for obj in subjects for vertex in obj.data.vertices])
    camera.constraints.clear()
    camera.rotation_euler = Vector((shot.side, -1, shot.height)).to_track_quat("Z", "Y").to_euler()
    camera.data.lens = LENS * shot.room
    graph.update()
    camera.location = camera.camera_fit_coords(graph, points.ravel())[0]
    camera.data.lens = LENS


def render(name: str, shot: Shot) -> None:
    scene, output = bpy.context.scene, bpy.context.scene.render
    if shot.trails:
        scene.rbsim.overlay.thrust = False
        bpy.ops.rbsim.make_illustrations()
    scene.frame_set(shot.frame)
    output.engine, output.image_settings.file_format = "BLENDER_WORKBENCH", "JPEG"
    output.image_settings.quality, scene.display.shading.show_shadows = 88, True
    scene.view_settings.view_transform, scene.view_settings.exposure = "Standard", 0.9
    for size, folder in ((PICTURE, "docs/images/gallery"), (THUMBNAIL, "panels/thumbnails")):
        output.resolution_x, output.resolution_y = size
        output.filepath = str(ROOT / folder / f"{name}.jpg")
        aim(scene, shot)
        bpy.ops.render.render(write_still=True)


def section(group: str, names: tuple[str, ...]) -> str:
    cells = [
        f"![{name}](images/gallery/{name}.jpg)<br>`{name}`: "
        + (inspect.getdoc(rbsim.presets.ALL[name]) or "").splitlines()[0]
        for name in names
    ]
    rows = [
        [""] * COLUMNS,
        ["---"] * COLUMNS,
        *(cells[first : first + COLUMNS] for first in range(0, len(cells), COLUMNS)),
    ]
    return f"\n## {group}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def main() -> None:
    for name in rbsim.presets.ALL:
        bake(name)
        render(name, SHOTS[name])
    sections = (section(group, names) for group, names in rbsim.presets.GROUPS.items())
    (ROOT / "docs/gallery.md").write_text(INTRODUCTION + "".join(sections), encoding="utf-8")


if __name__ == "__main__":
    main()
