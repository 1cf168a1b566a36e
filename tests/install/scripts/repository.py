"""Follow a repository as the Get Extensions tab does, and report what it offers before and after an action."""

import contextlib
import io
import json
import sys

import bpy
from bl_pkg.bl_extension_cli import cli_extension_handler

url, action = sys.argv[-2:]
repositories = bpy.context.preferences.extensions.repos
# No other repository is left, so that nothing asks the internet.
while other := next((each for each in repositories if each.module != "user_default"), None):
    repositories.remove(other)
repositories[0].use_remote_url, repositories[0].remote_url = True, url
bpy.context.preferences.system.use_online_access = True


def listing():
    with contextlib.redirect_stdout(io.StringIO()) as said:
        cli_extension_handler(["list", "--sync"])
    return next(line for line in said.getvalue().splitlines() if "Accurate rigid body" in line)


report = {"before": listing()}
assert cli_extension_handler(["install", "--enable", "rbsim"] if action == "install" else [action]) == 0
report["after"] = listing()
print("\nREPORT", json.dumps(report), flush=True)
