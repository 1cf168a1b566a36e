"""The adjustable parameters of presets."""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar, cast

from ..errors import ModelError
from ..model.model import Spec
from ..spec import checks

Preset = TypeVar("Preset", bound=Callable[..., Spec])


@dataclass(frozen=True)
class Parameter:
    """One keyword of a preset. `unit` is SI, such as "m", "kg", "rad" or "rad/s", or "" for none.

    An int `default` marks a whole number.
    """

    description: str
    unit: str = ""
    minimum: float = -math.inf
    maximum: float = math.inf
    default: float = 0.0


def parameters(preset: Callable[..., Spec]) -> dict[str, Parameter]:
    """A preset's keywords by name."""
    return {
        name: replace(keyword.annotation.__metadata__[0], default=keyword.default)
        for name, keyword in inspect.signature(preset, eval_str=True).parameters.items()
    }


def checked(preset: Preset) -> Preset:
    """Refuse values outside a parameter's range, before anything is built."""
    known = parameters(preset)

    @functools.wraps(preset)
    def build(**given: Any) -> Spec:
        for name in given.keys() & known.keys():
            what, parameter = f"{name} of {preset.__name__}", known[name]
            if isinstance(parameter.default, int):
                checks.count(what, given[name], int(parameter.maximum))
            # Blender keeps its sliders in single precision, which can put an end just outside.
            slack = 1e-6 * abs(checks.number(what, given[name]))
            if not parameter.minimum - slack <= given[name] <= parameter.maximum + slack:
                span = f"{parameter.minimum:g} to {parameter.maximum:g} {parameter.unit}".strip()
                raise ModelError(f"{what} must be from {span}, not {given[name]:g}.")
        return preset(**given)

    return cast(Preset, build)
