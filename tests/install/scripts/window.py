"""Steps that run between Blender's own events. Each `yield` lets it handle them and redraw."""

import contextlib
import io
import os
import signal
import sys
import time
import traceback
from pathlib import Path

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector

ADDON = "bl_ext.user_default.rbsim"
PATIENCE = 120


def window():
    return bpy.context.window_manager.windows[0]


def view(kind="WINDOW"):
    area = next(area for area in window().screen.areas if area.type == "VIEW_3D")
    return {"window": window(), "area": area, "region": next(it for it in area.regions if it.type == kind)}


def press(operator, how="INVOKE_DEFAULT", undoable=True, **properties):
    with bpy.context.temp_override(**view()):
        operator(how, undoable, **properties)


def pixel(point):
    region = view()["region"]
    x, y = location_3d_to_region_2d(region, region.data, point)
    return {"x": round(region.x + x), "y": round(region.y + y)}


def tap(key, point=(0, 0, 0), **held):
    for kind, value in (("MOUSEMOVE", "NOTHING"), (key, "PRESS"), (key, "RELEASE")):
        window().event_simulate(kind, value, **pixel(point), **held)
        yield


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        yield


def session():
    return bpy.context.window_manager.rbsim


def craft():
    return next(obj for obj in bpy.context.scene.objects if obj.rbsim.enabled)


def is_baked():
    return bpy.context.scene.rbsim.result.is_baked


def children():
    lists = Path("/proc/self/task").glob("*/children")
    return [int(child) for path in lists for child in path.read_text().split()]


def handlers():
    lists = [getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)]
    return [it for found in lists if isinstance(found, list) for it in found if ADDON in it.__module__]


def start_long_bake():
    bpy.context.scene.frame_end = 100_000
    press(bpy.ops.rbsim.bake)
    yield from until(lambda: session().progress)


def start_live():
    press(bpy.ops.rbsim.live)
    yield from until(lambda: session().live.frames > 12)


def new_scene():
    bpy.ops.rbsim.clear_bake()
    bpy.data.batch_remove(list(bpy.data.objects))
    press(bpy.ops.rbsim.add_preset, "EXEC_DEFAULT", preset="QUADCOPTER")
    bpy.context.scene.frame_end = 48
    space = view()["area"].spaces.active
    space.show_region_ui, space.region_3d.view_distance, space.shading.type = True, 12, "WIREFRAME"
    space.overlay.show_floor = False
    press(bpy.ops.ed.undo_push)
    yield
    yield
    view("UI")["region"].active_panel_category = "rbsim"


def a_killed_compile_and_a_damaged_cache_are_recovered_from():
    cache = Path(os.environ["RBSIM_CACHE_DIR"])
    press(bpy.ops.rbsim.bake)
    yield from until(lambda: sum(path.is_file() for path in cache.rglob("*")) > 2)
    for child in children():
        os.kill(child, signal.SIGKILL)
    yield from until(lambda: session().progress is None and session().compile_error)
    assert not is_baked()
    for path in filter(Path.is_file, list(cache.rglob("*"))):
        path.write_bytes(path.read_bytes()[:100])
    yield from tap("ESC")
    press(bpy.ops.rbsim.bake)
    yield from until(lambda: session().progress is None)
    assert is_baked()


def paths_show_straight_after_the_bake():
    yield from until(lambda: sys.modules[f"{ADDON}.rbsim_addon.overlays.lines"].state.recording)


def find_in_sidebar(*wanted):
    """Run the pointer down the sidebar, until it has been over each of these settings and buttons."""
    left, region = set(wanted), view("UI")["region"]
    assert (window().width, window().height) == (1440, 900)
    yield
    for y in range(region.y + region.height, region.y, -18):
        window().event_simulate("MOUSEMOVE", "NOTHING", x=region.x + 80, y=y)
        yield
        with bpy.context.temp_override(**view("UI")):
            if bpy.context.property:
                left.discard(bpy.context.property[1].rpartition(".")[2])
            elif bpy.ops.ui.copy_python_command_button.poll():
                bpy.ops.ui.copy_python_command_button()
                left.discard(bpy.context.window_manager.clipboard)
        if not left:
            return
    raise AssertionError(f"Out of view: {left}")


