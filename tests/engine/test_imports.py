"""The shape of the source: imports run one way, and modules keep their private names to themselves."""

import ast
import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# Lowest first. A layer imports only from those before it.
ENGINE = "_version errors kernels spec rotations geometry spatial model formats run inverse presets"
ENGINE += " compiler plots gym __init__ cli __main__"
ADDON = "__init__ engine_version blender compile_worker compiling scene properties shapes rig features"
ADDON += " translate baking authoring inverse overlays lessons live status registration"
LAYERS = {"rbsim": ENGINE.split(), "addon.rbsim_addon": ADDON.split()}
FOLDERS = {"rbsim": "engine/rbsim"} | {
    f"addon.{name}": name for name in ("rbsim_addon", "operators", "panels")
}
OF_LIBRARIES = {
    "_live_connections",
    "_asdict",
    "_replace",
    "_ArgumentGroup",
    "_get_module_for_linking",
    "_module_pass_manager",
}
# All that the add-on may take from the engine.
PUBLIC = ("rbsim.compiler", "rbsim.presets", "rbsim.rotations", "rbsim.spatial")

SOURCES = {
    ".".join([package, *path.relative_to(ROOT / folder).with_suffix("").parts]): path.read_text(
        encoding="utf-8"
    )
    for package, folder in FOLDERS.items()
    for path in sorted((ROOT / folder).rglob("*.py"))
}


def imports_of(module):
    """The dotted names that it imports, inside functions too."""
    for node in ast.walk(ast.parse(SOURCES[module])):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = [*(module.split(".")[: -node.level] if node.level else []), *filter(None, [node.module])]
            yield from (".".join([*base, alias.name]) for alias in node.names)


def source_of(name):
    """The module of ours that a dotted name is, or is in."""
    parent = name.rpartition(".")[0]
    return next(
        (it for it in (name, f"{name}.__init__", parent, f"{parent}.__init__") if it in SOURCES), None
    )


IMPORTS = [(module, name) for module in SOURCES for name in imports_of(module)]


def within(name, *packages):
    return any(f"{name}.".startswith(f"{package}.") for package in packages)


def is_allowed(module, name):
    if within(name, "numba", "llvmlite"):
        return within(module, "rbsim.kernels.compiler")
    if within(name, "scipy"):
        return False
    if within(name, "bpy", "mathutils", "bmesh"):
        return within(module, "addon")
    if (target := source_of(name)) is None:
        return True
    for package, layers in LAYERS.items():
        if within(module, package) and within(target, package):
            own, other = (it.removeprefix(f"{package}.").split(".")[0] for it in (module, target))
            # The kernels know no other layer, and a Spec no kernel.
            is_apart = own != other and (own == "kernels" or (own, other) == ("spec", "kernels"))
            return layers.index(other) <= layers.index(own) and not is_apart
    if within(target, "rbsim"):
        return target == "rbsim.__init__" or target.removesuffix(".__init__") in PUBLIC
    return within(target, "addon.rbsim_addon", ".".join(module.split(".")[:2])) and within(module, "addon")


def test_imports_run_one_way():
    assert ("rbsim.run.simulation", "rbsim.model.model.Model") in IMPORTS
    assert not is_allowed("addon.rbsim_addon.scene.backup", "addon.rbsim_addon.baking.bake.Bake")
    assert [pair for pair in IMPORTS if not is_allowed(*pair)] == []


def test_no_modules_import_each_other():
    needs = {module: set(filter(None, map(source_of, imports_of(module)))) for module in SOURCES}
    assert len(list(graphlib.TopologicalSorter(needs).static_order())) == len(SOURCES)


@pytest.mark.parametrize(("folder", "most"), [("engine/rbsim", 10), ("rbsim_addon", 8)])
def test_few_modules_stand_outside_a_layer(folder, most):
    assert len(list((ROOT / folder).glob("*.py"))) <= most


def private_names_of_others(module):
    """The private attributes that it uses but does not define, and the private names that it imports."""
    nodes = list(ast.walk(ast.parse(SOURCES[module])))
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    own = {node.attr for node in attributes if re.fullmatch(r"self|cls|super\(\)", ast.unparse(node.value))}
    own |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    own |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    imported = {name.rpartition(".")[2] for name in imports_of(module) if "." in name and name not in SOURCES}
    used = {node.attr for node in attributes} - own | imported
    return {name for name in used if re.match("_[a-zA-Z]", name)} - OF_LIBRARIES


def test_no_module_reaches_into_another():
    assert {module: found for module in SOURCES if (found := private_names_of_others(module))} == {}
