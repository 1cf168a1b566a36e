"""Solve or bake, and render every preset, and write the gallery's picture and page.

blender -b --python examples/render_gallery.py -- docs
"""

from __future__ import annotations

import contextlib
import inspect
import sys
import tempfile
from pathlib import Path

import bpy
import numpy as np

import rbsim

WIDTH, HEIGHT, COLUMNS = 256, 192, 4
# The share of its run at which each is shown.
MOMENT = 0.45
INTRODUCTION = """# Gallery

Each is in *Add > rbsim*, and is `rbsim.presets.<name>()` in Python. The trails and arrows come from
[Make Arrows and Trails](guide-viewport.md#arrows-and-trails-that-render).
[`render_gallery.py`](../examples/render_gallery.py) writes this page.

![Every preset, part of the way through its bake](images/gallery.jpg)

| Preset | Shows |
|---|---|
"""


def picture_of(name: str, folder: Path) -> np.ndarray:
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, render = bpy.context.scene, bpy.context.scene.render
    render.resolution_x, render.resolution_y, render.resolution_percentage = WIDTH, HEIGHT, 100
    bpy.ops.rbsim.add_preset(preset=name.upper(), aim_camera=True)
    if rbsim.presets.ALL[name]().goals:
        bpy.ops.rbsim.solve()
    else:
        bpy.ops.rbsim.bake()
    moving = [obj for obj in scene.objects if obj.rbsim.enabled and obj.rbsim.joint != "FIXED"]
    scene.rbsim.overlay.angular_momentum, scene.rbsim.overlay.paths = len(moving) == 1, len(moving) < 6
    # It refuses where there is nothing to show.
    with contextlib.suppress(RuntimeError):
        bpy.ops.rbsim.make_illustrations()
    scene.frame_set(round(MOMENT * scene.frame_end))
    render.engine, render.filepath = "BLENDER_WORKBENCH", str(folder / f"{name}.png")
    scene.display.shading.show_shadows, scene.view_settings.view_transform = True, "Standard"
    scene.view_settings.exposure, render.stamp_background = 0.8, (0, 0, 0, 0.8)
    for field in render.bl_rna.properties:
        if field.identifier.startswith("use_stamp"):
            setattr(render, field.identifier, field.identifier in ("use_stamp", "use_stamp_note"))
    render.stamp_note_text, render.stamp_font_size = name, 14
    bpy.ops.render.render(write_still=True)
    return np.reshape(bpy.data.images.load(render.filepath).pixels[:], (HEIGHT, WIDTH, 4))


def main(docs: Path) -> None:
    rows = -(-len(rbsim.presets.ALL) // COLUMNS)
    sheet, page = np.ones((rows * HEIGHT, COLUMNS * WIDTH, 4), dtype=np.float32), INTRODUCTION
    with tempfile.TemporaryDirectory() as folder:
        for place, (name, preset) in enumerate(rbsim.presets.ALL.items()):
            # Blender counts rows from the bottom.
            bottom, left = (rows - 1 - place // COLUMNS) * HEIGHT, place % COLUMNS * WIDTH
            sheet[bottom : bottom + HEIGHT, left : left + WIDTH] = picture_of(name, Path(folder))
            page += f"| `{name}` | {(inspect.getdoc(preset) or '').splitlines()[0]} |\n"
    image = bpy.data.images.new("Gallery", COLUMNS * WIDTH, rows * HEIGHT)
    image.pixels.foreach_set(sheet.ravel())
    image.file_format = "JPEG"
    image.save(filepath=str(docs / "images/gallery.jpg"), quality=80)
    (docs / "gallery.md").write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[-1]).resolve())
