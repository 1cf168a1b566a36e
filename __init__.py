"""The Blender extension. Its imports wait for `register`, so that tools can read this folder without bpy."""


def register() -> None:
    from .rbsim_addon import engine_version

    problem = engine_version.mismatch()
    if problem:
        # Nothing else is safe to import against another engine.
        from .panels import notice

        notice.register(problem)
        return

    from .operators import registration as operators
    from .panels import registration as panels
    from .rbsim_addon import registration as data

    for part in (data, operators, panels):
        part.register()


def unregister() -> None:
    from .panels import notice

    if notice.is_registered():
        notice.unregister()
        return

    from .operators import registration as operators
    from .panels import registration as panels
    from .rbsim_addon import registration as data

    for part in (panels, operators, data):
        part.unregister()
