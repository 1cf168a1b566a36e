"""Setting up a scene for a preset's lesson, and annotating any bake."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import bpy
import numpy as np

import rbsim

from ..authoring import presets
from ..baking import recording
from ..baking.recording import Recording
from ..blender import rendering
from ..blender.framing import WHOLE, Window
from ..blender.selecting import select_only
from ..overlays import generated_objects, graph_places, graph_requests, graphs, illustrations, screen, vectors
from ..overlays.fixed_figures import fixed_figures_of
from ..overlays.illustrations import Illustrations
from . import captions, shot, studio
from .explanations import Graph, explain_any
from .topics import TOPICS, Topic

CAPTIONS = "rbsim Lesson Captions"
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
    for name in ("weight", "velocity") if flies else _ARROWS.get(group, ()):
        setattr(scene.rbsim.overlay, name, True)


def annotate(context: bpy.types.Context, is_renewal: bool = False) -> None:
    """Give the bake arrows, graphs, a title and a camera of its own, in place of those of the last lesson.

    A renewal keeps the camera, and does not bring back the arrows or a graph that the user has deleted.
    """
    scene, run, fixed = context.scene, recording.required(context.scene), fixed_figures_of(context)
    run.check_whole("forces")
    title_window, window, sentence_window, *graph_windows = _windows(scene)
    topic, preset = _recognise(scene, run)
    drawing = Illustrations(
        scene, run, fixed.names, 1.0 if topic else shot.arrow_size(scene, run, fixed.names)
    )
    if topic:
        explanation = topic.explain(drawing)
        drawing.add_cords_and_traces(fixed)
    else:
        if not is_renewal:
            _switch_on_an_arrow(scene, run)
        drawing.add_as_switched(fixed)
        explanation = explain_any(run, preset[0], preset[1:])
    if not (is_renewal and scene.camera):
        studio.light(scene)
        shot.add_camera(scene, drawing, explanation.towards, window)
    # Labels are laid out for the camera as it is evaluated.
    context.view_layer.update()
    if not is_renewal or illustrations.COLLECTION in generated_objects.titles(scene):
        drawing.finish(shot.stage(scene, run, window))
    made = captions.make_title(scene, explanation.title, _pace(scene), title_window)
    made += captions.make_sentences(scene, explanation.sentences, sentence_window)
    generated_objects.replace(scene, CAPTIONS, made)
    if not is_renewal:
        graph_requests.update_graphs(context, graph_windows)
    _add_graphs(context, explanation.graphs, graph_windows, is_renewal)
    scene.frame_set(scene.frame_current)


def _switch_on_an_arrow(scene: bpy.types.Scene, run: Recording) -> None:
    """If there would be none, and the bodies are few."""
    overlay = scene.rbsim.overlay
    if len(run.bodies) <= FEW_BODIES and not any(
        getattr(overlay, own) for own in vectors.KINDS if own != "thrust"
    ):
        stays = np.ptp(run.centers, axis=0).max() < run.sizes.max()
        setattr(overlay, "angular_momentum" if stays else "velocity", True)


def _add_graphs(
    context: bpy.types.Context, wanted: Sequence[Graph], windows: Sequence[Window], is_renewal: bool
) -> None:
    """In place of the last lesson's, and where the user has none."""
    asked = graph_requests.asked_for(context.scene)

    def is_under(window: Window, cards: Sequence[Any]) -> bool:
        taken = np.reshape([card[graphs.MARK]["window"] for card in cards], (-1, 4))
        return bool(graph_places.overlaps(window, taken).any())

    kept = asked + [
        graphs.add_graph(context, graph.curves, graph.against, graph.title, window)
        for graph, window in zip(wanted, windows, strict=True)
        if not is_under(window, asked)
        and (not is_renewal or is_under(window, graphs.cards_of(context.scene)))
    ]
    for card in graphs.cards_of(context.scene):
        if card not in kept:
            graphs.remove(context.scene, card)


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
    return topic, ["" if is_unnamed else scene.name]


def _pace(scene: bpy.types.Scene) -> str:
    factor = scene.rbsim.slow_motion
    return (
        ""
        if factor == 1
        else f"{factor:.3g} times slower than life"
        if factor > 1
        else f"{1 / factor:.3g} times faster than life"
    )
