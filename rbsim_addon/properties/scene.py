"""`scene.rbsim`."""

import bpy
from bpy.props import (
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ..blender.units import SLOWNESS
from .fields import flag, number, pointer, switching_on
from .overlay import RBSIM_PG_overlay
from .searches import RBSIM_PG_scene_fit, RBSIM_PG_solve

INTEGRATORS = [
    ("AUTO", "Automatic", "Accurate without tuning", 0),
    ("EULER", "Semi-implicit Euler", "First order, with a fixed step: for comparison and teaching", 1),
    ("RK4", "Runge-Kutta 4", "Fourth order, with a fixed step", 2),
    ("DOPRI5", "Dormand-Prince 5(4)", "Fifth order, with steps that adapt to a tolerance", 3),
    ("DOP853", "Dormand-Prince 8(5,3)", "Eighth order, with steps that adapt to a tolerance", 4),
]
QUALITIES = [
    ("FINAL", "Final", "Contact at its full accuracy", 0),
    (
        "DRAFT",
        "Draft",
        "Quicker, for trying a shot. Bodies may overlap a little, and end up elsewhere",
        1,
    ),
]
FIXED_STEP = ("EULER", "RK4")
NOT_CONSERVED = -1.0
_SCOPE = "Which components or bodies the drift covers; empty if it covers all"


class RBSIM_PG_warning(bpy.types.PropertyGroup):
    text: StringProperty(name="Warning")


class RBSIM_PG_result(bpy.types.PropertyGroup):
    """What the last bake found."""

    is_baked: flag("Baked", "Whether the scene holds a bake")
    summary: StringProperty(name="Summary")
    fingerprint: StringProperty(name="Fingerprint", description="A digest of all that the bake depends on")
    checksum: StringProperty(
        name="Checksum", description="Of the keys that the bake wrote", options={"HIDDEN"}
    )
    has_contact: flag("Contact", "Whether any bodies touched")
    impacts: IntProperty(name="Impacts", description="How often bodies struck one another")
    breaks: IntProperty(name="Breaks", description="How many joints, loops and bonds broke")
    frame_end: IntProperty(
        name="End", description="Of the scene's range when it was baked", options={"HIDDEN"}
    )
    is_partial: flag("Partial", "It was stopped before the end of the range")
    is_one_run: flag("One Run", "It was simulated from the start with all its bodies, so it can be repeated")
    is_imported: flag("Imported", "Its last keys came from a file of motion, and not from a simulation")
    levels: StringProperty(
        name="Levels", description="Rotor speeds and the like, to bake on from", options={"HIDDEN"}
    )
    energy_drift: number("Energy", "Largest relative error; -1 if the scene does not conserve it")
    momentum_drift: number("Momentum", "Largest relative error; -1 if the scene does not conserve it")
    angular_momentum_drift: number(
        "Angular Momentum", "Largest relative error; -1 if the scene does not conserve it"
    )
    energy_scope: StringProperty(name="Scope", description=_SCOPE)
    momentum_scope: StringProperty(name="Scope", description=_SCOPE)
    angular_momentum_scope: StringProperty(name="Scope", description=_SCOPE)
    removed_momentum_drift: number("Momentum", "What Conserve Momentum took out; -1 if it did not act")
    removed_angular_momentum_drift: number(
        "Angular Momentum", "What Conserve Momentum took out; -1 if it did not act"
    )
    recording: StringProperty(name="Recording", description="For overlays and curves", options={"HIDDEN"})
    warnings: CollectionProperty(type=RBSIM_PG_warning)


class RBSIM_PG_scene(bpy.types.PropertyGroup):
    format_version: IntProperty(name="Format Version", options={"HIDDEN"})
    quality: EnumProperty(
        name="Quality", description="How exactly contact is solved", items=QUALITIES, options=set()
    )
    integrator: EnumProperty(
        name="Integrator", description="How time is stepped", items=INTEGRATORS, options=set()
    )
    step: number("Step (s)", "Time step of Euler and Runge-Kutta", 0.001, min=1e-8, precision=6, step=0.01)
    use_tolerance: flag("Set Tolerance", "Type the tolerance, instead of using the default")
    tolerance_digits: IntProperty(
        name="Digits",
        description="Each adaptive step is held to an error of ten to the minus this",
        default=12,
        min=1,
        max=15,
        options=set(),
        update=switching_on("use_tolerance"),
    )
    conserve: flag(
        "Conserve Momentum",
        "Keep the momentum and angular momentum of floating mechanisms to round-off, with any integrator. "
        "The drift that this removes is still shown",
    )
    slow_motion: FloatProperty(
        name="Slow Motion",
        description="Play this many times slower than life; under 1 is faster. It can be keyframed",
        default=1,
        precision=3,
        step=10,
        min=SLOWNESS[0],
        max=SLOWNESS[1],
        soft_min=0.1,
        soft_max=100,
    )
    follow: pointer(
        "Follow",
        "Bake in a frame that moves with this body, so that it stays put and the other bodies go by. An orbit is too "
        "large for Blender's numbers without it",
    )
    use_thinning: flag("Thin Keys", "Leave out the keys that the curves can do without")
    thinning_distance: number(
        "Distance (m)",
        "How far thinned keys may put a body from its place on its parent",
        0.001,
        min=1e-6,
        precision=4,
        step=0.01,
    )
    thinning_angle: number(
        "Angle",
        "How far thinned keys may turn a body on its parent",
        0.005,
        min=1e-5,
        max=0.2,
        subtype="ANGLE",
        precision=2,
    )
    conversion_notes: StringProperty(
        name="Conversion Notes", description="One on each line", options={"HIDDEN"}
    )
    solve: PointerProperty(name="Solve", type=RBSIM_PG_solve)
    fit: PointerProperty(name="Fit", type=RBSIM_PG_scene_fit)
    overlay: PointerProperty(name="Overlays", type=RBSIM_PG_overlay)
    result: PointerProperty(name="Last Bake", type=RBSIM_PG_result)
