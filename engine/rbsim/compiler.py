"""Control of the one-time compile. Scripts need none of this: code is compiled and cached on first use."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

from .dynamics import Model
from .kernels.compiler import cache, loading
from .kernels.language.functions import STAGES, Stage
from .model.pack_run import rehearse
from .presets import pendulum

__all__ = ["cache_folder", "is_ready", "precompile", "set_cache_folder"]


def cache_folder() -> Path:
    """Where compiled code is kept. It is safe to delete."""
    return cache.folder()


def set_cache_folder(folder: str | os.PathLike[str] | None) -> None:
    """Choose that folder; None restores the default. The environment's RBSIM_CACHE_DIR comes before either."""
    cache.choose_folder(None if folder is None else Path(folder))


def _stages(model: Model | None) -> list[Stage]:
    if model is None:
        return list(dict.fromkeys([*_stages(pendulum(links=1).compile()), *STAGES]))
    return rehearse(model._spec, model._tree, model._groups)[0]


def is_ready(model: Model | None = None) -> bool:
    """Whether simulating this model, or with None using any, can start without compiling."""
    return all(map(loading.is_ready, _stages(model)))


def precompile(model: Model | None = None, progress: Callable[[float], object] | None = None) -> None:
    """Compile what `is_ready` asks about, the most needed first. `progress` gets the share done."""
    stages = _stages(model)
    for done, stage in enumerate(stages, start=1):
        loading.locate(stage)
        if progress:
            progress(done / len(stages))
