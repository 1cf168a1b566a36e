"""An export keeps or names every setting of a Spec."""

from dataclasses import dataclass, fields, replace

import numpy as np
import pytest
from robot_files import CORNER, noting

import rbsim

TURN = (0.8, 0.6, 0, 0)
# A value for each field that is not its default. A new field fails these tests until it has one.
OTHER = {
    **dict.fromkeys(("position", "center_of_mass", "velocity", "angular_velocity", "size"), (0.5, 0.25, 2)),
    **dict.fromkeys(("orientation", "neutral"), TURN),
    **dict.fromkeys(
        ("mass", "density", "friction", "restitution", "rolling_friction", "spinning_friction"), 0.25
    ),
    **dict.fromkeys(
        ("gravity_scale", "start", "damping", "stiffness", "rest", "rotor_inertia", "speed"), 0.25
    ),
    **dict.fromkeys(("max_effort", "max_speed", "cone", "radius", "length"), 0.25),
    **dict.fromkeys(("limits", "twist"), (-1, 2)),
    **dict.fromkeys(
        ("appears_at", "angular_damping", "field_scale", "break_force", "break_torque", "break_at"), 0.25
    ),
    "asleep": True,
    "friction_priority": 2,
    "surface_velocity": (1, 0, 0),
    "name": "other",
    "axis": (0, 1, 0),
    "inertia": (1, 2, 2.5),
    "collides": False,
    "collision_groups": (3, 31),
    "color": (0.1, 0.2, 0.3, 0.4),
    "decorative": True,
    "visible": False,
    "collision": "parts",
    "texture": rbsim.Texture(b"\xff\xd8\xff"),
    "uv": np.zeros((4, 3, 2)),
}
# These come back as something equivalent, whose motion and shape test_urdf_writing.py checks.
EQUIVALENT = ("anchor", "pitch", "vertices", "triangles", "parent", "joint", "shapes")
JOINTS = [
    rbsim.Fixed,
    rbsim.Free,
    rbsim.Planar,
    rbsim.Spherical,
    rbsim.Prismatic,
    rbsim.Revolute,
    rbsim.Helical,
]
SHAPES = [rbsim.Box((1, 2, 3)), rbsim.Sphere(1), rbsim.Cylinder(1, 2), rbsim.Mesh(*CORNER)]


def settings(*kinds):
    return [(kind, it.name) for kind in kinds for it in fields(kind) if it.name not in EQUIVALENT]


@pytest.fixture
def again(tmp_path):
    def save_and_load(spec, **options):
        notes = noting(rbsim.save_urdf, spec, tmp_path / "out.urdf", **options)[1]
        return noting(rbsim.load_urdf, tmp_path / "out.urdf")[0], "\n".join(notes)

    return save_and_load


def alone(**body):
    spec = rbsim.Spec()
    spec.add_body(
        **{"name": "it", "position": (1, 0, 0), "joint": rbsim.Revolute(), "shapes": SHAPES[:1], **body}
    )
    return spec


def assert_kept_or_named(key, before, after, notes):
    if key.replace("_", " ") not in notes:
        given = getattr(before, key)
        assert getattr(after, key) == (given if isinstance(given, str) else pytest.approx(np.array(given)))


@pytest.mark.parametrize(("_", "key"), settings(rbsim.Body))
def test_of_a_body(_, key, again):
    spec = alone(**{key: OTHER[key]}, **({"joint": rbsim.Free()} if key == "appears_at" else {}))
    copy, notes = again(spec)
    (before,), after = spec.bodies.values(), list(copy.bodies.values())[-1]
    if key == "density":
        assert after.mass == pytest.approx(6 * 0.25)
    else:
        assert_kept_or_named(key, before, after, notes)


@pytest.mark.parametrize(("kind", "key"), settings(*JOINTS))
def test_of_a_joint(kind, key, again):
    own = {
        (rbsim.Spherical, "rest"): TURN,
        (rbsim.Planar, "velocity"): (1, 2, 0),
        (rbsim.Planar, "angular_velocity"): (0, 0, 3),
    }
    value = own.get((kind, key), OTHER[key])
    joint = kind(**{key: value}, **({"cone": 1} if key == "twist" else {}))
    copy, notes = again(alone(joint=joint))
    first = list(copy.bodies.values())[1]
    if (kind, key) == (rbsim.Planar, "axis"):
        assert rbsim.rotations.Rotation(first.orientation).apply(first.joint.axis) == pytest.approx(value)
    elif (kind, key) == (rbsim.Spherical, "name"):
        assert first.joint.name == "other_x"
    else:
        assert_kept_or_named(key, joint, first.joint, notes)


@pytest.mark.parametrize("is_seen", [True, False])
@pytest.mark.parametrize(("shape", "key"), settings(*SHAPES))
def test_of_a_shape(shape, key, is_seen, again):
    shape = replace(shape, **{"visible": is_seen, key: OTHER[key]})
    copy, notes = again(alone(shapes=[shape], mass=1))
    if shape.decorative and not shape.visible:
        assert "neither visible nor collides" in notes
    else:
        (after,) = copy.bodies["it"].shapes
        assert_kept_or_named(key, shape, after, notes)
        assert bool(notes) == (key in ("texture", "uv"))


def test_of_the_scene(again):
    spec = alone()
    spec.add_body("other", "it", joint=rbsim.Revolute(name="it ", max_effort=9), shapes=SHAPES[:1])
    spec.add_motor("other", max_effort=2)
    spec.exclude_collision("other", "it")
    spec.gravity, spec.duration = (0, 0, -1.62), 7.5
    spec.set_wind((1, 0, 0))
    spec.add_goal("it", q=1)
    spec.add_throw("it")
    for root in (None, "it"):
        copy, notes = again(spec, root=root)
        assert (copy.exclusions, copy.duration) == (spec.exclusions, 7.5)
        for words in (
            "gravity",
            "wind",
            "goals",
            "throws",
            "motors on 'other'",
            "from its motor's",
            "as 'it_2'",
        ):
            assert words in notes


@pytest.mark.filterwarnings("ignore::rbsim.ModelWarning")
@pytest.mark.parametrize("preset", rbsim.presets.ALL)
def test_of_the_parts_of_every_preset(preset, again):
    copy, notes = again(spec := rbsim.presets.ALL[preset]())
    for part in spec.parts:
        assert (
            part in copy.parts
            or part.title in notes
            or (isinstance(part, rbsim.Motor) and repr(part.body) in notes)
        )


def test_what_is_added_later_is_named_by_default(again):
    @dataclass(frozen=True)
    class Shell(rbsim.Sphere):
        wall_thickness: float = 0.0

    @dataclass(frozen=True, kw_only=True)
    class LooseGear(rbsim.Coupling):
        backlash: float = 0.0

    spec = alone(shapes=[Shell(1, 0.1)])
    spec.add_body("other", joint=rbsim.Revolute(), shapes=[Shell(1)])
    spec.add_part(LooseGear(body="it", other="other", backlash=0.1))
    spec.air_density = 1.2
    notes = again(spec)[1].splitlines()
    assert len(notes) == 3
    assert all(
        words in note
        for words, note in zip(("air density", "wall thickness", "backlash"), notes, strict=True)
    )


def test_a_plain_robot_gives_no_warning(again):
    spec = alone()
    spec.gravity = (0.0, 0.0, float(np.float32(-9.81)))
    assert again(spec)[1] == ""
