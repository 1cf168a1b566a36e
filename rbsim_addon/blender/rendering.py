"""Rendering the frame range to pictures or a video."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path
from typing import Any

import bpy

ENGINES = ("workbench", "eevee", "cycles")
STILL_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".exr": "OPEN_EXR"}


def use_engine(scene: bpy.types.Scene, engine: str) -> None:
    # The engines that can be named depend on the version and on add-ons.
    render: Any = scene.render
    if engine == "workbench":
        if render.engine != "BLENDER_WORKBENCH":
            scene.display.shading.show_shadows = True
        render.engine = "BLENDER_WORKBENCH"
    elif engine == "eevee":
        render.engine = "BLENDER_EEVEE_NEXT" if bpy.app.version < (5, 0) else "BLENDER_EEVEE"
    else:
        import _cycles

        render.engine = "CYCLES"
        if scene.cycles.use_denoising and not _cycles.with_openimagedenoise:
            print("This build of Blender has no denoiser, so Cycles renders without one.")
            scene.cycles.use_denoising = False


def check_renderable(scene: bpy.types.Scene, video: bool, needs_camera: bool) -> None:
    if needs_camera and scene.camera is None:
        raise ValueError(f"Scene {scene.name!r} has no camera to render with. Add one.")
    render = scene.render
    sides = [
        side * render.resolution_percentage // 100 for side in (render.resolution_x, render.resolution_y)
    ]
    if video and any(side % 2 for side in sides):
        raise ValueError(f"A video needs an even width and height, not {sides[0]} by {sides[1]}.")


def render_stills(scene: bpy.types.Scene, target: Path) -> None:
    """Render the frames into a folder, or by a pattern in which # stands for the digits of the frame."""
    pattern = target if "#" in target.name or target.suffix.lower() in STILL_FORMATS else target / "####"
    _set_format(scene, "IMAGE", STILL_FORMATS.get(pattern.suffix.lower(), "PNG"))
    _render(scene, pattern)


def use_video(scene: bpy.types.Scene) -> None:
    # Choosing the format resets the container in Blender 4.3, so it goes first.
    _set_format(scene, "VIDEO", "FFMPEG")
    video = scene.render.ffmpeg
    video.format, video.codec, video.constant_rate_factor = "MPEG4", "H264", "HIGH"


def render_video(scene: bpy.types.Scene, target: Path) -> None:
    use_video(scene)
    target.parent.mkdir(parents=True, exist_ok=True)
    # Blender would rewrite a # in the name, and a failed render must not replace an older video.
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        _render(scene, Path(folder, "video.mp4")).replace(target)


def _set_format(scene: bpy.types.Scene, media: str, file_format: str) -> None:
    settings: Any = scene.render.image_settings
    if bpy.app.version >= (5, 0):
        settings.media_type = media
    settings.file_format = file_format


def _render(scene: bpy.types.Scene, target: Path) -> Path:
    """Render the frame range to `target`, and return the first file that was written."""
    # From Blender 4.5, braces in the path mark a template.
    path = re.sub(r"[{}]", r"\g<0>\g<0>", str(target)) if bpy.app.version >= (4, 5) else str(target)
    scene.render.filepath, scene.render.use_file_extension = path, True
    target.parent.mkdir(parents=True, exist_ok=True)
    bpy.ops.render.render(animation=True, scene=scene.name)
    written = Path(scene.render.frame_path(frame=scene.frame_start))
    if not written.is_file():
        raise OSError(f"Blender did not write {written}. See its messages above.")
    return written
