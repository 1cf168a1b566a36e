"""Concave meshes, and scenes of them. Each is closed and faces outward, unless it says otherwise."""

import math

import numpy as np
from contact_scenes import turn
from scenes import matrix_of

import rbsim


def tube(rings, closed=True, **options):
    """The surface through (rings, points, 3), each of which is a loop. If `closed`, the last joins the first."""
    at = np.arange(rings.shape[0] * rings.shape[1]).reshape(rings.shape[:2])
    a, b = (at, np.roll(at, -1, axis=0)) if closed else (at[:-1], at[1:])
    c, d = np.roll(b, -1, axis=1), np.roll(a, -1, axis=1)
    return rbsim.Mesh(rings.reshape(-1, 3), np.stack([a, c, b, a, d, c], axis=-1).reshape(-1, 3), **options)


def lathe(outline, segments=32, closed=True, **options):
    """An anticlockwise outline of (radius, height), turned about z."""
    radius, height = np.transpose(outline)[:, :, None]
    angles = np.arange(segments) * math.tau / segments
    rings = np.stack([radius * np.cos(angles), radius * np.sin(angles), height + 0 * angles], axis=-1)
    return tube(rings, closed, **options)


def torus(radius=0.05, wire=0.012, segments=24, sides=12, **options):
    angles = np.arange(sides) * math.tau / sides
    return lathe(np.c_[radius + wire * np.cos(angles), wire * np.sin(angles)], segments, **options)


def washer(hole, radius=0.0185, thickness=0.003, segments=32, **options):
    """`hole` is a radius too."""
    top = thickness / 2
    return lathe([(hole, -top), (radius, -top), (radius, top), (hole, top)], segments, **options)


def bowl(radius=0.1, wall=0.004, segments=32, rings=8, **options):
    """Half a ball, hanging from its centre. With no wall it is an open sheet."""
    angles = np.linspace(0, math.pi / 2, rings + 1)
    arc = np.c_[np.sin(angles), -np.cos(angles)]
    outline = np.r_[arc * radius, arc[::-1] * (radius - wall)] if wall else arc * radius
    return lathe(outline, segments, closed=False, **options)


def cup(radius=0.04, flare=0.02, height=0.08, wall=0.002, segments=24, **options):
    """A cone that stands on z = 0. Its wall is that thick across and in its floor."""
    outside = [(0, 0), (radius, 0), (radius + flare, height)]
    inside = [(radius + flare - wall, height), (radius + flare * wall / height - wall, wall), (0, wall)]
    return lathe(outside + inside, segments, closed=False, **options)


def open_box(size=0.4, wall=0.005, **options):
    """It stands on z = 0."""
    outer, inner = size / 2, size / 2 - wall
    outline = [(0, 0), (outer, 0), (outer, size), (inner, size), (inner, wall), (0, wall)]
    corners = ((1, 1), (-1, 1), (-1, -1), (1, -1))
    return tube(np.array([[(r * x, r * y, z) for x, y in corners] for r, z in outline]), False, **options)


def gear(teeth, module=0.02, width=0.05, **options):
    """An involute gear about z with a tooth along x, and a backlash of a tenth of its module."""
    pitch = module * teeth / 2
    radii = np.linspace(pitch - 1.25 * module, pitch + module, 7)
    pressure = np.arccos(np.minimum(pitch * math.cos(math.radians(20)) / np.r_[pitch, radii], 1))
    involute = np.tan(pressure) - pressure
    half = (math.pi / 2 - 0.1) * module / (2 * pitch) + involute[0] - involute[1:]
    angles = (np.r_[-half, half[::-1]] + math.tau / teeth * np.arange(teeth)[:, None]).ravel()
    outline = np.tile(np.r_[radii, radii[::-1]], teeth)[:, None] * np.c_[np.cos(angles), np.sin(angles)]
    levels = (0, -width / 2), (1, -width / 2), (1, width / 2), (0, width / 2)
    return tube(np.array([np.c_[outline * scale, z + 0 * angles] for scale, z in levels]), False, **options)


