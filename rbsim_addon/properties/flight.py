"""`object.rbsim.rotor`, `flight` and `waypoints`."""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.props import EnumProperty, FloatVectorProperty

from .fields import flag, keyable, number, pointer, switching_on

# The numbers are 0 to 2 for X to Z, and 3 more for their opposites.
AXES = [
    ("X", "+X", "", 0),
    ("Y", "+Y", "", 1),
    ("Z", "+Z", "", 2),
    ("NEGATIVE_X", "-X", "", 3),
    ("NEGATIVE_Y", "-Y", "", 4),
    ("NEGATIVE_Z", "-Z", "", 5),
]
KINDS = [
    ("PROPELLER", "Propeller", "Its pitch is fixed, and its speed sets its thrust", 0),
    ("HELICOPTER", "Helicopter", "Its speed is steady, and its pitch sets its thrust", 1),
]
SPINS = [
    ("ANTICLOCKWISE", "Anticlockwise", "Seen from the tip of its axis. The body is twisted clockwise", 0),
    ("CLOCKWISE", "Clockwise", "Seen from the tip of its axis. The body is twisted anticlockwise", 1),
]
MODES = [
    ("ROTORS", "Rotor Speeds", "No controller: each rotor runs as its own panel says", 0),
    ("MIXER", "Thrust and Torque", "No controller: the rotors share out a thrust and three torques", 1),
    ("HOLD", "Hold", "Hover where it starts", 2),
    ("ATTITUDE", "Attitude and Height", "Take the tilt, heading and height of an object, and drift", 3),
    ("WAYPOINTS", "Waypoints", "Pass objects at set frames, along a smooth path", 4),
    ("FOLLOW", "Follow Object", "Fly to an object, and stay with it as it moves", 5),
    ("CURVE", "Follow Curve", "Fly along a curve, from its first point to its last", 6),
]
UNCONTROLLED = ("ROTORS", "MIXER")
HEADINGS = [
    ("TARGET", "As Target", "Turn as the target or the waypoints are turned. On a curve, face along it", 0),
    ("FORWARD", "Face Forward", "Point the nose the way that it goes", 1),
    ("START", "Keep", "Keep the heading that it starts with", 2),
]


def _scaled(stored: str, factor: Callable[[Any], float], name: str, description: str) -> Any:
    """A field that shows a stored number times a factor, since the panels cannot show one so small.

    It stores nothing itself.
    """
    return number(
        name,
        description,
        min=0,
        precision=4,
        get=lambda rotor: getattr(rotor, stored) * factor(rotor),
        set=lambda rotor, value: setattr(rotor, stored, value / factor(rotor)),
    )


def _at_max_speed(stored: str, name: str, description: str) -> Any:
    description += " at Max Speed. It goes with the square of the speed"
    return _scaled(stored, lambda rotor: rotor.max_speed**2, name, description)


def _angle(name: str, description: str, default: float, **more: Any) -> Any:
    return number(name, description, default, subtype="ANGLE", step=100, **more)


def _frame(name: str, description: str, default: float, **more: Any) -> Any:
    return number(name, description, default, precision=1, step=100, **more)


def _keyable_vector(name: str, description: str, **more: Any) -> Any:
    description += ". It can be keyframed or driven"
    return FloatVectorProperty(name=name, description=description, precision=3, step=1, subtype="XYZ", **more)


