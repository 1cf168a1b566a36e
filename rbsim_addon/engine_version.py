"""Whether the engine that Python has loaded is the one that this add-on was built with."""

from pathlib import Path

STAMP = Path(__file__).with_name("engine_version.txt")


def mismatch() -> str | None:
    """What is wrong with the loaded engine and how to mend it, or None if it is the right one.

    A checkout has no stamp, and takes any engine.
    """
    remedy = "Restart Blender. If this stays, uninstall rbsim, restart, and install the zip for your system."
    try:
        import rbsim
    except ImportError as error:
        return f"rbsim cannot load its engine ({error}). {remedy}"
    if not STAMP.exists():
        return None
    wanted, loaded = STAMP.read_text(encoding="utf-8").strip(), getattr(rbsim, "__version__", "unknown")
    return None if wanted == loaded else f"rbsim needs engine {wanted}, but {loaded} is loaded. {remedy}"
