"""`object.rbsim`."""

import bpy
from bpy.props import CollectionProperty, EnumProperty, IntProperty, PointerProperty, StringProperty

from .backup import RBSIM_PG_backup
from .fields import flag, number, point, switching_on, vector
from .force import RBSIM_PG_force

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
SHAPES = [
    ("MESH", "Mesh", "The object's own surface, with modifiers", "MESH_DATA", 0),
    ("BOX", "Box", "An exact box that fills the object's bounds", "MESH_CUBE", 1),
    ("SPHERE", "Sphere", "An exact ball that fills the object's bounds", "MESH_UVSPHERE", 2),
    ("CYLINDER", "Cylinder", "An exact cylinder along Z that fills the object's bounds", "MESH_CYLINDER", 3),
    ("CAPSULE", "Capsule", "An exact capsule along Z that fills the object's bounds", "MESH_CAPSULE", 4),
    ("PLANE", "Plane", "An endless plane that faces +Z, and has no mass", "MESH_PLANE", 5),
]


class RBSIM_PG_body(bpy.types.PropertyGroup):
    enabled: flag("Body", "Simulate this object as a rigid body, jointed to the nearest body above it")
    order: IntProperty(
        name="Order", description="Bodies and shapes are listed by this, then by name", options={"HIDDEN"}
    )
    use_gravity: flag("Gravity", "Let the scene's gravity pull on this body", True)

    use_shape: flag(
        "Solid", "Count this object's geometry towards the body's mass; off, it is only drawn", True
    )
    shape: EnumProperty(name="Shape", description="The solid that it stands for", items=SHAPES, options=set())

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
        "Pitch (m/rad)", "Advance along the axis for each radian turned", 0.01, precision=5, step=0.1
    )
    start: number("Value", "What the joint reads in the start pose, in rad or m. It does not move the object")
    speed: number("Speed", "Start speed of the joint, in rad/s, or m/s for a slider")
    velocity: vector(
        "Velocity (m/s)", "Start velocity of the centre of mass, in the axes of the parent body or the world"
    )
    angular_velocity: vector("Spin (rad/s)", "Start spin relative to the parent, in the object's own axes")

    friction: number("Friction", "Coulomb friction of its surface", 0.5, min=0, soft_max=2)
    restitution: number("Restitution", "The share of its speed that it keeps in a bounce", min=0, max=1)
    collides: flag("Collides", "Whether other bodies can touch it", True)

    forces: CollectionProperty(name="Forces", type=RBSIM_PG_force)
    backup: PointerProperty(name="Backup", type=RBSIM_PG_backup)
