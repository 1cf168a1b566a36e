"""`pose_bone.rbsim`: those settings of `object.rbsim` that a bone has too, and its own."""

import bpy
from bpy.props import StringProperty

from .body import RBSIM_PG_body
from .fields import flag, number, switching_on, vector

_SHARED = """
    use_gravity gravity_scale density use_mass mass use_center_of_mass center_of_mass use_inertia inertia
    inertia_products joint joint_name axis anchor pitch speed velocity angular_velocity
    use_lower_limit lower_limit lower_limit_angle use_upper_limit upper_limit upper_limit_angle
    use_cone cone use_twist twist joint_damping joint_friction joint_stiffness use_rest rest rest_angle rotor_inertia
    use_animation use_handover handover_frame physics preroll use_loop use_reactions use_throw output
    collides friction restitution rolling_friction spinning_friction collision_groups backup spare
    locked asleep damping angular_damping field_scale lock_location lock_rotation surface_velocity friction_priority
    use_break_force break_force use_break_torque break_torque use_break_frame break_frame
"""


class RBSIM_PG_bone(bpy.types.PropertyGroup):
    enabled: flag("Body", "Simulate this bone as a rigid body, jointed to the nearest body above it")
    use_radius: flag(
        "Set Radius", "Type the capsule's radius, instead of having a tenth of the bone's length"
    )
    radius: number(
        "Radius",
        "Of the capsule that the bone is while no mesh is parented to it. It follows the armature's scale",
        0.05,
        min=1e-6,
        step=1,
        subtype="DISTANCE",
        update=switching_on("use_radius"),
    )
    use_tip: flag("Set Tip", "Type where the limb ends, instead of taking the bone's tail")
    tip: vector(
        "Tip",
        "Where the limb ends, from the bone's head along its own axes. Its capsule and its cone point there",
        (0, 1, 0),
        subtype="TRANSLATION",
        step=1,
        update=switching_on("use_tip"),
    )
    use_skin: flag(
        "Shape from Skin", "Be the hull of the skin that it moves. Where it has none, it is a capsule"
    )
    use_own_physics: flag(
        "Own Physics",
        "Ignore the armature's Physics of All Bones, so that a tail swings while the figure is animated",
    )
    hangs_from: StringProperty(
        name="Hangs From",
        description="The bone that it is jointed to or, if it is no body, rides on. If empty, that is its parent",
        options=set(),
    )
    strength: number(
        "Strength",
        "How hard a Ball, Hinge, Slider or Screw pulls towards the bone's own animation: 0 is limp, 1 is firm. "
        "A motor takes its place",
        min=0,
        soft_max=1,
        max=100,
        subtype="FACTOR",
    )


RBSIM_PG_bone.__annotations__.update({name: RBSIM_PG_body.__annotations__[name] for name in _SHARED.split()})
