"""From what a user asks for, in names, to a graph."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np

import rbsim

from ..baking import recording
from ..baking.recording import Recording
from ..blender import framing
from ..blender.framing import Window
from ..blender.owners import Owner, ancestry, name_of, owners_in
from ..scene import hierarchy
from . import graph_places, graphs, screen
from .generated_objects import without_number
from .graph_quantities import (
    OF_BODIES,
    OF_PARTS,
    OF_SCENE,
    TITLES,
    Curve,
    columns_of,
    curves_of,
    listed,
    parts_of,
    time_of,
)

# On a graph's card.
_REQUEST, _BODIES = "_rbsim_request", "_rbsim_bodies"
# Among more, a renamed body is not looked for.
_MOST_NOTED = 200
# What is drawn unasked, best first, if it changes by this share of its range.
_TELLING, _TELLING_CHANGE = ("energy", "angular_momentum", "position"), 0.1


class Request(NamedTuple):
    """The arguments of Make Graph. Those that are empty are chosen to suit the bake and the selection."""

    quantity: str = ""
    bodies: Sequence[str] = ()
    against: str = "time"
    against_body: str = ""
    title: str = ""
    place: str = "AUTO"
    window: Window = (0, 0, 1, 1)


def make_graph(context: bpy.types.Context, request: Request) -> bpy.types.Object:
    """Add the graph, and a camera if the scene has none. Return the graph's card."""
    return _make(context, _completed(context, recording.required(context.scene), request))


def _make(context: bpy.types.Context, request: Request) -> bpy.types.Object:
    scene = context.scene
    run = recording.required(scene)
    against = _against(run, request)
    curves, title = _gathered(run, request, against)
    key, cards = graphs.key_of(curves, against, title), graphs.cards_of(scene)
    if scene.camera is None:
        scene.camera = next((obj for obj in scene.objects if obj.type == "CAMERA"), None)
    if request.place == "AUTO":
        taken = {card[graphs.MARK]["key"]: tuple(card[graphs.MARK]["window"]) for card in cards}
        window = taken.get(key) or graph_places.free_window(context, run, list(taken.values()))
    elif request.place == "WINDOW":
        window = request.window
    else:
        window = graph_places.window_at(request.place, screen.aspect(scene))
    graphs.check(curves, against, len(run.frames), window)
    if scene.camera is None:
        _add_camera(scene, run, graph_places.beside(window))
    card = graphs.add_graph(context, curves, against, title, window)
    corner = graph_places.corner_of(window, screen.aspect(scene))
    card[_REQUEST] = json.dumps(request._replace(place=corner or "WINDOW", window=window)._asdict())
    card[_BODIES] = json.dumps(run.bodies.tolist() if len(run.bodies) <= _MOST_NOTED else [])
    return card


def asked_for(scene: bpy.types.Scene) -> list[Any]:
    """The cards of Make Graph, and not those of a lesson."""
    return [card for card in graphs.cards_of(scene) if _REQUEST in card]


def update_graphs(context: bpy.types.Context, windows: Sequence[Window] = ()) -> list[str]:
    """Make those of Make Graph again, for the present bake, camera and picture. Return what went wrong.

    The first of them move to the `windows`.
    """
    scene, warnings = context.scene, []
    names, free = recording.required(scene).bodies.tolist(), list(windows)
    # The highest first, so that none moves onto one that is still to be made.
    cards = sorted(asked_for(scene), key=lambda card: -card[graphs.MARK]["window"][3])
    for key, title, request in [(*_names_of(card), _request_of(card, names)) for card in cards]:
        try:
            made = _make(context, request._replace(place="WINDOW", window=free.pop(0)) if free else request)
        except rbsim.ModelError as error:
            warnings.append(f"The graph {title!r} is hidden, since it cannot show this bake. {error}")
            continue
        for card in graphs.cards_of(scene):
            # It may now have other curves, and another window.
            if card != made and card[graphs.MARK]["key"] == key:
                graphs.remove(scene, card)
    return warnings


