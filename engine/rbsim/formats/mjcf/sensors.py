"""MuJoCo's sensors as ours."""

from __future__ import annotations

from typing import Any

from ...geometry.frames import Frame
from .references import Names, Reference, references
from .tree import Mount, Tree

SENSORS = {
    **{tag: tag for tag in ("accelerometer", "gyro", "velocimeter", "force", "torque")},
    "rangefinder": "range",
    "touch": "contact",
    "framepos": "position",
    "framequat": "orientation",
    "framelinvel": "velocity",
    "frameangvel": "angular_velocity",
    "jointpos": "joint_position",
    "jointvel": "joint_speed",
}


def read_sensors(tree: Tree) -> list[dict[str, Any]]:
    """The keywords of `add_sensor` for each."""
    sources = list(references(tree, "sensor"))
    for source in sources:
        tree.register("sensor", source.name, source, source.item)
    names, found = Names(tree.named["sensor"]), []
    for source in sources:
        tag = source.item.tag
        if tag not in SENSORS or (place := _place(source)) is None:
            which = "Sensors of these kinds"
            if tag in SENSORS:
                which = "Sensors that have a reference frame, or are on principal axes or on a ball or free joint,"
            tree.losses.add(
                f"{which} are left out", f"{source.name!r} ({tag})" if source.name else source.label
            )
            continue
        if tag == "touch":
            tree.losses.add(
                "Touch sensors give the force of all contacts on their bodies, as a vector", source.label
            )
        name = source.name or names.fresh(f"{place['body']}.{SENSORS[tag]}")
        found.append({"kind": SENSORS[tag], "name": name, **place})
    return found


def _place(source: Reference) -> dict[str, Any] | None:
    item = source.item
    if item.has("joint"):
        joint = source.find("joint")
        return {"body": joint.body} if joint.kind in ("hinge", "slide") else None
    kind = "site" if item.has("site") else item.text("objtype")
    if item.has("refname") and item.text("refname") != "world":
        return None
    if kind in ("body", "xbody"):
        link = source.find("objname")
        mount = Mount(link, Frame.of())
        # MuJoCo's "body" is the frame of the principal axes, whose order and signs only an <inertial> gives.
        if kind == "body" and item.tag == "framequat":
            if not link.inertial or link.inertial[0].has("fullinertia"):
                return None
            mount = Mount(link, link.inertial[1].then(link.inertial[0].frame()))
        elif kind == "body":
            mount = Mount(link, Frame.of(position=link.mass.center))
    elif kind in ("site", "geom", "camera"):
        mount = source.find(
            "site" if item.has("site") else "objname", "geom frame" if kind == "geom" else kind
        )
    else:
        return None
    return {"body": mount.link.name, "position": mount.frame.position, "orientation": mount.frame.quaternion}
