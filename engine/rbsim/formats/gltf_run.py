"""A run as a glTF file. Bodies are nodes side by side, since a joint may break."""

from __future__ import annotations

import math
import os
from collections import defaultdict
from pathlib import Path

import numpy as np

from ..errors import SimulationError
from ..model.model import Spec
from ..spec.checks import Array
from .gltf_document import Document, Entry, placement, y_up, y_up_turns
from .playback import STILL, Playback, Prop, Run, poses_at
from .replacing import replacing

# In radians. Readers take the short way between two keys.
_MOST_TURN = math.pi / 2
_MOST_ADDED_KEYS = 1_000_000
_MOST_MORPHS = 250


def write_gltf(path: str | os.PathLike[str], spec: Spec, run: Run) -> None:
    if (suffix := Path(path).suffix.lower()) not in (".glb", ".gltf"):
        raise SimulationError(f"{os.fspath(path)!r} must end in .glb or .gltf.")
    writer = _Writer(Playback.of_run(spec, run))
    data = (writer.document.as_glb if suffix == ".glb" else writer.document.as_gltf)(writer.scene)
    with replacing(path) as draft:
        draft.write_bytes(data)


class _Writer:
    """Each mover's node has the mover's number."""

    def __init__(self, playback: Playback) -> None:
        self.document, self._playback = Document(), playback
        self._animation: Entry = {"name": playback.spec.name, "channels": [], "samplers": []}
        self._nodes, self._names = self.document.lists["nodes"], set(playback.bodies)
        self._repeats: dict[str, int] = defaultdict(lambda: 1)
        self._add_movers()
        props = defaultdict(list)
        for prop in playback.props:
            props[prop.mover].append(prop)
        for own in props.values():
            for prop in own:
                self._add_prop(prop, is_alone=len(own) == 1)
        if self._animation["channels"]:
            self.document.add("animations", self._animation)
        children = {child for node in self._nodes for child in node.get("children", ())}
        self.scene = {"name": playback.spec.name, "nodes": sorted(set(range(len(self._nodes))) - children)}

    def _add_movers(self) -> None:
        playback, times = self._playback, self._playback.times
        for body, name in enumerate(playback.bodies):
            keys, poses = times, playback.poses[:, body]
            self._nodes.append({"name": name, **placement(poses[0])})
            self._key_changes(body, "translation", times, y_up(poses[:, :3]))
            if (sweeps := playback.sweeps.get(body)) is not None:
                keys = _closer(times, np.linalg.norm(sweeps[1:], axis=1))
                poses = poses_at(times, poses, sweeps, keys)
            self._key_turns(body, keys, poses)
            if (birth := playback.appears_at[body]) > times[0]:
                # It is small, and not nothing, since readers invert a node's matrix.
                self._nodes[body]["scale"] = [1e-6] * 3
                if birth <= times[-1]:
                    self._key(
                        body, "scale", np.array([times[0], birth]), np.array([[1e-6] * 3, [1] * 3]), "STEP"
                    )
        for number, rotor in enumerate(playback.rotors):
            keys = _closer(times, np.abs(np.diff(playback.angles[number])))
            poses = playback.rotor_poses(number, keys)
            self._key_turns(
                self._add_node(playback.numbers[rotor.body], rotor.name, placement(poses[0])), keys, poses
            )
        for planet in playback.planets:
            self._add_node(None, planet.name, placement([*planet.position, 1, 0, 0, 0]))

    def _add_node(self, parent: int | None, stem: str, fields: Entry) -> int:
        """Its name is made unlike all others, so that importers leave those of the bodies alone."""
        name = stem
        while name in self._names:
            self._repeats[stem] += 1
            name = f"{stem} {self._repeats[stem]}"
        self._names.add(name)
        node = self.document.add("nodes", {"name": name, **fields})
        if parent is not None:
            self._nodes[parent].setdefault("children", []).append(node)
        return node

    def _add_prop(self, prop: Prop, is_alone: bool) -> None:
        shape, node, times = prop.shape, prop.mover, self._playback.times
        name = shape.name or f"{self._playback.names[node]} {type(shape).__name__}"
        if (fields := placement([*shape.position, *shape.orientation], prop.scale)) or not is_alone:
            node = self._add_node(node, name, fields)
        keys = np.zeros(0)
        if prop.deformation:
            keys = np.unique(np.r_[times[0], prop.deformation.times.clip(times[0], times[-1])])
            keys = keys[np.linspace(0, len(keys) - 1, min(len(keys), _MOST_MORPHS)).round().astype(int)]
            self._key(node, "weights", keys, np.eye(len(keys)))
        self._nodes[node]["mesh"] = self.document.mesh(prop, name, [prop.deformed(key) for key in keys])

    def _key_turns(self, node: int, times: Array, poses: Array) -> None:
        turns = y_up_turns(poses[:, 3:])
        signs = np.cumprod(np.where(np.einsum("ij,ij->i", turns[1:], turns[:-1]) < 0, -1, 1))
        self._key_changes(node, "rotation", times, turns * np.r_[1, signs][:, None])

    def _key_changes(self, node: int, path: str, times: Array, rows: Array) -> None:
        """Key what changes, and leave out the keys within each rest."""
        if np.ptp(rows, axis=0).max() > STILL:
            changes = np.abs(np.diff(rows.astype(np.float32), axis=0)).max(axis=1) > 0
            is_kept = np.r_[True, changes[1:] | changes[:-1], True]
            self._key(node, path, times[is_kept], rows[is_kept])

    def _key(self, node: int, path: str, times: Array, rows: Array, interpolation: str = "LINEAR") -> None:
        # Times that are one in single precision get the last of their rows.
        times = (times - self._playback.times[0]).astype(np.float32)
        is_kept = np.r_[np.diff(times) > 0, True]
        output = self.document.accessor(rows[is_kept].ravel() if path == "weights" else rows[is_kept])
        channels, samplers = self._animation["channels"], self._animation["samplers"]
        channels.append({"sampler": len(samplers), "target": {"node": node, "path": path}})
        samplers.append(
            {
                "input": self.document.accessor(times[is_kept]),
                "output": output,
                "interpolation": interpolation,
            }
        )


def _closer(times: Array, turns: Array) -> Array:
    """The times, with more between those over which something turns far."""
    most = 1 + _MOST_ADDED_KEYS // len(times)
    places = np.r_[0, np.cumsum(np.ceil(turns / _MOST_TURN).clip(1, most))]
    return np.interp(np.arange(places[-1] + 1), places, times)
