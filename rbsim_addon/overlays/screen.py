"""What is laid over the camera's picture: an Empty that holds it, and flat colours and lettering for it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy
from mathutils import Matrix

import rbsim

from ..baking import recording
from ..blender import fcurves
from ..shapes.build_shapes import shader_of

Color = Sequence[float]
MARK = "_rbsim_screen"
# Of the camera's near clip. Nearer, a place far from the origin would jitter.
_DISTANCE = 3.0
# Of the camera's distance from the origin. Nearer, single precision would mix up what lies over one another.
_PRECISION = 1e-3
# Workbench's studio light leaves a face that looks at the camera about this much darker.
_STUDIO_GAIN = 1.7
INK: Color = (0.93, 0.95, 0.98)


def screen_of(scene: bpy.types.Scene) -> bpy.types.Object:
    """Find or make the Empty, and put it just before the scene's camera, whichever that is now.

    In its space the picture runs from 0 to 1 along y, and from 0 to `aspect(scene)` along x. Up to 0.1 along z
    is in view. It has the camera's rotation, for lettering in the world to copy.
    """
    camera: Any = scene.camera
    if camera is None or camera.type != "CAMERA":
        raise rbsim.ModelError(f"Scene {scene.name!r} has no camera. Add one, or make one its active camera.")
    if (screen := existing(scene)) is None:
        screen = bpy.data.objects.new("rbsim Screen", None)
        screen[MARK], screen.empty_display_size = True, 1e-4
        scene.collection.objects.link(screen)
    screen.constraints.clear()
    # Not a parent: on a camera that rides on a body, what it holds would become parts of that body.
    held: Any = screen.constraints.new("CHILD_OF")
    held.target, held.use_scale_x, held.use_scale_y, held.use_scale_z = camera, False, False, False
    held.set_inverse_pending, held.inverse_matrix = False, Matrix()
    top, _, bottom, _ = camera.data.view_frame(scene=scene)
    is_flat = camera.data.type == "ORTHO"
    distance = max(_DISTANCE * camera.data.clip_start, _PRECISION * _remoteness(scene, camera))
    distance += is_flat * 0.1 * (top.y - bottom.y)
    share = 1.0 if is_flat else distance / -bottom.z
    screen.location = bottom.x * share, bottom.y * share, -distance
    screen.scale = [(top.y - bottom.y) * share] * 3
    screen.driver_remove("location", 2)
    if not is_flat:
        _follow_zoom(screen, camera.data, distance)
    return screen


def existing(scene: bpy.types.Scene) -> bpy.types.Object | None:
    return next((obj for obj in scene.objects if obj.get(MARK)), None)


def aspect(scene: bpy.types.Scene) -> float:
    render = scene.render
    return render.resolution_x * render.pixel_aspect_x / (render.resolution_y * render.pixel_aspect_y)


def _remoteness(scene: bpy.types.Scene, camera: Any) -> float:
    """About how far the camera gets from the origin. One that is carried may go wherever a body does."""
    keyed = [curve for curve in fcurves.curves_of(camera) if curve.data_path == "location"]
    places = [
        *camera.matrix_world.translation,
        *(key.co.y for curve in keyed for key in curve.keyframe_points),
    ]
    is_carried = camera.parent or any(own.type in ("COPY_LOCATION", "CHILD_OF") for own in camera.constraints)
    if is_carried and (run := recording.load(scene)):
        places.append(abs(run.centers).max())
    return float(max(map(abs, places)))


def _follow_zoom(screen: Any, camera: Any, distance: float) -> None:
    driver = screen.driver_add("location", 2).driver
    lens = driver.variables.new()
    lens.name, lens.targets[0].id_type = "lens", "CAMERA"
    lens.targets[0].id, lens.targets[0].data_path = camera, "lens"
    driver.expression = f"{-distance / camera.lens:.9g} * lens"


def flat_material(color: Color) -> bpy.types.Material:
    """Find or make a material that shows this colour of the screen in any light. A fourth part is its opacity."""
    name = "rbsim Flat " + "".join(f"{round(255 * part):02X}" for part in color)
    if (name, None) in bpy.data.materials:
        return bpy.data.materials[name, None]
    material, opacity = bpy.data.materials.new(name), color[3] if len(color) > 3 else 1.0
    lit = (_STUDIO_GAIN * part for part in linear(color))
    material.diffuse_color, material.specular_intensity, material.roughness = (*lit, opacity), 0, 1
    inputs = shader_of(material, "BSDF_PRINCIPLED").inputs
    for socket, value in (
        ("Base Color", (0, 0, 0, 1)),
        ("Specular IOR Level", 0),
        ("Emission Color", (*linear(color), 1)),
        ("Emission Strength", 1),
        ("Alpha", opacity),
    ):
        inputs[socket].default_value = value
    if opacity < 1:
        material.surface_render_method = "BLENDED"
    return material


def linear(color: Color) -> tuple[float, ...]:
    """From the screen's colours to a material's."""
    return tuple(part**2.2 for part in color[:3])


def unlit(obj: bpy.types.Object) -> bpy.types.Object:
    """Have only the camera see it, so that it casts no shadow and gives no light."""
    for ray in ("shadow", "diffuse", "glossy", "transmission", "volume_scatter"):
        setattr(obj, f"visible_{ray}", False)
    obj.display.show_shadows = False
    return obj


def lettering(
    text: str, size: float, color: Color = INK, across: str = "CENTER", up: str = "CENTER"
) -> bpy.types.Object:
    """Make a text object that is in no collection yet. `across` and `up` are its align_x and align_y."""
    letters: Any = bpy.data.curves.new(text.partition("\n")[0], "FONT")
    letters.body, letters.size, letters.align_x, letters.align_y = text, size, across, up
    letters.resolution_u = 4
    letters.materials.append(flat_material(color))
    return unlit(bpy.data.objects.new(letters.name, letters))
