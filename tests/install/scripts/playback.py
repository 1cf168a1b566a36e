"""Report an object's path in a .blend, and what Blender reads from a picture and a video."""

import json
import sys

import bpy
import numpy as np

blend, name, still, video = sys.argv[sys.argv.index("--") + 1 :]
bpy.ops.wm.open_mainfile(filepath=blend)
scene = bpy.context.scene
path = []
for frame in range(scene.frame_start, scene.frame_end + 1):
    scene.frame_set(frame)
    path.append(tuple(bpy.data.objects[name].matrix_world.translation))

picture, clip = bpy.data.images.load(still), bpy.data.movieclips.load(video)
red, green, blue, _ = np.reshape(picture.pixels[:], (-1, 4)).T
report = {
    "has_extension": hasattr(scene, "rbsim"),
    "fps": scene.render.fps / scene.render.fps_base,
    "path": path,
    "still_size": tuple(picture.size),
    "red_share": float(np.mean(red > 1.5 * np.maximum(green, blue))),
    "video_size": tuple(clip.size),
    "video_frames": clip.frame_duration,
}
print("\nREPORT", json.dumps(report), flush=True)
