"""The active body's sensors, and what each reads on this frame of the bake."""

from typing import Any

import bpy
import numpy as np

from .layout import OfAnyBody, active_settings, draw_pointer, entries, readout, titled

# The quantities of the kinds that have two.
_PAIRS = {"IMU": ("gyro", "accelerometer"), "FORCE_TORQUE": ("force", "torque")}
_UNITS = {"position": "m", "range": "m", "velocity": "m/s", "velocimeter": "m/s", "accelerometer": "m/s²"}
_UNITS |= {"gyro": "rad/s", "angular_velocity": "rad/s", "contact": "N", "force": "N", "torque": "N·m"}


class RBSIM_PT_sensors(OfAnyBody):
    bl_label = "Sensors"
    bl_parent_id = "RBSIM_PT_measure"

    def draw(self, context: bpy.types.Context) -> None:
        settings = active_settings(context)
        # Sensors may have been added or removed since the bake.
        is_current = len(settings.output.sensors) == len(settings.sensors) and not (
            context.window_manager.rbsim.bake_is_outdated
        )
        for index, (head, box, sensor) in enumerate(entries(self.layout, settings, "sensors", points=False)):
            head.prop(sensor, "kind", text="")
            box.prop(sensor, "label")
            if sensor.is_contact:
                box.prop(sensor, "use_other")
                if sensor.use_other:
                    draw_pointer(box.row(align=True), box, sensor, "other")
            elif not sensor.kind.startswith("JOINT"):
                titled(box, sensor, "point")
                titled(box, sensor, "rotation")
            if sensor.is_range:
                box.prop(sensor, "max_range")
            quantities = _PAIRS.get(sensor.kind, (sensor.kind.lower(),))
            column = box.column(align=True)
            for name, quantity in zip(("noise", "second_noise"), quantities, strict=False):
                column.prop(sensor, name, text=f"{quantity.title()} Noise" if sensor.is_pair else "Noise")
            column.prop(sensor, "seed")
            if is_current and settings.backup.is_baked:
                _draw_reading(box, settings.output.sensors[index], quantities)


def _draw_reading(layout: bpy.types.UILayout, reading: Any, quantities: tuple[str, ...]) -> None:
    column = layout.column(align=True)
    column.scale_y = 0.8
    for quantity in quantities:
        parts = np.ravel(getattr(reading, quantity)).round(7) + 0.0
        axes = "WXYZ"[-len(parts) :] if len(parts) > 1 else " "
        values = (
            f"{axis}  {part:.4g} {_UNITS.get(quantity, '')}".strip()
            for axis, part in zip(axes, parts, strict=True)
        )
        readout(column, reading.bl_rna.properties[quantity].name, *values)
