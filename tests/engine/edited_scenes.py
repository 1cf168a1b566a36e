"""A scene with all that no preset has, and ways to compare Specs."""

import numpy as np

import rbsim
from rbsim.spec.editing import ENTRY_LISTS


def pull(time, position, orientation, velocity, spin):
    return -3 * position * (1, 2, 0) - velocity, orientation[0] * orientation[1:] * 0.01


def everything():
    spec, box = rbsim.Spec(), [rbsim.Box((0.2, 0.3, 0.4))]

    def add(name, parent=None, **options):
        place = (len(spec.bodies), 0.5, 1)
        return spec.add_body(name, parent, position=place, shapes=box, mass=1, collides=False, **options)

    add("arm", joint=rbsim.Revolute((0, 1, 0), anchor=(0.3, 0, 0), name="shoulder"))
    add("hand", "arm", joint=rbsim.Prismatic((1, 0, 0), name="wrist"))
    spec.add_motor("arm")
    spec.add_feedback("arm", "hand", position_gain=2)
    spec.add_coupling("hand", "arm", ratio=0.1)
    spec.add_spring("hand", other_point=(1, 2, 3), stiffness=20)
    spec.add_force(add("pushed", joint=rbsim.Free((1, 0, 0), (0, 1, 2))), (1, 2, 3), (0.01, 0, 0))
    spec.add_fin("pushed", area=0.1)
    spec.add_drag("pushed", linear=0.1)
    spec.add_force_law(add("lawful"), pull)
    spec.add_loop(add("locked"), joint=rbsim.AxisLock("xz", "y"))
    spec.add_force("locked", (1, 2, 3), (0.01, 0.02, 0))
    spec.add_loop(add("swung"), joint=rbsim.Distance())
    add("sliding", joint=rbsim.Planar(velocity=(1, 2, 0)))
    spec.add_animation(
        add("keyed"), rbsim.Track([0, 1], [[0, 0, 0, 1, 0, 0, 0], [1, 2, 3, 1, 1, 0, 0]]), until=0.3
    )
    spec.add_rotor(add("craft"), thrust_coefficient=1e-5, torque_coefficient=1e-7, position=(0.1, 0, 0))
    for spin, place in ((1, (-0.1, 0, 0)), (-1, (0, 0.1, 0)), (-1, (0, -0.1, 0))):
        spec.add_rotor("craft", thrust_coefficient=1e-5, torque_coefficient=1e-7, position=place, spin=spin)
    spec.add_mixer("craft", thrust=10)
    add("rocket")
    engine = {"max_thrust": 20, "specific_impulse": 200, "target": 5}
    spec.add_thruster("rocket", propellant=0.1, name="main", **engine)
    spec.add_thruster(add("nozzle", "rocket", joint=rbsim.Fixed()), feed="main", name="spare", **engine)
    corners = np.array([[0, 0, -9], [1, 0, -9], [0, 1, -9.0]])
    spec.add_body(
        "sheet", joint=rbsim.Fixed(), shapes=[rbsim.Mesh(corners, [(0, 1, 2)])], mass=0, collides=False
    )
    spec.add_deformation("sheet", [0, 1], [corners, corners * 2])
    bricks = spec.add_instances("brick", box, [(0, 9, 9), (0.2, 9, 9), (0.4, 9, 9)])
    spec.add_glue(bricks[:2], to=bricks[2:])
    spec.exclude_collision("pushed", "lawful")
    spec.add_field("force", 2, position=(1, 1, 1), name="fan")
    spec.add_goal("pushed", position=(1, 2, 3))
    spec.add_goal("hand", q=0.1)
    spec.add_throw("pushed")
    spec.add_tendon({"arm": 1, "hand": 2}, name="cord", stiffness=1, limits=(-9, 9))
    spec.add_drive({"hand": 2}, name="ram", target=0.1)
    spec.add_drive("swung", name="jet", force=(1, 0, 0), target=1)
    spec.add_fluid("pushed", density=1.2)
    spec.add_keyframe("home", controls=np.arange(13.0))
    spec.add_imu("hand")
    spec.add_sensor("contact", "pushed", other="lawful")
    spec.add_sensor("joint_speed", "arm")
    return spec


def names_in(spec):
    """Every text that its bodies and entries hold, but for choices among options."""
    choices = {"mode", "frame", "kind", "shape", "side", "falloff_shape", "location", "rotation"}
    entries = [
        *spec.bodies.values(),
        *spec.parts,
        *(each for held in ENTRY_LISTS for each in getattr(spec, held)),
    ]
    entries += [entry.joint for entry in entries if hasattr(entry, "joint")]
    held = [given for entry in entries for field, given in vars(entry).items() if field not in choices]
    held += [*spec.exclusions, spec.throws]
    return set(texts_in(held))


def texts_in(held):
    if isinstance(held, str):
        yield held
    elif isinstance(held, list | tuple):
        for each in held:
            yield from texts_in(each)


def assert_same(spec, other):
    for name in {*vars(spec), *vars(other)}:
        assert getattr(spec, name) == getattr(other, name), name
    assert list(spec.bodies) == list(other.bodies)
