"""`object.rbsim`. Each feature adds its own lists and groups to these."""

import math
from typing import Any

import bpy
from bpy.props import (
    BoolVectorProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ..scene import posing
from ..scene.body_settings import GROUPS
from .backup import RBSIM_PG_backup, RBSIM_PG_size, RBSIM_PG_spare
from .breaking import break_fields
from .fields import as_angle, flag, keyable, noting_size, number, point, switching_on, vector
from .motor import RBSIM_PG_output
from .searches import RBSIM_PG_fit

# Each identifier is the name of an engine class, in capitals.
JOINTS = [
    ("FREE", "Free", "Moves and turns in every way", 0),
    ("FIXED", "Fixed", "Welded to its parent, or to the world", 1),
    ("REVOLUTE", "Hinge", "Turns about one axis (revolute)", 2),
    ("PRISMATIC", "Slider", "Slides along one axis (prismatic)", 3),
    ("HELICAL", "Screw", "Advances along an axis as it turns about it (helical)", 4),
    ("SPHERICAL", "Ball", "Turns in every way about one point (spherical)", 5),
    ("PLANAR", "Planar", "Slides in a plane, and turns about the plane's normal", 6),
]
ONE_FREEDOM = posing.ONE_FREEDOM
SHAPES = [
    ("MESH", "Mesh", "The object's own surface, with modifiers", "MESH_DATA", 0),
    ("BOX", "Box", "An exact box that fills the object's bounds", "MESH_CUBE", 1),
    ("SPHERE", "Sphere", "An exact ball that fills the object's bounds", "MESH_UVSPHERE", 2),
    ("CYLINDER", "Cylinder", "An exact cylinder along Z that fills the object's bounds", "MESH_CYLINDER", 3),
    ("CAPSULE", "Capsule", "An exact capsule along Z that fills the object's bounds", "MESH_CAPSULE", 4),
    ("PLANE", "Plane", "An endless plane that faces +Z, and has no mass", "MESH_PLANE", 5),
]
COLLISIONS = [
    (
        "AUTO",
        "Automatic",
        "The primitive that it really is; else its mesh, as it is drawn",
        "SHADERFX",
        0,
    ),
    ("BOX", "Box", "A box that fills the object's bounds", "MESH_CUBE", 1),
    ("SPHERE", "Sphere", "A ball as wide as the object's longest side", "MESH_UVSPHERE", 2),
    ("CYLINDER", "Cylinder", "A cylinder along Z, as wide and as tall as the object", "MESH_CYLINDER", 3),
    ("CAPSULE", "Capsule", "A capsule along Z, as wide and as tall as the object", "MESH_CAPSULE", 4),
    ("HULL", "Convex Hull", "Its mesh with every hollow filled", "MESH_ICOSPHERE", 5),
    (
        "PARTS",
        "As Drawn",
        "Its loose pieces as hulls if all are convex; else its triangles",
        "MOD_EXPLODE",
        6,
    ),
    ("TRIANGLES", "Triangles", "Its exact surface, even if it is convex", "MESH_DATA", 7),
    ("PLANE", "Endless Plane", "All that lies under the top of the object, along its Z", "MESH_PLANE", 8),
]
MESH_SOURCES = [
    ("FINAL", "All Modifiers", "The mesh as it renders", 0),
    (
        "DEFORM",
        "Deforming Modifiers",
        "With its shape keys, and the first modifiers that only move vertices",
        1,
    ),
    ("BASE", "No Modifiers", "The mesh as it is edited", 2),
]
_START = (
    "Joint Value",
    "What the joint reads as the object stands at the first frame. Limits and targets are on the same scale. "
    "It does not move the object",
)
_POSE = {
    "name": "Pose",
    "description": "The joint's value. Changing it moves the body on its joint, as far as its limits allow",
    "get": lambda settings: settings.start,
    "set": lambda settings, value: posing.slide(settings.id_data, value),
}
_LOWER = ("Lower Limit", "The least joint value; the joint stops dead there")
_UPPER = ("Upper Limit", "The greatest joint value; the joint stops dead there")
_REST = ("Rest", "The joint value at which its spring is relaxed")
_PER_LOAD = "The torque against {}, for each newton of load. A pair has the larger"
_UNDER_HALF_A_TURN: dict[str, Any] = {"max": 3.14, "step": 100, "precision": 1}
_SMALL_LENGTH: dict[str, Any] = {"min": 0, "soft_max": 0.1, "precision": 4, "step": 0.01}


def _locks(name: str, description: str) -> Any:
    return BoolVectorProperty(name=name, description=description, subtype="XYZ", options=set())


def _making_a_body(settings: Any, _: bpy.types.Context) -> None:
    settings.enabled |= settings.use_instances


def _rate(name: str, what: str) -> Any:
    return number(
        name, f"The rate at which its {what} dies away: at 1, it loses 63% in a second", min=0, soft_max=10
    )


class RBSIM_PG_body(bpy.types.PropertyGroup):
    enabled: flag("Body", "Simulate this object as a rigid body, jointed to the nearest body above it")
    order: IntProperty(
        name="Order", description="Bodies and shapes are listed by this, then by name", options={"HIDDEN"}
    )
    import_notes: StringProperty(name="Import Notes", description="One on each line", options={"HIDDEN"})
    locked: flag("Lock Bake", "Keep its baked motion through Bake and Clear Bake. It still pushes the others")
    use_instances: flag(
        "Instances as Bodies",
        "Each of its Geometry Nodes instances or particles is a free body with these settings, from the frame on "
        "which it first shows. Its own faces collide only if its joint is Fixed",
        update=_making_a_body,
    )
    emit_frames: IntProperty(
        name="Emit over Frames",
        description="Add the instances of the first frame over so many frames, in their order. At 0 all start at once",
        min=0,
        soft_max=1000,
        options=set(),
    )
    asleep: flag(
        "Start Asleep", "It stays as it starts, even in the air, until it is touched or a field pushes it"
    )
    damping: _rate("Damping (1/s)", "velocity")
    angular_damping: _rate("Spin Damping (1/s)", "spin")
    field_scale: number(
        "Field Weight",
        "How much it feels force fields, and the wind on its bare shape",
        1,
        soft_min=0,
        soft_max=2,
    )
    lock_location: _locks("Lock Location", "Its centre of mass does not move along these axes of the world")
    lock_rotation: _locks("Lock Rotation", "It does not turn about these axes of the world")
    use_gravity: flag("Gravity", "Let the scene's gravity pull on this body", True)

    gravity_scale: number(
        "Gravity Scale", "It weighs this many times what its mass would. Below zero it rises", 1
    )
    use_shape: flag(
        "Solid", "Count this object's geometry towards the body's mass; off, it is only drawn", True
    )
    shape: EnumProperty(name="Shape", description="The solid that it stands for", items=SHAPES, options=set())
    mesh_source: EnumProperty(
        name="Mesh",
        description="Which modifiers count for its mass and collision",
        items=MESH_SOURCES,
        options=set(),
    )

    density: number(
        "Density (kg/m³)", "Of all its shapes: water is 1000, steel 7850", 1000, min=1e-6, precision=1
    )
    use_mass: flag("Set Mass", "Type the mass, instead of getting it from the density")
    mass: number("Mass (kg)", "Of the body with its parts", 1, min=0, update=switching_on("use_mass"))
    use_center_of_mass: flag("Set Centre", "Type the centre of mass, instead of getting it from the shapes")
    center_of_mass: point("Centre of Mass", "Where it balances", update=switching_on("use_center_of_mass"))
    use_inertia: flag("Set Inertia", "Type the inertia, instead of getting it from the shapes")
    inertia: vector(
        "Moments (kg·m²)",
        "Moments of inertia about the centre of mass, in the object's own axes",
        (1, 1, 1),
        min=0,
        precision=5,
        update=switching_on("use_inertia"),
    )
    inertia_products: vector(
        "Products (kg·m²)",
        "The XY, XZ and YZ entries of the inertia tensor",
        precision=5,
        subtype="NONE",
        update=switching_on("use_inertia"),
    )

    joint: EnumProperty(
        name="Joint", description="How it may move on its parent", items=JOINTS, options=set()
    )
    joint_name: StringProperty(
        name="Name",
        description="Labels the joint in exported data; the object's name if empty",
        options=set(),
    )
    axis: vector("Axis", "Direction of the joint, in the object's own axes, without scale", (0, 0, 1))
    anchor: point("Anchor", "The point that the joint turns about")
    pitch: number(
        "Pitch (m/rad)",
        "Advance along the axis for each radian turned",
        0.01,
        precision=5,
        step=0.1,
        update=noting_size(),
    )
    start: number(*_START)
    start_angle: as_angle("start", *_START)
    joint_value: FloatProperty(precision=3, step=0.1, options=set(), **_POSE)
    joint_angle: FloatProperty(subtype="ANGLE", precision=3, step=100, options=set(), **_POSE)
    speed: number("Speed", "Start speed of the joint, in rad/s, or m/s for a slider")
    velocity: vector(
        "Velocity (m/s)", "Start velocity of the centre of mass, in the axes of the parent body or the world"
    )
    angular_velocity: vector("Spin (rad/s)", "Start spin relative to the parent, in the object's own axes")
    use_parent_motion: flag(
        "Add Parent's Motion",
        "Start with the speed of the animated object that it hangs from, and count its own from that object's axes",
    )

    use_lower_limit: flag("Lower Limit", "Stop the joint at a least value")
    lower_limit: number(*_LOWER, update=noting_size(switching_on("use_lower_limit")))
    lower_limit_angle: as_angle("lower_limit", *_LOWER)
    use_upper_limit: flag("Upper Limit", "Stop the joint at a greatest value")
    upper_limit: number(*_UPPER, math.pi / 2, update=noting_size(switching_on("use_upper_limit")))
    upper_limit_angle: as_angle("upper_limit", *_UPPER)
    use_cone: flag("Cone", "Stop the ball joint when its axis has swung this far")
    cone: number(
        "Cone",
        "How far the axis may swing: from the start pose on an object, from the rest pose on a bone",
        math.pi / 4,
        min=1e-3,
        subtype="ANGLE",
        update=switching_on("use_cone"),
        **_UNDER_HALF_A_TURN,
    )
    use_twist: flag("Twist", "Stop the ball joint's turn about its axis. It needs a cone")
    twist: vector(
        "Twist",
        "The least and the greatest turn about the axis",
        (-math.pi / 6, math.pi / 6),
        size=2,
        unit="ROTATION",
        min=-3.14,
        subtype="NONE",
        update=switching_on("use_twist"),
        **_UNDER_HALF_A_TURN,
    )
    joint_damping: number("Damping", "Torque for each rad/s of the joint, or force for each m/s", min=0)
    joint_friction: number(
        "Dry Friction", "The torque or force that the joint holds at rest, and takes while it moves", min=0
    )
    joint_stiffness: number(
        "Stiffness", "A spring in the joint: torque for each rad, or force for each m", min=0
    )
    use_rest: flag("Set Rest", "Type where the spring is relaxed, instead of having it so in the start pose")
    rest: number(*_REST, update=noting_size(switching_on("use_rest")))
    rest_angle: as_angle("rest", *_REST)
    rotor_inertia: number(
        "Rotor Inertia", "That of a motor's rotor, times the gear ratio squared", min=0, precision=5, step=0.1
    )

    physics: keyable(
        "Physics",
        "From 0, its own animation, to 1, the simulation. On an armature it applies to all the bones",
        default=1,
        min=0,
        max=1,
        subtype="FACTOR",
    )
    preroll: IntProperty(
        name="Pre-roll",
        description="Frames that its joint gets to settle before the first, while all else stands still",
        min=0,
        max=10_000,
        options=set(),
    )
    use_loop: flag(
        "Loop",
        "For an animation that repeats: its joint starts as the range leaves it, so the last frame meets the first",
    )
    use_animation: flag(
        "Animated", "Follow this object's own keys, whatever force that takes. Bodies under it swing from it"
    )
    use_handover: flag("Hand Over", "Let physics take over at a frame, with the velocity that it has then")
    handover_frame: number(
        "Frame",
        "The frame at which physics takes over from the keys",
        25,
        precision=1,
        step=100,
        update=switching_on("use_handover"),
    )
    use_reactions: flag(
        "Bake Reactions", "Also key the force and torque that this body gets through its joint"
    )

    collides: flag("Collides", "Whether other bodies can touch it", True)
    collision: EnumProperty(
        name="Collision Shape",
        description="What this object collides as. It does not change the mass",
        items=COLLISIONS,
        options=set(),
    )
    friction: number(
        "Friction", "Coulomb friction of its surface. A pair has the geometric mean", 0.5, min=0, soft_max=2
    )
    restitution: number(
        "Restitution", "The share of its speed that it keeps in a bounce. A pair has the larger", min=0, max=1
    )
    rolling_friction: number("Rolling Friction (m)", _PER_LOAD.format("rolling"), **_SMALL_LENGTH)
    spinning_friction: number(
        "Spinning Friction (m)", _PER_LOAD.format("turning on the spot"), **_SMALL_LENGTH
    )
    friction_priority: IntProperty(
        name="Friction Priority",
        description="Two bodies that both have one take the friction of the higher, or if equal the larger",
        min=0,
        options=set(),
    )
    surface_velocity: vector(
        "Surface Velocity (m/s)", "Its surface runs along at this, in its own axes, as a conveyor belt does"
    )
    collision_groups: BoolVectorProperty(
        name="Groups",
        description="Two bodies collide only if they share a group. Shift-click to choose several",
        size=GROUPS,
        default=[group == 0 for group in range(GROUPS)],
        subtype="LAYER",
        options=set(),
    )
    use_throw: flag("Thrown", "Let Solve choose how fast this body starts")
    fit: PointerProperty(name="Fit", type=RBSIM_PG_fit)
    output: PointerProperty(name="Output", type=RBSIM_PG_output)
    size: PointerProperty(name="Size", type=RBSIM_PG_size)
    spare: PointerProperty(name="Spare", type=RBSIM_PG_spare)
    backup: PointerProperty(name="Backup", type=RBSIM_PG_backup)


RBSIM_PG_body.__annotations__.update(break_fields())
