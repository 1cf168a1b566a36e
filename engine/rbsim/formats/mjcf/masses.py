"""Each body's mass and inertia, and the inertia that the joints feel at qpos0."""

from __future__ import annotations

import numpy as np

from ...errors import ModelError
from ...geometry.frames import cross, parallel_axis
from ...geometry.mesh_mass import Solid
from ...spec.checks import ORIGIN, Array
from .tree import WIDTHS, Freedom, Link, Tree

MOST_WEIGHED_FREEDOMS = 1000


def weigh(tree: Tree) -> None:
    total = tree.document.compiler.number("settotalmass", -1.0)
    for link in tree.links[1:]:
        link.mass = _bounded(link, _mass_of(link, matters=link.weld is not None or total > 0))
    if total > 0 and (present := sum(link.mass.volume for link in tree.links)):
        for link in tree.links:
            mass, center, inertia = link.mass
            link.mass = Solid(mass * total / present, center, inertia * total / present)


def _mass_of(link: Link, matters: bool) -> Solid:
    compiler = link.document.compiler
    source = compiler.word("inertiafromgeom", ("auto", "true", "false"))
    if source == "true" or (source == "auto" and link.inertial is None):
        first, last = compiler.numbers("inertiagrouprange", (0, 5))
        geoms = [geom for geom in link.geoms if first <= geom.item.whole("group") <= last]
        # What is fixed to the world can do without a mesh that is missing.
        if parts := [part for geom in geoms if (part := geom.mass(is_needed=matters))]:
            return Solid.joined(parts)
    if link.inertial is None:
        # That is where MuJoCo puts the mass that `boundmass` gives an empty body.
        return Solid(0.0, link.item.numbers("pos", ORIGIN), np.zeros((3, 3)))
    item, outer = link.inertial
    xx, yy, zz, xy, xz, yz = item.numbers("fullinertia", [*item.numbers("diaginertia", ORIGIN), 0, 0, 0])
    inertia = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    return Solid(item.amount("mass"), np.zeros(3), inertia).placed(outer.then(item.frame()))


def _bounded(link: Link, solid: Solid) -> Solid:
    compiler = link.document.compiler
    moments, axes = np.linalg.eigh(solid.inertia)
    bounded = np.maximum(moments, compiler.number("boundinertia") or -np.inf)
    if bounded[0] + bounded[1] < bounded[2] and compiler.flag("balanceinertia"):
        bounded = np.full(3, bounded.mean())
    inertia = solid.inertia if (bounded == moments).all() else axes * bounded @ axes.T
    return Solid(max(solid.volume, compiler.number("boundmass")), solid.center, inertia)


def mobility_matrix(tree: Tree) -> tuple[Array, dict[Freedom, slice]]:
    """The inverse of the mass matrix at qpos0, with each joint's place in it.

    The kernels are not asked, since loading must not wait for a compile.
    """
    places, size = {}, 0
    for joint in tree.joints:
        places[joint] = slice(size, size := size + WIDTHS[joint.kind][1])
    if size > MOST_WEIGHED_FREEDOMS:
        raise ModelError(
            f"it sets gains by springdamper or dampratio, which is limited to {MOST_WEIGHED_FREEDOMS:,} freedoms. "
            "Give the gains themselves."
        )
    # Each freedom's spin and velocity at the world's origin, and what it takes to accelerate all that is below a link.
    axes = np.vstack([np.zeros((0, 6)), *map(_axes, tree.joints)])
    carried = {link: _spatial(link.mass.placed(link.pose)) for link in tree.links}
    for link in reversed(tree.links):
        if link.parent:
            carried[link.parent] += carried[link]
    matrix, above = np.zeros((size, size)), {tree.world: np.zeros(0, dtype=int)}
    for link in tree.links[1:]:
        above[link] = above[link.parent or tree.world]
        for joint in link.joints:
            own = places[joint]
            above[link] = np.r_[above[link], own]
            matrix[own, above[link]] = axes[own] @ carried[link] @ axes[above[link]].T
            matrix[own, own] += joint.armature * np.eye(own.stop - own.start)
    return np.linalg.pinv(np.tril(matrix) + np.tril(matrix, -1).T, 1e-15, hermitian=True).astype(
        np.float64
    ), places


def _axes(joint: Freedom) -> Array:
    pose = joint.link.pose
    along = (pose.rotation @ joint.axis)[None] if WIDTHS[joint.kind][1] == 1 else pose.rotation.T
    slides, turns = np.c_[0 * along, along], np.c_[along, cross(pose.point(joint.anchor), along)]
    return np.vstack([slides] * (joint.kind in ("slide", "free")) + [turns] * (joint.kind != "slide"))


def _spatial(solid: Solid) -> Array:
    arm = np.cross(solid.center, np.eye(3)).T * solid.volume
    about_origin = solid.inertia + solid.volume * parallel_axis(solid.center)
    return np.block([[about_origin, arm], [arm.T, solid.volume * np.eye(3)]])
