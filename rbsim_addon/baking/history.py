"""What a body's keys do not tell and a bake needs to go on from a frame: its speeds, its joint, and what broke."""

from __future__ import annotations

import base64
import json
import zlib
from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

import rbsim
from rbsim.rotations import Rotation

from ..blender.owners import Owner
from ..blender.units import Array, Units

SPEEDS = 6


class History(NamedTuple):
    """It is stored on its owner, from the first frame of that one's bake.

    Attributes:
        joint: the name of its joint's class.
        rows: at each frame, its velocity and spin in its own axes, where they stay true if the whole bake is moved.
            Then its joint's q and v, unless it is free in the world.
        breaks: the frame, kind, two bodies and number of each. An empty name stands for the owner.
    """

    joint: str
    rows: Array
    breaks: list[Any]


def is_loose(body: rbsim.Body) -> bool:
    return body.parent is None and isinstance(body.joint, rbsim.Free)


def of_run(
    run: rbsim.Trajectory, model: rbsim.Model, names: Collection[str], per_frame: int, units: Units
) -> dict[str, History]:
    breaks, found = defaultdict(list), {}
    for event in run.breaks:
        holder = event.body if event.body in names else event.other
        ends = ("" if end == holder else end for end in (event.body, event.other))
        breaks[holder].append([units.frame_at(event.time), event.kind, *ends, event.number])
    for name in names:
        body, turns = model.description.bodies[name], Rotation(run.orientation(name)[::per_frame]).as_matrix()
        speeds = np.stack([run.velocity(name)[::per_frame], run.angular_velocity(name)[::per_frame]], axis=1)
        columns = [(speeds @ turns).reshape(-1, SPEEDS)]
        if not is_loose(body):
            columns += run.q[::per_frame, model.q_slice(name)], run.v[::per_frame, model.v_slice(name)]
        found[name] = History(type(body.joint).__name__, np.hstack(columns, dtype=np.float32), breaks[name])
    return found


def store(owner: Owner, history: History) -> None:
    packed = base64.b64encode(zlib.compress(history.rows.astype("<f4").tobytes(), 1)).decode()
    owner.rbsim.backup.history = json.dumps([history.joint, history.rows.shape[1], history.breaks, packed])


def load(owner: Owner) -> History | None:
    if not owner.rbsim.backup.history:
        return None
    joint, width, breaks, packed = json.loads(owner.rbsim.backup.history)
    rows = np.frombuffer(zlib.decompress(base64.b64decode(packed)), "<f4")
    return History(joint, rows.reshape(-1, width).astype(float), breaks)