def _names_of(card: Any) -> tuple[str, str]:
    return card[graphs.MARK]["key"], card[graphs.MARK]["title"]


def _request_of(card: Any, names: list[str]) -> Request:
    """What it was made for, with bodies that have since been renamed or copied under their new names."""
    request, before = Request(**json.loads(card[_REQUEST])), set(json.loads(card[_BODIES]))
    gone, new = before.difference(names), set(names) - before

    def present(name: str) -> str:
        alike = {own for own in new if without_number(own) == without_number(name)}
        found = new if len(gone) == len(new) == 1 else alike
        return min(found) if name in gone and len(found) == 1 else name

    return request._replace(
        bodies=list(map(present, request.bodies)), against_body=present(request.against_body)
    )


def camera_warnings(scene: bpy.types.Scene) -> list[str]:
    """What would keep a graph from being read."""
    camera: Any = scene.camera
    faults = {
        "has Depth of Field, which blurs a graph. Untick that": camera.data.dof.use_dof,
        "is panoramic, which bends a graph. Choose another type": camera.data.type == "PANO",
        "carries the graph, which the cameras of markers will not show. Render a shot at a time": any(
            marker.camera not in (None, camera) for marker in scene.timeline_markers
        ),
    }
    return [f"The camera {camera.name!r} {fault}." for fault, holds in faults.items() if holds]


def selected_bodies(context: bpy.types.Context, run: Recording) -> list[str]:
    """Those of the bake that are selected or carry what is, the active first; else that, or the only one."""
    known = set(run.bodies.tolist())
    active = _carrier(hierarchy.active_body(context), known)
    found: list[str | None] = []
    for obj in context.view_layer.objects.selected:
        has_active_bone = obj == context.object and active
        found += [active] if has_active_bone else [_carrier(owner, known) for owner in owners_in(obj)]
    names = sorted((name for name in dict.fromkeys(found) if name), key=lambda name: name != active)
    return names or ([active] if active else list(known) if len(known) == 1 else [])


def offered(run: Recording) -> list[str]:
    """The names of the quantities that this bake has, each followed by those of its components."""
    found: list[str] = []
    for name in TITLES:
        if name in OF_SCENE or (run.is_whole and (name in OF_BODIES or columns_of(run, name))):
            parts = parts_of(run, name, str(run.bodies[0]) if name in OF_BODIES else "")
            found += [name, *(part for part, _ in parts)]
    return list(dict.fromkeys(found))


def _carrier(owner: Owner | None, known: set[str]) -> str | None:
    return next((name for link in ancestry(owner) if (name := name_of(link)) in known), None)


def _completed(context: bpy.types.Context, run: Recording, request: Request) -> Request:
    bodies = list(request.bodies or selected_bodies(context, run))
    quantity, against = request.quantity.strip(), _split(request.against)[0].partition(".")[0]
    names = {own.partition(".")[0] for own in _split(quantity)}
    if not quantity:
        bodies = bodies[:1]
        quantity = (
            _most_telling(run, bodies[0], bool(request.bodies)) if bodies and run.is_whole else "energy"
        )
    elif not request.bodies and names & OF_PARTS.keys() and not names & OF_BODIES.keys():
        # The selection narrows them only if it has any.
        owners = {own.body for name in names & OF_PARTS.keys() for own, _ in columns_of(run, name)}
        bodies = [body for body in bodies if body in owners]
    if against in OF_BODIES | OF_PARTS and not request.against_body:
        # One body's curve against another's would pass for its own phase portrait.
        bodies = bodies[:1]
    return request._replace(quantity=quantity, bodies=bodies)


def _most_telling(run: Recording, body: str, is_named: bool) -> str:
    """A craft's position, or a tumbling body's spin; else the first of a few quantities that changes."""
    own = {column.quantity.partition(".")[0] for column, _ in run.columns if column.body == body}
    if "thrust" in own:
        return "position"
    change = {name: _change(curves_of(run, name, body)) for name in ("spin", *_TELLING)}
    if "joint_value" not in own and change["angular_momentum"] < _TELLING_CHANGE < change["spin"]:
        return "spin"
    return next((name for name in _TELLING[is_named:] if change[name] > _TELLING_CHANGE), "energy")


