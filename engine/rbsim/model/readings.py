"""Packing a Spec's sensors, and what their rays can meet, to read them from finished samples."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ..errors import ModelError
from ..geometry.frames import Frame, frame_of
from ..geometry.surfaces import Surface
from ..kernels.collision.colliders import PLANE
from ..kernels.compiler.loading import bind, new_memory
from ..kernels.language import Scalar, fill
from ..kernels.sensing.rays import Target
from ..kernels.sensing.readings import QUANTITIES, Flaw, Gauge, Readings, read_sensors
from ..kernels.stepping.recording import Output
from ..spec.checks import ORIGIN, Array
from ..spec.description import Description
from ..spec.sensors import Sensor
from ..spec.shapes import Mesh, Shape
from .contact.geometries import core_of
from .contact.triangle_tables import tables_of
from .pack_system import pose, quat, vec3
from .tree import Node, Tree

_READ = ("q", "v", "bodies", "reactions", "sensors")
_MESH = -1


def key_of(*words: object) -> int:
    """63 bits that depend on nothing but these."""
    return int.from_bytes(hashlib.blake2b(repr(words).encode(), digest_size=8).digest(), "little") >> 1


def check_sensors(spec: Description, tree: Tree) -> None:
    for sensor in spec.sensors:
        for name in sensor.bodies:
            tree.node(name, f"Sensor {sensor.name!r}")
        if sensor.kind == "range" and spec.deformations:
            body = spec.deformations[0].body
            message = f"Sensor {sensor.name!r}: its rays cannot follow the deforming mesh of {body!r}. Remove either."
            raise ModelError(message, sensor.body)


def _link_of(node: Node) -> int:
    """What is fixed has no link, so each such body is seen by the others."""
    return (node.carrier or node).index


class SensorReader:
    def __init__(self, spec: Description, tree: Tree) -> None:
        self._memory, self._tree = new_memory(), tree
        memory, has_rays = self._memory, any(sensor.kind == "range" for sensor in spec.sensors)
        counts = {
            "nq": tree.nq,
            "nv": tree.nv,
            "body_count": len(tree.nodes),
            "sensor_width": tree.sensor_width,
        }
        self._shapes: dict[int, dict[str, Any]] = {}
        self.record = memory.record(
            Readings,
            output=memory.record(Output, **counts),
            gauges=memory.rows(Gauge, [row for sensor in spec.sensors for row in self._gauges(sensor)]),
            targets=memory.rows(Target, list(self._targets()) if has_rays else []),
        )
        self.run = bind(read_sensors, self.record)

    def _gauges(self, sensor: Sensor) -> Iterator[dict[str, Any]]:
        node, memory = self._tree.nodes[sensor.body], self._memory
        flaws = [
            {"noise": noise, "bias": bias, "key": key_of(sensor.seed, sensor.name, column)}
            for column, (noise, bias) in enumerate(np.broadcast(sensor.noise, sensor.bias))
        ]
        width = len(flaws) // len(sensor.quantities)
        for place, quantity in enumerate(sensor.quantities):
            # A joint that has broken has no coordinate, and reads zero.
            is_recorded = quantity in ("accelerometer", "contact") or (
                "joint" in quantity and node.joint.nv != 1
            )
            yield {
                "quantity": QUANTITIES.index("recorded" if is_recorded else quantity),
                "column": self._tree.sensor_columns[sensor.name].start + place * width,
                "body": node.index,
                "link": _link_of(node),
                "position": vec3(sensor.position),
                "orientation": quat(sensor.orientation),
                "anchor": vec3(getattr(node.joint, "anchor", ORIGIN)),
                "coordinate": (node.q if quantity == "joint_position" else node.v).start,
                "directions": memory.numbers(float, sensor.directions),
                "max_range": sensor.max_range,
                "flaws": memory.rows(Flaw, flaws[place * width : (place + 1) * width]),
            }

    def _targets(self) -> Iterator[dict[str, Any]]:
        for node in self._tree.nodes.values():
            for shape in node.body.shapes:
                if shape.visible or not shape.decorative:
                    if id(shape) not in self._shapes:
                        self._shapes[id(shape)] = self._geometry(shape)
                    own = {"body": node.index, "link": _link_of(node), "appears_at": node.body.appears_at}
                    yield own | self._shapes[id(shape)]

    def _geometry(self, shape: Shape) -> dict[str, Any]:
        if not isinstance(shape, Mesh):
            kind, half, radius = core_of(shape)
            reach = math.inf if kind == PLANE else 1.001 * (math.hypot(*half) + radius)
            return {
                "kind": kind,
                "half": vec3(half),
                "radius": radius,
                "reach": reach,
                "mount": pose(frame_of(shape)),
            }
        surface = Surface.of(shape)
        vertices, tables = surface.cleaned[0], tables_of(surface, surface.is_closed)
        middle = (vertices.min(axis=0) + vertices.max(axis=0)) / 2
        return {
            "kind": _MESH,
            "reach": 1.001 * np.linalg.norm(vertices - middle, axis=1).max(),
            "mount": pose(frame_of(shape).then(Frame.of(position=middle))),
            "corners": self._memory.numbers(float, (vertices - middle)[tables.triangles]),
            "tree": self._memory.numbers(float, tables.tree),
        }

    def aim(self, samples: Mapping[str, Array], times: Array) -> None:
        """Have `run` finish these contiguous samples' sensors, in place."""
        fill(self.record.output, **{name: self._memory.shared(Scalar, samples[name]) for name in _READ})
        self.record.times = self._memory.shared(float, times)

    def read(self, samples: Mapping[str, Array], times: Array) -> None:
        """Finish the sensors of some samples, which may be one lane of a pack."""
        own = {name: np.ascontiguousarray(samples[name]) for name in _READ}
        self.aim(own, np.array(times))
        self.run()
        samples["sensors"][:] = own["sensors"]
