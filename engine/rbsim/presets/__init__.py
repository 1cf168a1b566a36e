"""Ready-made scenes. Each is a function that returns a Spec, with colours and a duration.

Their parameters are keywords annotated with a `Parameter`, from which Blender and the command line build
their options.
"""

from collections.abc import Callable, Mapping
from types import MappingProxyType

from ..spec.spec import Spec
from .parameters import Parameter, parameters
from .spinning import gyroscope, heavy_top, t_handle
from .swinging import pendulum

ALL: Mapping[str, Callable[..., Spec]] = MappingProxyType(
    {preset.__name__: preset for preset in (gyroscope, t_handle, pendulum, heavy_top)}
)

__all__ = ["ALL", "Parameter", "gyroscope", "heavy_top", "parameters", "pendulum", "t_handle"]