def _change(curves: Sequence[Curve]) -> float:
    """The most that one of them changes, as a share of the range of all."""
    rows = np.array([curve.values for curve in curves])
    change = float(np.ptp(rows, axis=1).max())
    return change / float(np.ptp(rows)) if change > curves[0].noise else 0.0


def _split(quantities: str) -> list[str]:
    return [own.strip().lower().replace(" ", "_") for own in quantities.split(",")]


def _owners(run: Recording, quantity: str, bodies: Sequence[str]) -> Sequence[str]:
    name = quantity.partition(".")[0]
    if name in OF_BODIES and run.is_whole and not bodies:
        raise rbsim.ModelError(f"Select or name a body, for its {name}. The bake has {listed(run.bodies)}.")
    return bodies if bodies and name not in OF_SCENE else [""]


def _gathered(run: Recording, request: Request, against: Curve) -> tuple[list[Curve], str]:
    """The curves and their title. A legend does not repeat what the title says."""
    quantities = list(dict.fromkeys(_split(request.quantity)))
    if len(request.bodies) > graphs.MOST_CURVES and any(
        own.partition(".")[0] not in OF_SCENE for own in quantities
    ):
        raise rbsim.ModelError(
            f"A graph holds {graphs.MOST_CURVES} curves, and {len(request.bodies):,} bodies are selected. Select fewer."
        )
    totals = [own for own in quantities if own.startswith("total_")]
    is_mixed = totals != quantities
    found = [
        (body, curve._replace(label=f"Total {curve.label}") if is_mixed and quantity in totals else curve)
        for quantity in quantities
        for body in _owners(run, quantity, request.bodies)
        for curve in curves_of(run, quantity, body)
        if quantity != "energy" or curve.label != "Work" or abs(curve.values).max() > curve.noise
    ]
    names = dict.fromkeys(TITLES[own.partition(".")[0]] for own in quantities)
    bodies = list(dict.fromkeys(body for body, _ in found if body))
    subject = ", ".join(names)
    is_short = len(found) > 1 and not request.title
    curves = []
    for body, curve in found:
        label = curve.label.removeprefix(f"{subject} ") if is_short else curve.label
        if body and len(bodies) > 1:
            label = body if label == subject and is_short else f"{body} {label}"
        curves.append(curve._replace(label=label))
    if len(found) == 1 and quantities[0].partition(".")[0] in OF_BODIES:
        subject = found[0][1].label
    elif subject == "Spin":
        subject = "Spin about Principal Axes"
    elif not is_mixed:
        subject = f"Total {subject}"
    if against.label != time_of(run).label:
        subject += f" against {against.label}"
    return curves, request.title or (f"{bodies[0]}: {subject}" if len(bodies) == 1 else subject)


def _against(run: Recording, request: Request) -> Curve:
    quantity, *others = _split(request.against.strip() or "time")
    bodies = [request.against_body] if request.against_body else request.bodies
    body = _owners(run, quantity, bodies)[0]
    curves = curves_of(run, quantity, body)
    if others or len(curves) > 1:
        parts = dict.fromkeys(name for name, _ in parts_of(run, quantity.partition(".")[0], body))
        raise rbsim.ModelError(
            f"A graph goes against one curve, and {request.against!r} is several. "
            f"Choose one of {', '.join(parts)}, and of one body."
        )
    is_plain = not body or list(request.bodies) == [body]
    return curves[0] if is_plain else curves[0]._replace(label=f"{body}: {curves[0].label}")


def _add_camera(scene: bpy.types.Scene, run: Recording, window: Window) -> None:
    scene.camera = camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(camera)
    framing.aim(scene, camera, *graph_places.swept_balls(run), framing.USUAL_WAY, window)
