"""Control of the one-time compile. Scripts need none of this: code is compiled and cached on first use."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

from .kernels.compiler import cache, loading
from .kernels.compiler.cache import CacheWarning
from .kernels.compiler.requirements import NumbaError, check_numba
from .kernels.language.functions import ROUTINES, Routine
from .kernels.sensing.accelerometers import feel_solve
from .model.contact.routines import BREAKING_ROUTINES, CONTACT_ROUTINES, DEFORMING_ROUTINES, WAKING_ROUTINES
from .model.model import Model
from .model.pack_run import dry_run
from .presets import pendulum

__all__ = [
    "CacheWarning",
    "NumbaError",
    "cache_folder",
    "check_numba",
    "is_ready",
    "precompile",
    "set_cache_folder",
]


def cache_folder() -> Path:
    """Where compiled code is kept. It is safe to delete, and code that is unused for 30 days is removed."""
    return cache.folder()


def set_cache_folder(folder: str | os.PathLike[str] | None) -> None:
    """Choose that folder; None restores the default. The environment's RBSIM_CACHE_DIR comes before either."""
    cache.choose_folder(None if folder is None else Path(folder))


def _routines(model: Model | None) -> list[Routine]:
    if model is None:
        return list(dict.fromkeys([*_routines(pendulum(links=1).compile()), *ROUTINES]))
    whole = model.after(())
    routines, plan = dry_run(whole.description, whole.tree, whole.islands)[0], whole.contact_plan
    # What breaks off may then collide.
    if plan.islands or model.holds:
        routines += [*CONTACT_ROUTINES, *plan.mesh_routines]
    routines += [feel_solve] if plan.islands and whole.description.sensors else ()
    routines += DEFORMING_ROUTINES if plan.deforming else ()
    routines += WAKING_ROUTINES if any(island.waits for island in whole.islands) else ()
    routines += BREAKING_ROUTINES if model.holds else ()
    return list(dict.fromkeys(routines))


def is_ready(model: Model | None = None) -> bool:
    """Whether simulating this model, or with None using any, can start without compiling."""
    return all(map(loading.is_ready, _routines(model)))


def precompile(model: Model | None = None, progress: Callable[[float], object] | None = None) -> None:
    """Do what `is_ready` asks about, the most needed first. `progress` gets the share done."""
    routines = _routines(model)
    for done, routine in enumerate(routines, start=1):
        loading.locate(routine)
        if progress:
            progress(done / len(routines))