def _thread(radius, pitch, turns, segments):
    """Rings of a right-handed thread of 60 degrees with flat crests and roots. Each has one point of its section."""
    count = 4 * turns + 1
    heights = (np.arange(count) // 4 + np.array([0, 0.125, 0.5, 0.625])[np.arange(count) % 4]) * pitch
    radii = radius - 0.375 * math.sqrt(3) * pitch * (np.arange(count) % 4 > 1)
    shares = np.arange(segments) / segments
    x, y = radii[:, None] * np.cos(math.tau * shares), radii[:, None] * np.sin(math.tau * shares)
    return np.stack([x, y, heights[:, None] + pitch * shares], axis=-1)


def _threaded(radius, pitch, turns, segments, ends):
    """A thread whose two ends are joined to the loops or points that `ends` makes of their vertices."""
    rings = _thread(radius, pitch, turns, segments)
    at = np.arange(rings.size // 3).reshape(rings.shape[:2])
    # Once round, a point of the section has become the one a pitch higher.
    after = np.c_[at[:, 1:], at[:, 0] + 4 * segments]
    a, b, c, d = at[:-1], at[1:], after[1:], after[:-1]
    quads = np.stack([a, d, c, b], axis=-1).reshape(-1, 4)
    quads = quads[quads.max(axis=1) < at.size]
    triangles = np.r_[quads[:, :3], quads[:, [0, 2, 3]]]
    edges = {(t[k], t[k - 2]) for t in triangles.tolist() for k in range(3)}
    rim = np.array(sorted(edge for edge in edges if edge[::-1] not in edges))
    vertices = rings.reshape(-1, 3)
    is_top = vertices[rim[:, 0], 2] > pitch * (turns + 1) / 2
    return ends(vertices, triangles, rim, is_top)


def bolt(radius=0.01, pitch=0.0025, turns=16, segments=32, **options):
    """A threaded rod along z, from zero up."""

    def ends(vertices, triangles, rim, is_top):
        poles = [(0, 0, 0), (0, 0, pitch * (turns + 1))]
        caps = np.c_[rim[:, ::-1], len(vertices) + is_top]
        return rbsim.Mesh(np.r_[vertices, poles], np.r_[triangles, caps], **options)

    return _threaded(radius, pitch, turns, segments, ends)


def nut(radius=0.01, pitch=0.0025, play=0.0003, turns=4, segments=32, **options):
    """A round nut for that `bolt`, whose thread is wider by `play` all round. It fits at whole pitches up."""

    def ends(vertices, triangles, rim, is_top):
        count, outer = len(vertices), 1.7 * radius
        angles = np.arange(segments) * math.tau / segments
        loops = [
            np.c_[outer * np.cos(angles), outer * np.sin(angles), z + 0 * angles]
            for z in (0, pitch * (turns + 1))
        ]
        tail, head = (count + rim % segments + segments * is_top[:, None]).T
        faces = np.r_[np.c_[rim, head], np.c_[rim[:, 0], head, tail]]
        low, beside = count + np.arange(segments), count + (np.arange(segments) + 1) % segments
        wall = np.r_[np.c_[low, beside, beside + segments], np.c_[low, beside + segments, low + segments]]
        return rbsim.Mesh(np.r_[vertices, *loops], np.r_[triangles[:, ::-1], faces, wall], **options)

    return _threaded(radius + play, pitch, turns, segments, ends)


def joined(*meshes, **options):
    """One mesh of several loose pieces, each where its own pose puts it."""
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    vertices = [mesh.vertices @ matrix_of(mesh.orientation).T + mesh.position for mesh in meshes]
    triangles = [mesh.triangles + start for mesh, start in zip(meshes, starts, strict=False)]
    return rbsim.Mesh(np.concatenate(vertices), np.concatenate(triangles), **options)


def head(size=0.2):
    """Like Blender's monkey: a lumpy open skull, with loose open eyes that poke through it."""
    latitudes = np.linspace(-math.pi / 2, 1.2, 14)
    skull = lathe(np.c_[np.cos(latitudes), np.sin(latitudes)], 24, closed=False)
    x, y, z = skull.vertices.T
    lumps = 1 + 0.25 * np.sin(4 * x + 1) * np.cos(3 * y) + 0.15 * np.sin(5 * z)
    skull = rbsim.Mesh(skull.vertices * lumps[:, None] * size / 2, skull.triangles)
    eyes = [
        bowl(size / 8, 0, 12, 4, position=(side * size / 5, -size / 2.2, 0), orientation=turn((1, 0, 0), -90))
        for side in (-1, 1)
    ]
    return joined(skull, *eyes)


def matter(mesh, mass=1.0):
    """The keywords of `add_body` for a mesh that may be open, with the inertia of its vertices."""
    center = mesh.vertices.mean(axis=0)
    spread = np.cov(mesh.vertices.T)
    inertia = mass * (np.trace(spread) * np.eye(3) - spread)
    return {"shapes": [mesh], "mass": mass, "center_of_mass": center, "inertia": inertia}


def in_world(run, body, mesh, sample=-1):
    """A body's vertices."""
    return mesh.vertices @ matrix_of(run.orientation(body)[sample]).T + run.position(body)[sample]


def meshing_gears(teeth=(18, 36), speed=2.0, module=0.02):
    spec, mass = rbsim.Spec(), {"mass": 5, "inertia": (0.05, 0.05, 0.1), "center_of_mass": (0, 0, 0)}
    spec.add_body("driver", joint=rbsim.Revolute(), shapes=[gear(teeth[0], module)], **mass)
    spec.add_body(
        "follower",
        position=(module * sum(teeth) / 2, 0, 0),
        orientation=turn((0, 0, 1), 180 + 180 / teeth[1]),
        joint=rbsim.Revolute(damping=0.2),
        shapes=[gear(teeth[1], module)],
        **mass,
    )
    spec.add_motor("driver", mode="speed", target=speed)
    return spec


def nut_on_bolt(spin=0.0, friction=0.1, pitch=0.0025, segments=32, play=0.0003):
    """A free nut of steel, eight pitches up an upright bolt."""
    spec, shape = rbsim.Spec(), nut(pitch=pitch, segments=segments, play=play)
    spec.add_body(
        "bolt", joint=rbsim.Fixed(), shapes=[bolt(pitch=pitch, segments=segments)], friction=friction
    )
    joint = rbsim.Free(angular_velocity=(0, 0, spin))
    spec.add_body(
        "nut", position=(0, 0, 8 * pitch), joint=joint, shapes=[shape], density=7800, friction=friction
    )
    return spec


def chain(links, degrees=0.0, last_mass=0.1, radius=0.05, wire=0.012, **mesh):
    """Tori of 0.1 kg that hang from a fixed one, nearly taut, at an angle from straight down."""
    spec, shape, tilt = rbsim.Spec(), torus(radius, wire, **mesh), turn((0, 1, 0), degrees)
    spec.add_body("hook", joint=rbsim.Fixed(), orientation=tilt)
    for index in range(links + 1):
        spec.add_body(
            f"link{index}",
            "hook",
            position=(0, 0, -index * 1.96 * (radius - wire)),
            orientation=turn((1, 0, 0) if index % 2 else (0, 1, 0), 90),
            joint=rbsim.Free() if index else rbsim.Fixed(),
            shapes=[shape],
            mass=last_mass if index == links else 0.1,
        )
    return spec