def bake_the_body_and_its_joint_are_in_view_together():
    """With the joint that has the most fields, under a bake that is out of date and has a warning."""
    scene, body = bpy.context.scene, craft()
    fields = ("bpy.ops.rbsim.bake()", "joint", "axis", "anchor", "pitch")
    scene.rbsim.result.warnings.add().text = "A warning that takes four lines of the sidebar. " * 2 + "Yes."
    body.rbsim.joint = "HELICAL"
    yield from until(lambda: session().bake_is_outdated)
    yield from find_in_sidebar("mass", *fields)
    body.rbsim.joint = "FREE"
    press(bpy.ops.object.armature_add, "EXEC_DEFAULT", False)
    press(bpy.ops.object.mode_set, "EXEC_DEFAULT", False, mode="POSE")
    rig = bpy.context.view_layer.objects.active
    rig.pose.bones[0].rbsim.enabled, rig.pose.bones[0].rbsim.joint = True, "HELICAL"
    yield from find_in_sidebar("density", *fields)
    press(bpy.ops.object.mode_set, "EXEC_DEFAULT", False, mode="OBJECT")
    bpy.data.objects.remove(rig)
    bpy.context.view_layer.objects.active = body


def overlays_draw_and_curves_open():
    overlay = bpy.context.scene.rbsim.overlay
    overlay.centers = overlay.principal_axes = overlay.colliders = overlay.angular_momentum = True
    # Only drawing asks for them.
    yield from until(
        lambda: "colliders" in sys.modules[f"{ADDON}.rbsim_addon.overlays.lines"].state.fixed.by_style
    )
    press(bpy.ops.rbsim.show_curves, kind="ENERGY")
    yield from until(lambda: any(area.ui_type == "FCURVES" for area in window().screen.areas))
    yield from tap("Z", ctrl=True)


def a_bake_is_undone_and_another_cancelled():
    yield from tap("Z", ctrl=True)
    assert not is_baked() and craft().animation_data is None
    before = craft().location.copy(), bpy.context.scene.frame_current
    yield from start_long_bake()
    yield from until(lambda: bpy.context.scene.frame_current > before[1])
    yield from tap("ESC")
    assert session().progress is None and not is_baked() and craft().animation_data is None
    assert (craft().location, bpy.context.scene.frame_current) == before
    assert session().stopped_bake.last_frame > 1
    press(bpy.ops.rbsim.discard_stopped)
    bpy.context.scene.frame_end = 48


def reading_a_rig_shows_its_progress_and_is_cancelled():
    scene, active = bpy.context.scene, bpy.context.view_layer.objects.active
    press(bpy.ops.object.armature_add, "EXEC_DEFAULT")
    rig, scene.frame_end, frame = bpy.context.view_layer.objects.active, 50_000, scene.frame_current
    rig.pose.bones[0].rbsim.enabled = True
    rig.pose.bones[0].constraints.new("LIMIT_ROTATION")
    press(bpy.ops.rbsim.bake)
    first = session().progress
    yield from until(lambda: session().progress > first)
    assert scene.frame_current == frame
    yield from tap("ESC")
    assert session().progress is None and session().stopped_bake is None and rig.animation_data is None
    bpy.data.objects.remove(rig)
    scene.frame_end, bpy.context.view_layer.objects.active = 48, active


def the_quadcopter_is_steered_and_the_take_kept():
    craft().rbsim.flight.mode = "FOLLOW"
    target = craft().rbsim.flight.target = craft().rbsim.waypoints[0].target
    start = target.location.copy()
    for obj in bpy.context.scene.objects:
        obj.select_set(obj == target)
    yield from start_live()
    yield from tap("G", start)
    yield from tap("LEFTMOUSE", start + Vector((0, 0, 1.5)))
    assert (target.location - start).length > 1
    yield from until(lambda: (craft().matrix_world.translation - target.location).length < 0.02)
    goal = target.location + Vector((-1.5, -1, 0))
    yield from tap("LEFTMOUSE", goal, ctrl=True)
    yield from until(lambda: (craft().matrix_world.translation - goal).length < 0.1)
    press(bpy.ops.rbsim.live_keep)
    bpy.context.scene.frame_set(bpy.context.scene.frame_end)
    assert is_baked() and (craft().matrix_world.translation - goal).length < 0.1 and target.location == start


