"""Imports run one way."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[2]


def imports(folder, package):
    """Each source file's module name, with each dotted name that it imports."""
    for path in sorted(folder.rglob("*.py")):
        module = [*package, *path.relative_to(folder).with_suffix("").parts]
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((".".join(module), alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = [*(module[: -node.level] if node.level else []), *filter(None, [node.module])]
                yield from ((".".join(module), ".".join([*base, alias.name])) for alias in node.names)


def within(name, *packages):
    return any(f"{name}.".startswith(f"{package}.") for package in packages)


def is_allowed(module, name):
    if within(name, "numba", "llvmlite"):
        return within(module, "rbsim.kernels.compiler")
    if within(name, "scipy"):
        return False
    if within(module, "addon"):
        if within(name, "rbsim"):
            return not within(
                name, "rbsim.kernels", "rbsim.model", "rbsim.spec"
            ) and "._" not in name.replace(".__", "")
        if within(module, "addon.rbsim_addon"):
            return not within(name, "addon.operators", "addon.panels")
        return not within(name, "addon.operators" if within(module, "addon.panels") else "addon.panels")
    if within(name, "bpy", "mathutils", "bmesh"):
        return False
    if not within(name, "rbsim") or (module, name) == ("rbsim.spec.spec", "rbsim.dynamics.Model"):
        return True
    reach = {
        "rbsim.kernels": ["rbsim.kernels"],
        "rbsim.spec": ["rbsim.spec", "rbsim.errors"],
        "rbsim.model": ["rbsim.model", "rbsim.kernels", "rbsim.spec", "rbsim.errors"],
    }
    return all(within(name, *allowed) for layer, allowed in reach.items() if within(module, layer))


def test_imports_run_one_way():
    found = list(imports(ROOT / "engine" / "rbsim", ["rbsim"]))
    for layer in ("rbsim_addon", "operators", "panels"):
        found += imports(ROOT / layer, ["addon", layer])
    assert ("rbsim.simulate", "rbsim.dynamics.Model") in found
    assert [pair for pair in found if not is_allowed(*pair)] == []
