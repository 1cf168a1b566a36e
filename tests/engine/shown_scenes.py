"""A scene with all that can be drawn."""

import struct
import zlib

import numpy as np

import rbsim

ODD_NAME = 'arm/../<b>é</b> *x* "1"'
TURN = (0.9, 0.1, 0.3, -0.3)
CORNER = rbsim.Mesh(np.r_[np.zeros((1, 3)), np.eye(3) * 0.2], [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)])


def png(rows):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    pixels = np.array(rows, dtype=np.uint8)
    header = struct.pack(">IIBBBBB", pixels.shape[1], len(pixels), 8, 2, 0, 0, 0)
    data = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", data) + chunk(b"IEND", b"")


# Red and green above, blue and white below.
QUARTERS = rbsim.Texture(png([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 255)]]), "Quarters")


def menagerie():
    spec = rbsim.Spec(name="Menagerie")

    def add(name, *shapes, **settings):
        spec.add_body(name, shapes=shapes, collides=False, **settings)

    add("ground", rbsim.Plane(position=(0, 0, -6)), joint=rbsim.Fixed())
    brick = rbsim.Box((0.3, 0.2, 0.1), position=(0.1, 0, 0.2), orientation=TURN, color=(0.8, 0.1, 0.2, 0.5))
    thrown = rbsim.Free(velocity=(1, 2, 3), angular_velocity=(1, 5, 2))
    add("brick", brick, rbsim.Sphere(3, visible=False, decorative=True), position=(1, 2, 3), joint=thrown)
    rod = rbsim.Capsule(0.05, 0.4, position=(0.2, 0, 0), name="brick")
    add(ODD_NAME, rod, rbsim.Cylinder(0.1, 0.3), joint=rbsim.Revolute((0, 1, 0)), orientation=TURN)
    add("top", rbsim.Sphere(0.2, texture=QUARTERS), position=(2, 0, 0), joint=rbsim.Revolute(speed=200))
    add("shard", CORNER, position=(0, 1, 0))
    add("late", CORNER, position=(0, 2, 0), appears_at=0.25)
    add("craft", rbsim.Box((0.2, 0.2, 0.05)), position=(-1, 0, 0), orientation=TURN)
    blade = rbsim.Box((0.3, 0.02, 0.01))
    spec.add_rotor(
        "craft",
        name="fan",
        position=(0, 0, 0.1),
        axis=(1, 0, 0),
        thrust_coefficient=1e-6,
        target=300,
        shapes=[blade],
    )
    return spec