class RBSIM_PG_rotor(bpy.types.PropertyGroup):
    enabled: flag(
        "Rotor", "Push the body above from this object's origin. It and its children are the blades"
    )
    kind: EnumProperty(name="Kind", description="What sets its thrust", items=KINDS, options=set())
    axis: EnumProperty(
        name="Axis",
        description="The object's own axis that it spins about, and pushes the body along",
        items=AXES,
        default="Z",
        options=set(),
    )
    spin: EnumProperty(name="Spin", description="The way that it turns", items=SPINS, options=set())
    lag: number("Lag (s)", "How long its speed, or a helicopter's disc, takes to follow", min=0, step=1)

    speed: keyable("Rotor Speed", "In rad/s, when the craft's flight mode is Rotor Speeds", min=0, step=100)
    min_speed: number("Min Speed (rad/s)", "It never runs slower", min=0, precision=1, step=100)
    use_max_speed: flag("Limit Speed", "Give the rotor a top speed", True)
    max_speed: number(
        "Max Speed (rad/s)",
        "It never runs faster",
        1000,
        min=1e-3,
        precision=1,
        step=100,
        update=switching_on("use_max_speed"),
    )
    thrust_coefficient: number("Thrust Coefficient", "In N for each (rad/s)²", 3e-6, min=0)
    torque_coefficient: number("Torque Coefficient", "In N·m for each (rad/s)²", 7.5e-8, min=0)
    inertia: number("Inertia", "About its axis, in kg·m²", min=0)
    max_thrust: _at_max_speed("thrust_coefficient", "Thrust (N)", "Its push")
    max_torque: _at_max_speed("torque_coefficient", "Torque (N·m)", "Its twist on the body")
    inertia_grams: _scaled(
        "inertia", lambda _: 1000, "Inertia (g·m²)", "About its axis. It gives the gyroscopic moment"
    )

    collective: keyable(
        "Rotor Collective", "The blades' pitch, when the flight mode is Rotor Speeds", subtype="ANGLE"
    )
    cyclic: _keyable_vector(
        "Rotor Cyclic", "The disc's tilt, when the flight mode is Rotor Speeds", size=2, unit="ROTATION"
    )
    use_radius: flag(
        "Feel the Air", "Let its thrust depend on the airflow and the ground, which takes its radius"
    )
    radius: number(
        "Radius (m)",
        "From the hub to the tip of a blade",
        0.78,
        min=0,
        step=1,
        update=switching_on("use_radius"),
    )
    use_drag_coefficient: flag("Set Drag", "Type its drag, instead of getting it from its thrust and radius")
    drag_coefficient: number(
        "Drag Coefficient",
        "Its drag along the disc, in N for each rad/s and m/s",
        1e-4,
        min=0,
        precision=6,
        step=0.001,
        update=switching_on("use_drag_coefficient"),
    )
    use_fails_at: flag("Fail", "Stop its motor or engine at some time")
    fails_at: number(
        "Fails At (s)", "When its motor or engine stops", 2, min=0, update=switching_on("use_fails_at")
    )
    use_blade_inertia: flag("Set Inertia", "Type it, instead of using that of typical blades of this size")
    blade_inertia: number(
        "Inertia (kg·m²)",
        "Of its blades about the shaft, which keeps them turning when the engine fails",
        1,
        min=1e-9,
        update=switching_on("use_blade_inertia"),
    )
    steady_speed: number(
        "Speed (rad/s)", "At which it turns while its engine runs", 165, min=0, precision=1, step=100
    )
    solidity: number("Solidity", "The share of the disc that the blades cover", 0.05, min=0, step=1)
    min_collective: _angle("Min Collective", "The least pitch of the blades", -0.05)
    max_collective: _angle("Max Collective", "The greatest pitch of the blades", 0.25)
    max_cyclic: _angle("Max Cyclic", "The most that the disc tilts; zero for a tail rotor", 0.2, min=0)
    hub_stiffness: number(
        "Hub Stiffness (N·m/rad)", "The pull of a tilted disc on the shaft; zero if it teeters", min=0
    )
    air_density: number("Air Density (kg/m³)", "1.225 at sea level", 1.225, min=0, step=1)


class RBSIM_PG_waypoint(bpy.types.PropertyGroup):
    target: pointer("Waypoint", "The object whose origin the craft passes")
    frame: _frame("Frame", "When the craft is there", 1)


class RBSIM_PG_flight(bpy.types.PropertyGroup):
    mode: EnumProperty(name="Mode", description="What works its rotors", items=MODES, options=set())
    thrust: keyable("Craft Thrust", "Of all its rotors together, in N")
    torque: _keyable_vector("Craft Torque", "About its centre of mass, in N·m and in its own axes")

    target: pointer("Target", "The object that it follows, still or keyframed")
    curve: pointer("Curve", "The curve that it flies along", poll=lambda _, obj: obj.type == "CURVE")
    use_departure: flag("Set Departure", "Wait at the start of the curve, instead of leaving at once")
    departure: _frame("Leaves at Frame", "When it sets off", 1, update=switching_on("use_departure"))
    use_arrival: flag("Set Arrival", "Type when it is at the end, instead of using the scene's last frame")
    arrival: _frame("Arrives at Frame", "When it is at the end", 250, update=switching_on("use_arrival"))
    heading: EnumProperty(name="Heading", description="The way that it faces", items=HEADINGS, options=set())
    nose: EnumProperty(
        name="Nose", description="The craft's own axis that points forward", items=AXES, options=set()
    )

    coordinated: flag(
        "Coordinated Turns",
        "At speed, face the oncoming air whatever the heading. A helicopter whose heading is Keep always does",
    )
    max_tilt: _angle("Max Tilt", "The most that it leans to reach a place", 1, min=0.01, max=1.5)
    use_response_time: flag(
        "Set Response Time", "Type it, instead of getting it from the craft and its rotors"
    )
    response_time: number(
        "Response Time (s)",
        "How fast a small error in position dies away",
        1,
        min=1e-3,
        update=switching_on("use_response_time"),
    )
