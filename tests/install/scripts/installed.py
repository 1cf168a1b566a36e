"""Report what this profile has installed."""

import importlib.util
import json
import sys

import bpy

report = {"numba_is_loaded": "numba" in sys.modules, "can_bake": "bake" in dir(bpy.ops.rbsim)}
for name in ("rbsim", "numba", "llvmlite", "numpy"):
    found = importlib.util.find_spec(name)
    report[name] = found and found.origin
if report["rbsim"]:
    import rbsim

    report["version"], report["docstring"] = rbsim.__version__, rbsim.__doc__
print("\nREPORT", json.dumps(report), flush=True)
