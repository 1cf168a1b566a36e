"""How deep the bodies of a large scene lie in one another at the end of a run, as Coal finds it."""

from __future__ import annotations

from collections.abc import Iterator

import coal
import numpy as np
from large_runs import Outcome
from large_scenes import Form, LargeScene
from scipy.spatial import KDTree

from rbsim.rotations import Rotation

_MOST_TRIANGLES_TOUCHED = 200
# Of a scene's length.
_NUDGES = 1e-6 * np.r_[np.zeros((1, 3)), np.eye(3), -np.eye(3)]

Placed = tuple[coal.CollisionGeometry, coal.Transform3s]


def _geometry(form: Form) -> coal.CollisionGeometry:
    if form.kind == "mesh":
        mesh = coal.BVHModelOBBRSS()
        mesh.beginModel(len(form.triangles), len(form.vertices))
        mesh.addVertices(form.vertices)
        mesh.addTriangles(form.triangles)
        mesh.endModel()
        return mesh
    if form.kind == "hull":
        corners, faces = coal.StdVec_Vec3s(), coal.StdVec_Triangle()
        for corner in form.vertices:
            corners.append(corner)
        for triangle in form.triangles.tolist():
            faces.append(coal.Triangle(*triangle))
        return coal.Convex(corners, faces)
    return {"box": coal.Box, "ball": coal.Sphere, "capsule": coal.Capsule}[form.kind](*form.measures)


def _radius(form: Form) -> float:
    """Of a ball about its origin that holds it."""
    if form.kind == "hull":
        return float(np.linalg.norm(form.vertices, axis=1).max())
    if form.kind == "box":
        return float(np.linalg.norm(form.measures)) / 2
    return form.measures[0] + sum(form.measures[1:]) / 2


def _depth(one: Placed, other: Placed, length: float) -> float:
    """Coal can fail on faces that touch exactly. It is then asked again, with one body a hair aside."""
    (geometry, pose), request = one, coal.DistanceRequest()
    request.gjk_tolerance = request.epa_tolerance = 1e-7 * length
    for nudge in _NUDGES:
        nudged = coal.Transform3s(pose.getRotation(), pose.getTranslation() + length * nudge)
        if abs(distance := coal.distance(geometry, nudged, *other, request, coal.DistanceResult())) < 1e100:
            return -distance
    raise SystemExit(f"Coal cannot measure the overlap of the body at {pose.getTranslation()}.")


def _depths(scene: LargeScene, outcome: Outcome) -> Iterator[float]:
    things, positions = scene.things, outcome.positions.astype(float)
    geometries = {form: _geometry(form) for form in {thing.form for thing in things}}
    poses = map(coal.Transform3s, Rotation(outcome.orientations).as_matrix(), positions)
    placed = [(geometries[thing.form], pose) for thing, pose in zip(things, poses, strict=True)]
    radii = np.array([_radius(thing.form) for thing in things])

    floor = coal.Halfspace(np.array([0.0, 0.0, 1.0]), 0.0), coal.Transform3s()
    for low in np.flatnonzero(positions[:, 2] < radii):
        yield _depth(placed[low], floor, scene.length)
    # The larger of two finds the other within its own width.
    around = KDTree(positions).query_ball_point(positions, 2 * radii)
    pairs = {(min(one, other), max(one, other)) for one, others in enumerate(around) for other in others}
    for first, second in pairs:
        is_jointed = things[second].joint and things[second].joint.parent == first
        if first != second and not is_jointed:
            yield _depth(placed[first], placed[second], scene.length)
    if scene.vessel:
        vessel, asked = (_geometry(scene.vessel), coal.Transform3s()), coal.CollisionRequest()
        asked.num_max_contacts = _MOST_TRIANGLES_TOUCHED
        for own in placed:
            coal.collide(*vessel, *own, asked, found := coal.CollisionResult())
            yield from (-contact.penetration_depth for contact in found.getContacts())


def overlap(scene: LargeScene, outcome: Outcome) -> float:
    """The deepest of all, as a share of the scene's length."""
    return max([0.0, *_depths(scene, outcome)]) / scene.length


def joint_gap(scene: LargeScene, outcome: Outcome) -> float | None:
    """The widest of all, as a share of the scene's length. None if it has no joints."""
    turns = Rotation(outcome.orientations).as_matrix()

    def place(body: int, point: np.ndarray) -> np.ndarray:
        return outcome.positions[body] + turns[body] @ point

    gaps = [
        np.linalg.norm(place(child, joint.in_child) - place(joint.parent, joint.in_parent))
        for child, joint in enumerate(thing.joint for thing in scene.things)
        if joint
    ]
    return float(max(gaps)) / scene.length if gaps else None
