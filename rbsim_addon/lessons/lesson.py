"""Setting up a scene for a preset's lesson, and annotating any bake."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

import rbsim

from ..authoring import presets
from ..baking import recording
from ..baking.recording import Recording
from ..blender import rendering
from ..blender.framing import WHOLE, Window
from ..blender.owners import name_of, owners_of
from ..blender.selecting import select_only
from ..overlays import generated_objects, graph_places, graph_requests, graphs, riding_camera, screen, vectors
from ..overlays.fixed_figures import fixed_figures_of
from ..overlays.illustrations import Illustrations
from ..overlays.label_layout import Stage
from . import captions, studio
from .explanations import explain_any
from .topics import TOPICS, Topic

COLLECTION, CAPTIONS = "rbsim Lesson Camera", "rbsim Lesson Captions"
# The windows of the title, the bodies, the sentences and two graphs.
WIDE: tuple[Window, ...] = (
    (0.015, 0.85, 0.65, 0.975),
    (0.015, 0.155, 0.65, 0.85),
    (0.015, 0.025, 0.65, 0.145),
    (0.665, 0.51, 0.985, 0.975),
    (0.665, 0.025, 0.985, 0.49),
)
TALL: tuple[Window, ...] = (
    (0.025, 0.9, 0.975, 0.985),
    (0.025, 0.51, 0.975, 0.91),
    (0.025, 0.425, 0.975, 0.5),
    (0.025, 0.22, 0.975, 0.415),
    (0.025, 0.015, 0.975, 0.21),
)
# The camera rides with a body whose way is so many times its size.
SPECK, SPECK_OF_A_CRAFT = 40, 8
SAMPLES = 16
# Among more, paths and arrows would hide the bodies.
FEW_BODIES = 4
_ARROWS = {"Spinning and Swinging": ("angular_momentum", "torque"), "Space": ("angular_momentum",)}


def new_scene(context: bpy.types.Context, preset: str) -> None:
    """Switch to a new scene with the preset in it. It renders to a video beside the .blend."""
    scene = context.window.scene = bpy.data.scenes.new(f"{rbsim.presets.ALL[preset]().name} Lesson")
    rendering.use_engine(scene, "eevee")
    rendering.use_video(scene)
    scene.render.filepath = f"//{preset}.mp4"
    set_up(context, preset, {})


def set_up(context: bpy.types.Context, preset: str, given: Mapping[str, float]) -> None:
    """Put a preset into a scene that has nothing yet, at a pace that can be followed."""
    scene: Any = context.scene
    scene.view_settings.view_transform, scene.eevee.taa_render_samples = "Standard", SAMPLES
    spec = rbsim.presets.ALL[preset](**given)
    group = next(group for group, names in rbsim.presets.GROUPS.items() if preset in names)
    flies = bool(spec.rotors or spec.helicopter_rotors or spec.thrusters)
    if not (flies or spec.planets):
        studio.light(scene)
    presets.add_preset(context, preset, given, aim_camera=True)
    select_only(context, [])
    studio.darken_floor(scene, keeps_pattern=flies)
    if topic := TOPICS.get(preset):
        scene.rbsim.slow_motion = topic.slow_motion
        scene.rbsim.overlay.joints = scene.rbsim.overlay.paths = False
        scene.frame_end = scene.frame_start + round(
            topic.video_seconds * scene.render.fps / scene.render.fps_base
        )
        return
    is_small = sum(bool(body.joint.nq) for body in spec.bodies.values()) <= FEW_BODIES
    scene.rbsim.overlay.paths = is_small
    for name in ("weight", "velocity") if flies else _ARROWS.get(group, ("velocity",) * is_small):
        setattr(scene.rbsim.overlay, name, True)


def annotate(context: bpy.types.Context, keeps_camera: bool = False) -> None:
    """Give the bake arrows, graphs, a title and a camera of its own, in place of those of the last lesson."""
    scene, run, fixed = context.scene, recording.required(context.scene), fixed_figures_of(context)
    run.check_whole("forces")
    title_window, window, sentence_window, *graph_windows = _windows(scene)
    topic, preset = _recognise(scene, run)
    drawing = Illustrations(scene, run, vectors.full_length(run, fixed.names, scene.rbsim.overlay.size))
    if topic:
        explanation = topic.explain(drawing)
        drawing.add_cords_and_traces(fixed)
    else:
        drawing.add_as_switched(fixed)
        explanation = explain_any(run, preset[0], preset[1:])
    if not (keeps_camera and scene.camera):
        studio.light(scene)
        generated_objects.replace(scene, COLLECTION, _add_camera(scene, drawing, explanation.towards, window))
    # Labels are laid out for the camera as it is evaluated.
    context.view_layer.update()
    drawing.finish(_stage(scene, run, window))
    made = captions.make_title(scene, explanation.title, _pace(scene), title_window)
    made += captions.make_sentences(scene, explanation.sentences, sentence_window)
    generated_objects.replace(scene, CAPTIONS, made)
    taken = np.reshape([card[graphs.MARK]["window"] for card in graph_requests.asked_for(scene)], (-1, 4))
    for graph, place in zip(explanation.graphs, graph_windows, strict=True):
        # The user's own graphs go first.
        if not graph_places.overlaps(place, taken).any():
            graphs.add_graph(context, graph.curves, graph.against, graph.title, place)
    scene.frame_set(scene.frame_current)


def free_window(scene: bpy.types.Scene) -> Window:
    """The part of the picture that the scene's lesson, if any, leaves to the bodies."""
    return _windows(scene)[1] if CAPTIONS in generated_objects.titles(scene) else WHOLE


