"""`window_manager.rbsim`: what the panels show of work in hand. None of it is saved."""

import bpy
from bpy.props import BoolProperty, FloatProperty, FloatVectorProperty, StringProperty

from .. import compiling, readout


class RBSIM_PG_session(bpy.types.PropertyGroup):
    # Kept in Python, where neither undo nor a saved file can bring back a bake that has ended.
    running_progress: float | None = None

    is_baking: BoolProperty(get=lambda _: RBSIM_PG_session.running_progress is not None)
    progress: FloatProperty(get=lambda _: RBSIM_PG_session.running_progress or 0.0)
    is_compiling: BoolProperty(get=lambda _: compiling.is_running())
    compile_error: StringProperty(get=lambda _: compiling.failure())

    # The mass properties of the active body.
    is_measured: BoolProperty(get=lambda _: readout.current().is_measured)
    mass_note: StringProperty(get=lambda _: readout.current().note)
    mass: FloatProperty(get=lambda _: readout.current().mass)
    volume: FloatProperty(get=lambda _: readout.current().volume)
    center_of_mass: FloatVectorProperty(get=lambda _: readout.current().center_of_mass)
    principal_moments: FloatVectorProperty(get=lambda _: readout.current().principal_moments)
