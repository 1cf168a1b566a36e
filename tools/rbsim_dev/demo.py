"""What a new user does, unattended: install the zip, make a preset's lesson, and render it."""

from __future__ import annotations

import shutil

from .blenders import any_blender, in_profile
from .build import build
from .commands import ROOT, STATE, DevError, say, status
from .platforms import PLATFORMS, this_platform

RESOLUTION = ("640", "360")


def demo(preset: str) -> None:
    blender = any_blender()
    zips = dict(zip(PLATFORMS[this_platform()].pythons, build([this_platform()])))
    profile = STATE / "demo-profile"
    shutil.rmtree(profile, ignore_errors=True)
    say(f"Installing it in {profile}, with {blender.program}")
    blender.install(zips[blender.python], profile)

    say(f"Baking and rendering '{preset}'. The first bake also compiles the engine")
    folder = ROOT / "dist" / "demo"
    folder.mkdir(parents=True, exist_ok=True)
    scene, video = folder / f"{preset}.blend", folder / f"{preset}.mp4"
    bake = ["rbsim", "bake", "--lesson", preset, "--save", str(scene)]
    render = ["--video", str(video), "--resolution", *RESOLUTION, "--engine", "workbench"]
    video.unlink(missing_ok=True)
    if status(blender.command(*bake, *render), in_profile(profile)):
        raise DevError("The bake failed: see Blender's message above.")
    if not video.is_file():
        raise DevError(f"Blender baked the scene but did not write {video}.")
    say(f"Scene: {scene}")
    say(f"Video: {video}")
    say("To use rbsim in your own Blender, drop its zip on the window. Blender 4.2 to 5.0 have Python 3.11:")
    for path in zips.values():
        say(str(path))
