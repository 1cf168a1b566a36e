"""`blender -b [scene.blend] -c rbsim bake ...`"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

import bpy

import rbsim
import rbsim.compiler

from ..rbsim_addon.authoring import presets
from ..rbsim_addon.baking.bake import Bake
from ..rbsim_addon.baking.scene_run import SceneRun
from ..rbsim_addon.blender import messages, rendering
from ..rbsim_addon.blender.units import Units
from ..rbsim_addon.inverse.solve import Solve
from ..rbsim_addon.inverse.worker import search
from ..rbsim_addon.lessons import lesson, renewing

# Enough for a preset under its own lights; Blender's 4096 takes minutes a frame.
PRESET_SAMPLES = 64


def main(arguments: list[str]) -> int:
    """Run the command, and return its exit code: 0, 1 for a failure, 2 for a mistake in the arguments."""
    try:
        options = _parse(arguments)
    except SystemExit as stop:
        return int(stop.code or 0)
    try:
        _prepare(bpy.context, options)
        (_solve if options.solve else _bake)(bpy.context, options)
        if options.lesson:
            lesson.annotate(bpy.context)
        _print_warnings(renewing.renew(bpy.context))
        if options.csv or options.contacts:
            _export(bpy.context, options)
        _put_out(bpy.context.scene, options)
    except (ValueError, RuntimeError, OSError) as error:
        print(
            f"rbsim: error: {messages.explain(error, Units.of(bpy.context.scene)).strip()}", file=sys.stderr
        )
        return 1
    return 0


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="blender -b [scene.blend] -c rbsim")
    about = "Simulate the scene and key its bodies. Without --save the .blend is left as it is."
    bake = parser.add_subparsers(required=True).add_parser("bake", help=about, description=about)
    add = bake.add_argument
    add("--preset", type=_preset_name, choices=list(rbsim.presets.ALL), help="add a preset first")
    about = "make an annotated clip, of this preset or else of the scene"
    add("--lesson", nargs="?", const="", type=_preset_name, metavar="PRESET", help=about)
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="a parameter of the preset, in SI")
    add("--frames", nargs=2, type=int, metavar=("START", "END"), help="the frame range")
    add("--quality", type=str.lower, choices=("final", "draft"), help="the scene's own by default")
    add("--conserve", action="store_true", help="keep the momentum of floating bodies to round-off")
    add("--solve", action="store_true", help="first find the controls and throws that reach the goals")
    add("--save", type=_path, metavar="FILE", help="save the baked scene as this .blend")
    add("--csv", type=_path, metavar="FILE", help="write the trajectory, a row for each frame")
    add("--contacts", type=_path, metavar="FILE", help="write the impacts, a row for each")
    add("--render", type=_path, metavar="FOLDER_OR_PATTERN", help="render stills, such as out/top_####.png")
    add("--video", type=_path, metavar="FILE.mp4", help="render an H.264 video")
    add("--resolution", nargs=2, type=int, metavar=("W", "H"), help="in pixels")
    add("--engine", type=str.lower, choices=rendering.ENGINES, help="the scene's own by default")
    options = parser.parse_args(arguments)
    if options.lesson and (
        options.lesson not in rbsim.presets.ALL or options.preset not in (None, options.lesson)
    ):
        bake.error(f"--lesson takes one preset of {', '.join(rbsim.presets.ALL)}, and no other as --preset.")
    options.preset, options.lesson = options.preset or options.lesson, options.lesson is not None
    if options.set and not options.preset:
        bake.error("--set changes a preset, so it needs --preset.")
    if options.frames and not 0 <= options.frames[0] < options.frames[1] <= 1_048_574:
        bake.error("--frames needs a START of 0 or more, and an END after it and up to 1048574.")
    if options.resolution and not all(4 <= side <= 65_536 for side in options.resolution):
        bake.error("--resolution needs a width and a height from 4 to 65536.")
    if options.video and options.video.suffix.lower() != ".mp4":
        bake.error("--video needs a file name that ends in .mp4.")
    try:
        options.set = dict(_parameter(options.preset, pair) for pair in options.set)
    except ValueError as error:
        bake.error(str(error))
    return options


def _preset_name(text: str) -> str:
    return text.lower().replace("-", "_")


def _path(text: str) -> Path:
    return Path(text).expanduser().absolute()


def _parameter(preset: str, pair: str) -> tuple[str, float]:
    known = rbsim.presets.parameters(rbsim.presets.ALL[preset])
    key, _, text = pair.partition("=")
    if key not in known:
        raise ValueError(f"{preset} has no parameter {key!r}. It has {', '.join(known)}.")
    is_whole = isinstance(known[key].default, int)
    try:
        return key, int(text) if is_whole else float(text)
    except ValueError:
        raise ValueError(f"--set {key} needs a {'whole ' * is_whole}number, not {text!r}.") from None


def _prepare(context: bpy.types.Context, options: argparse.Namespace) -> None:
    scene = context.scene
    is_new = options.preset and not bpy.data.filepath
    if is_new:
        # The startup cube would hide the preset.
        bpy.data.batch_remove([*scene.objects, *{obj.data for obj in scene.objects if obj.data}])
        scene.world = None
        scene.view_settings.view_transform = "Standard"  # type: ignore[assignment]
    if options.resolution:
        scene.render.resolution_x, scene.render.resolution_y = options.resolution
        scene.render.resolution_percentage = 100
    if options.engine:
        rendering.use_engine(scene, options.engine)
        if is_new and options.engine == "cycles":
            scene.cycles.samples = PRESET_SAMPLES
        if is_new and options.engine == "workbench":
            # Its studio light is dim from above, and it does not use the sun.
            scene.view_settings.exposure = 1.0
    if options.preset:
        warnings: list[str] = []
        with messages.collecting(warnings, Units.of(scene)):
            (lesson.set_up if options.lesson and is_new else presets.add_preset)(
                context, options.preset, options.set
            )
        _print_warnings(warnings)
        options.solve |= options.lesson and bool(rbsim.presets.ALL[options.preset]().goals)
    if options.quality:
        scene.rbsim.quality = options.quality.upper()
    if options.conserve:
        scene.rbsim.conserve = True
    if options.frames:
        scene.frame_start, scene.frame_end = options.frames
    if options.render or options.video:
        rendering.check_renderable(scene, video=bool(options.video), needs_camera=not options.lesson)


def _bake(context: bpy.types.Context, options: argparse.Namespace) -> None:
    job = Bake(context)
    if not rbsim.compiler.is_ready(job.model):
        print("rbsim: compiling the engine; this happens once.", flush=True)
    try:
        job.finish()
    finally:
        _print_warnings(job.warnings)
    job.write(context)
    result = context.scene.rbsim.result
    print(f"rbsim: baked {result.summary}")
    for quantity in ("energy", "momentum", "angular_momentum"):
        if (drift := getattr(result, f"{quantity}_drift")) >= 0:
            print(f"rbsim: {quantity.replace('_', ' ')} drift {drift:.1e}")
        if (removed := getattr(result, f"removed_{quantity}_drift", -1)) >= 0:
            print(f"rbsim: {quantity.replace('_', ' ')} drift removed {removed:.1e}")
    if result.has_contact:
        print(f"rbsim: impacts {result.impacts}; time in contact is left out of the drift")


def _solve(context: bpy.types.Context, options: argparse.Namespace) -> None:
    job = Solve(context)
    try:
        print(f"rbsim: {job.write(context, search(job.order, lambda *_: None))}")
    finally:
        _print_warnings(job.warnings)
    print(f"rbsim: baked {context.scene.rbsim.result.summary}")


def _export(context: bpy.types.Context, options: argparse.Namespace) -> None:
    job = SceneRun(context)
    job.finish()
    run = job.trajectory()
    for path, save in ((options.csv, run.save_csv), (options.contacts, run.save_contacts_csv)):
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            save(path)
            print(f"rbsim: wrote {path}")


def _put_out(scene: bpy.types.Scene, options: argparse.Namespace) -> None:
    if options.save:
        options.save.parent.mkdir(parents=True, exist_ok=True)
        bpy.ops.wm.save_as_mainfile(filepath=str(options.save))
    for target, render in (
        (options.render, rendering.render_stills),
        (options.video, rendering.render_video),
    ):
        if target:
            render(scene, target)
            print(f"rbsim: wrote {target}")


def _print_warnings(warnings: list[str]) -> None:
    for warning in warnings:
        print(f"rbsim: warning: {warning}", file=sys.stderr)
