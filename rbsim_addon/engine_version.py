"""Whether this is the zip for Blender's Python, and the engine that is loaded is the one that came in it."""

import json
import sys
from pathlib import Path

# The build writes these two. A checkout has neither, and takes any Python and engine.
STAMP = Path(__file__).with_name("engine_version.txt")
ZIPS = Path(__file__).with_name("zips.json")


def mismatch() -> str | None:
    """What is wrong with the installation and how to mend it, or None if nothing is."""
    return _wrong_zip() or _wrong_engine()


def _wrong_zip() -> str | None:
    """Most versions of Blender refuse such a zip themselves; 4.2.0 does not."""
    if not ZIPS.exists():
        return None
    zips, python = json.loads(ZIPS.read_text(encoding="utf-8")), "{}.{}".format(*sys.version_info)
    if zips["this"] == python:
        return None
    problem = f"This zip of rbsim is for Python {zips['this']}, but this Blender has Python {python}."
    if python not in zips["names"]:
        return f"{problem} There is no zip for that, so use an official build of Blender."
    return f"{problem} Uninstall rbsim, restart Blender, and install {zips['names'][python]}."


def _wrong_engine() -> str | None:
    remedy = "Restart Blender. If this stays, uninstall rbsim, restart, and install the zip for your system."
    try:
        import rbsim
    except ImportError as error:
        return f"rbsim cannot load its engine ({error}). {remedy}"
    if not STAMP.exists():
        return None
    wanted, loaded = STAMP.read_text(encoding="utf-8").strip(), getattr(rbsim, "__version__", "unknown")
    return None if wanted == loaded else f"rbsim needs engine {wanted}, but {loaded} is loaded. {remedy}"