def a_move_by_hand_outlasts_playback():
    scene = bpy.context.scene
    scene.frame_set(1)
    start = craft().matrix_world.translation.copy()
    for obj in scene.objects:
        obj.select_set(obj == craft())
    yield from tap("G", start)
    yield from tap("LEFTMOUSE", start + Vector((0, 0, 1.5)))
    moved = craft().matrix_world.translation.copy()
    yield from tap("SPACE")
    yield from until(lambda: scene.frame_current > 2)
    yield from tap("SPACE")
    scene.frame_set(1)
    assert (moved - start).length > 1 and (craft().matrix_world.translation - moved).length < 1e-5


def one_click_makes_a_lesson_and_one_undo_takes_it_back():
    first = window().scene.name
    press(bpy.ops.ed.undo_push)
    press(bpy.ops.rbsim.make_lesson, preset="GYROSCOPE")
    yield from until(lambda: "Gyroscope Torque" in window().scene.objects)
    assert view()["region"].data.view_perspective == "CAMERA" and window().scene.name != first
    yield from tap("Z", ctrl=True)
    assert bpy.data.scenes.keys() == [first] and "Gyroscope Torque" not in bpy.data.objects
    view()["region"].data.view_perspective = "PERSP"


def undo():
    press(bpy.ops.ed.undo_push)
    press(bpy.ops.ed.undo_push)
    press(bpy.ops.ed.undo)


def delete():
    bpy.data.batch_remove([craft(), *craft().children_recursive])


def open_another_file():
    bpy.ops.wm.read_homefile()


def disable():
    bpy.ops.preferences.addon_disable(module=ADDON)
    assert not handlers() and not children()
    # A preset's root keeps its home, for Import Motion.
    left = {name for obj in bpy.data.objects for name in list(obj.keys())} - {"_rbsim_home"}
    assert not any("_rbsim" in name for name in left)
    bpy.ops.preferences.addon_enable(module=ADDON)
    sys.modules[f"{ADDON}.rbsim_addon.compiling"].stop()


def interruptions_leave_nothing_behind():
    usual = len(handlers())
    for start in (start_long_bake, start_live):
        for interrupt in (undo, delete, open_another_file, disable):
            print(start.__name__, interrupt.__name__)
            yield from new_scene()
            place = craft().location.copy()
            yield from start()
            interrupt()
            if session().live:
                yield from until(lambda: interrupt is delete and session().live.problem)  # noqa: B023
                press(bpy.ops.rbsim.live_discard)
            yield from until(lambda: session().progress is None)
            yield from tap("ESC")
            assert len(handlers()) == usual and not children() and not window().modal_operators[:]
            assert not is_baked() and (interrupt not in (undo, disable) or craft().location == place)


def steps():
    yield from tap("ESC")
    for step in (
        new_scene,
        a_killed_compile_and_a_damaged_cache_are_recovered_from,
        paths_show_straight_after_the_bake,
        bake_the_body_and_its_joint_are_in_view_together,
        overlays_draw_and_curves_open,
        a_bake_is_undone_and_another_cancelled,
        reading_a_rig_shows_its_progress_and_is_cancelled,
        the_quadcopter_is_steered_and_the_take_kept,
        a_move_by_hand_outlasts_playback,
        one_click_makes_a_lesson_and_one_undo_takes_it_back,
        interruptions_leave_nothing_behind,
    ):
        print(f"{time.monotonic() - BEGAN:.0f} s: {step.__name__}", flush=True)
        yield from step()


def next_step():
    try:
        next(STEPS)
        return 0.05
    except StopIteration:
        # Blender only prints what goes wrong in a panel, handler or timer.
        print("FAILED" if "Traceback" in sys.stderr.getvalue() else "EVERY STEP PASSED")
    except Exception:
        traceback.print_exc()
    print(sys.stderr.getvalue(), f"{time.monotonic() - BEGAN:.0f} s", flush=True)
    for child in children():
        with contextlib.suppress(ProcessLookupError):
            os.kill(child, signal.SIGKILL)
    os._exit(0)


BEGAN, STEPS, sys.stderr = time.monotonic(), steps(), io.StringIO()
bpy.context.preferences.view.show_splash = False
bpy.app.timers.register(next_step, first_interval=1, persistent=True)
