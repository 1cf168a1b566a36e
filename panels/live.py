"""The controls of live mode, which take the place of Bake while it runs."""

import bpy

from ..rbsim_addon.live.session import Session
from .layout import paragraph

MOST_WARNINGS_SHOWN = 5


def draw_live(layout: bpy.types.UILayout, context: bpy.types.Context, running: Session) -> None:
    row = layout.row(align=True)
    text, icon = ("Resume", "PLAY") if running.is_paused else ("Pause", "PAUSE")
    row.operator("rbsim.live_pause", text=text, icon=icon)  # type: ignore[arg-type]
    row.operator("rbsim.live_restart", icon="REW")
    row = layout.row(align=True)
    row.operator("rbsim.live_keep", icon="KEYINGSET")
    row.operator("rbsim.live_discard", icon="X")
    is_slow = running.pace < 0.85 and not running.is_paused
    layout.label(
        text=f"{running.seconds:.1f} s" + (f", at {running.pace:.0%} of real time" if is_slow else "")
    )
    if running.problem:
        paragraph(layout.box(), context, running.problem, "ERROR")
    for warning in running.warnings[-MOST_WARNINGS_SHOWN:]:
        paragraph(layout, context, warning, "ERROR")
    steering = ", or elsewhere to send the craft there" if running.crafts else ""
    paragraph(layout, context, f"Ctrl-click a body to nudge it{steering}. Esc pauses.")