def _windows(scene: bpy.types.Scene) -> tuple[Window, ...]:
    return WIDE if screen.aspect(scene) > 1.2 else TALL


def _recognise(scene: bpy.types.Scene, run: Recording) -> tuple[Topic | None, list[str]]:
    """The topic that the scene's bodies are, if any; and a title with any sentence that tells of them."""
    stem = generated_objects.without_number
    homes = {stem(home.name) for obj in scene.objects if obj.rbsim.enabled for home in obj.users_collection}
    names = [stem(name) for name in run.bodies]
    topic = next((own for own in TOPICS.values() if {own.collection} == homes and own.bodies(names)), None)
    for preset in rbsim.presets.ALL.values() if len(homes) == 1 and not topic else ():
        if (title := preset().name) in homes:
            return None, [title, (inspect.getdoc(preset) or "").partition("\n")[0]]
    is_unnamed = stem(scene.name) == bpy.app.translations.pgettext_data("Scene")
    return topic, [str(run.bodies[run.masses.argmax()]) if is_unnamed else scene.name]


def _add_camera(
    scene: bpy.types.Scene, drawing: Illustrations, towards: Sequence[float] | None, window: Window
) -> list[bpy.types.Object]:
    """Unless it is told, it looks from where the last one did. It rides with bodies that go far together."""
    run = drawing.run
    path, heaviest = run.centers[:, run.masses.argmax()], run.bodies[run.masses.argmax()]
    owner = next((own for own in owners_of(scene) if name_of(own) == heaviest), None)
    spread = float((np.linalg.norm(run.centers - path[:, None], axis=2) + run.sizes).max())
    if owner and np.ptp(path, axis=0).max() > (SPECK_OF_A_CRAFT if len(run.rotors) else SPECK) * spread:
        return riding_camera.add(scene, owner, turns=False, window=window, least_reach=spread)
    balls = [(studio.bounds(scene), 0.02 * drawing.full), (run.centers.reshape(-1, 3), 0.0), *drawing.balls]
    return [
        studio.add_camera(
            scene, balls, riding_camera.way_to_camera(scene) if towards is None else Vector(towards), window
        )
    ]


def _stage(scene: bpy.types.Scene, run: Recording, window: Window) -> Stage | None:
    """None if the user has since chosen or animated a camera, which may go anywhere."""
    camera = scene.camera
    if (
        camera.get(generated_objects.MARK) != COLLECTION
        or camera.animation_data
        or camera.parent
        or camera.data.type != "PERSP"
    ):
        return None
    ride = run.centers[:, run.masses.argmax()] * bool(camera.constraints)
    return Stage(
        window, ride - run.at(ride, scene.frame_current_final) + np.array(camera.matrix_world.translation)
    )


def _pace(scene: bpy.types.Scene) -> str:
    factor = scene.rbsim.slow_motion
    return (
        ""
        if factor == 1
        else f"{factor:.3g} times slower than life"
        if factor > 1
        else f"{1 / factor:.3g} times faster than life"
    )
