"""From an MJCF file to a Spec."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import ModelError
from ...geometry.frames import Frame
from ...model.model import Spec
from ...spec import checks
from ...spec.checks import ORIGIN, Array
from ...spec.joints import Fixed
from ...spec.scene import known
from ..xml_text import MOST_BYTES, plain_xml, read_bytes
from .actuators import Actuators
from .document import Document, Losses
from .files import Budget
from .items import Item
from .joints import JointState, add_timed_gains, chain_of, drawn_state, name_bodies, read_gains, within_limits
from .masses import weigh
from .references import Names, references
from .sensors import SENSORS, read_sensors
from .surfaces import Surfaces
from .ties import Ties, read_tendons
from .tree import Freedom, Tree
from .vocabulary import name_the_unread

States = Mapping[Freedom, JointState]


def is_mjcf(path: Path) -> bool:
    """Whether a file's first element is <mujoco>."""
    try:
        first = re.search(rb"<([\w:]+)", plain_xml(read_bytes(path, MOST_BYTES)))
    except ModelError as error:
        raise ModelError(f"{path.name}: {error}") from None
    return first is not None and first[1] == b"mujoco"


def load_mjcf(path: str | os.PathLike[str], *, keyframe: str | None = None, meshes: bool = True) -> Spec:
    """Read a MuJoCo model. Bodies, joints, actuators and sensors keep their names, and q, v and the controls are
    MuJoCo's qpos, qvel and ctrl. What cannot carry over is named in a warning.

    Args:
        keyframe: the name of the one to start from, with its controls as targets. By default it starts as it is
            drawn, with each joint at the nearest value that its limits allow.
        meshes: False leaves out textures, and shapes that come from files. Meshes still give their mass.
    """
    checks.flag("meshes", meshes)
    file, budget, losses = Path(os.path.abspath(path)), Budget(), Losses()
    try:
        tree = Tree(Document(file, budget), budget, losses)
        spec = _spec_of(tree, tree.document.root.get("model", "").strip() or file.stem, keyframe, meshes)
    except ModelError as error:
        raise ModelError(f"{file.name}: {error}", error.body) from None
    for document in dict.fromkeys(scope.document for scope in tree.scopes):
        name_the_unread(document, losses, set(SENSORS))
        if document is not tree.document and document.listed("keyframe"):
            losses.add("The keyframes of attached models are left out", document.root.file.name)
    for warning in losses.warnings():
        warnings.warn(warning, stacklevel=2)
    return spec


def _spec_of(tree: Tree, name: str, keyframe: str | None, meshes: bool) -> Spec:
    document = tree.document
    spec = Spec(
        document.option.numbers("gravity", (0, 0, -9.81)) * document.is_on("gravity") + 0.0, name=name
    )
    names, keys = name_bodies(tree), _keys(document)
    key = Item(document.root, {}) if keyframe is None else keys[known(keyframe, keys, "keyframe", "keyframe")]
    weigh(tree)
    read_gains(tree)
    cords, actuators, sensors = read_tendons(tree), Actuators(tree), read_sensors(tree)
    add_timed_gains(tree)
    _place_mocaps(tree, key)
    starts, surfaces = _states(tree, key), Surfaces(tree, names, meshes)
    _add_bodies(spec, tree, surfaces, starts, {sensor["body"] for sensor in sensors} | actuators.pushed)
    for pair in surfaces.exclusions():
        spec.exclude_collision(*pair)
    ties = Ties(tree, spec)
    for cord in cords:
        ties.add_tendon(cord)
    for source in (
        references(tree, "equality", "equality") if document.is_on("equality", "constraint") else ()
    ):
        ties.add_equality(source)
    actuators.add_to(spec, key.all_numbers("ctrl").tolist(), key.all_numbers("act").tolist())
    _add_drag(spec, tree)
    for sensor in sensors:
        spec.add_sensor(**sensor)
    _name_unweighted_loads(spec, tree)
    tree.budget.spend("numbers in keyframes", len(keys) * (len(spec.bodies) + len(spec.parts) + len(keys)))
    for own_name, own in keys.items():
        states = _states(tree, own)
        if own_name != keyframe and own.all_numbers("act").any():
            tree.losses.add(
                "A keyframe's act counts only if the file is loaded with that keyframe", repr(own_name)
            )
        q = [
            _turned_from(starts[joint].q, state.q) if joint.kind == "ball" else state.q
            for joint, state in states.items()
        ]
        spec.add_keyframe(
            own_name,
            q=np.concatenate([[], *q]),
            v=np.concatenate([[], *(state.v for state in states.values())]),
            controls=own.numbers("ctrl", [0.0] * len(actuators), 1),
        )
    return spec


