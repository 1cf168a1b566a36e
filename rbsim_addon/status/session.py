"""`window_manager.rbsim`: what the panels show of work in hand.

It is all kept in Python, where neither undo nor a saved file can bring back a bake that has ended.
"""

import bpy

from .. import compiling
from ..baking import freshness
from ..live import preview
from ..live import session as live_session
from ..overlays import lines
from . import check_scene, hover_readout, readout


class RBSIM_PG_session(bpy.types.PropertyGroup):
    # From 0 to 1 while a bake runs.
    progress: float | None = None

    @property
    def live(self) -> live_session.Session | None:
        return live_session.current()

    @property
    def stopped_bake(self) -> preview.Stopped | None:
        return next((own for own in preview.stopped if own.scene_name == bpy.context.scene.name_full), None)

    @property
    def overlay_note(self) -> str:
        return lines.state.fixed.note

    @property
    def is_compiling(self) -> bool:
        return compiling.whole_engine.is_running()

    @property
    def is_preparing(self) -> bool:
        return compiling.for_bake.is_running()

    @property
    def compile_error(self) -> str:
        return compiling.problem()

    @property
    def bake_is_outdated(self) -> bool:
        # Live mode and a growing bake displace the objects.
        return self.live is None and self.progress is None and freshness.last_seen_outdated()

    @property
    def problems(self) -> list[check_scene.Problem] | None:
        """What Check Scene found in the active scene; None before it has looked."""
        return check_scene.found.get(bpy.context.scene.name_full)

    @property
    def active_mass_properties(self) -> readout.Readout:
        return readout.current()

    @property
    def active_collider(self) -> readout.ColliderReadout:
        return readout.current_collider()

    @property
    def active_hover(self) -> hover_readout.Hovering:
        return readout.current_hover()
