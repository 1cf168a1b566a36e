"""`object.rbsim_handle`: what makes an Empty pose a robot. No bake reads it."""

import bpy
from bpy.props import FloatVectorProperty

from .fields import flag, pointer


class RBSIM_PG_handle(bpy.types.PropertyGroup):
    link: pointer("Link", "The body that follows this Empty")
    use_orientation: flag("Orientation", "Turn the link with the Empty, as far as its joints allow", True)
    point: FloatVectorProperty(name="Point", description="Where the Empty holds the link, in the link's axes")
    # These are stored, so that undoing and loading move nothing.
    seen: FloatVectorProperty(name="Its Own Transform When Last Seen", size=12, options={"HIDDEN"})
    link_seen: FloatVectorProperty(name="The Link's Pose When Last Seen", size=12, options={"HIDDEN"})