def _name_unweighted_loads(spec: Spec, tree: Tree) -> None:
    """Our gravity scale lightens a body, where MuJoCo's gravcomp has its joints bear it."""
    lightened: set[str | None] = set()
    for body in reversed(list(spec.bodies.values())):
        if body.gravity_scale != 1 or body.name in lightened:
            lightened |= {body.name, body.parent}
    for sensor in spec.sensors:
        if sensor.kind in ("force", "torque") and sensor.body in lightened:
            tree.losses.add(
                "Force and torque sensors do not feel the weight that gravcomp takes", repr(sensor.name)
            )


def _keys(document: Document) -> dict[str, Item]:
    items = [document.item(element) for element in document.listed("keyframe", "key")]
    names = Names(item.text("name") for item in items)
    return {item.text("name") or names.fresh(f"key {index}"): item for index, item in enumerate(items)}


def _states(tree: Tree, key: Item) -> States:
    """Those of a keyframe. What it leaves out at the end is as it is drawn."""
    drawn = [drawn_state(joint) for joint in tree.joints]
    columns = []
    for part, name in enumerate(("qpos", "qvel")):
        whole = key.numbers(name, np.concatenate([[], *(state[part] for state in drawn)]).tolist(), 1)
        columns.append(np.split(whole, np.cumsum([len(state[part]) for state in drawn], dtype=int)))
    states = {}
    for joint, q, v in zip(tree.joints, *columns, strict=False):
        if len(q) > 1:
            q[-4:] = checks.quaternion(
                "A joint's turn in a keyframe", q[-4:] if q[-4:].any() else checks.IDENTITY
            )
        states[joint] = within_limits(tree, joint, JointState(q, v))
    return states


def _turned_from(start: Array, turn: Array) -> Array:
    """Our ball joints count from their start pose."""
    return Frame.of(start).inverse().then(Frame.of(turn)).quaternion


def _place_mocaps(tree: Tree, key: Item) -> None:
    links = [link for link in tree.links if link.item.flag("mocap")]
    positions = key.numbers("mpos", [part for link in links for part in link.local.position], 1).reshape(
        -1, 3
    )
    turns = key.numbers("mquat", [part for link in links for part in link.local.quaternion], 1).reshape(-1, 4)
    for link, position, turn in zip(links, positions, turns, strict=True):
        link.local = Frame.of(checks.quaternion("mquat", turn), position)


def _add_bodies(spec: Spec, tree: Tree, surfaces: Surfaces, starts: States, used: Collection[str]) -> None:
    """The world gets a body only if it has a use, and comes last, so that the others are in MuJoCo's order."""
    for link in [*tree.links[1:], tree.world]:
        *between, last = chain_of(tree, link, starts)
        own, *others = surfaces.patches[link]
        for fields in between:
            spec.add_body(**fields, mass=0.0)
        mass, center, inertia = link.mass
        matter: dict[str, Any] = {
            "mass": mass,
            "center_of_mass": center if mass else ORIGIN,
            "inertia": inertia,
        }
        if link.parent or own.shapes or own.name in used or not (spec.bodies or others):
            scale = 1 - link.item.number("gravcomp") * tree.document.is_on("passive")
            spec.add_body(**last, **matter, **surfaces.fields(own), gravity_scale=scale)
        for patch in others:
            parent = link.name if link.parent else None
            spec.add_body(patch.name, parent, joint=Fixed(), mass=0.0, **surfaces.fields(patch))


def _add_drag(spec: Spec, tree: Tree) -> None:
    option = tree.document.option
    density, viscosity = option.amount("density"), option.amount("viscosity")
    if (density or viscosity) and tree.document.is_on("passive"):
        if (wind := option.numbers("wind", ORIGIN)).any():
            spec.set_wind(wind)
        for link in tree.links:
            if link.weld and link.mass.volume:
                spec.add_fluid(link.name, density=density, viscosity=viscosity)
    for joint in tree.joints:
        if joint.kind == "free" and joint.damping:
            spec.add_drag(joint.body, linear=joint.damping, angular=joint.damping, point=ORIGIN)
            if spec.wind.blows:
                # Drag goes by the speed through the air, and a joint's damping does not.
                spec.add_force(joint.body, -joint.damping * np.array(spec.wind.velocity), point=ORIGIN)
