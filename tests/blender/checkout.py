"""The checkout as the package `rbsim_extension`, whatever its folder is called."""

import importlib
import importlib.util
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]

_found = importlib.util.spec_from_file_location(
    "rbsim_extension", ROOT / "__init__.py", submodule_search_locations=[str(ROOT)]
)
extension = sys.modules["rbsim_extension"] = importlib.util.module_from_spec(_found)
_found.loader.exec_module(extension)


def module(name):
    return importlib.import_module(f"rbsim_extension.{name}")
