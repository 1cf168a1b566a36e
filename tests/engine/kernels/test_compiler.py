"""The cache of compiled code, and kernels without it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scenes import random_forest

import rbsim
from rbsim.kernels.language import FLOAT, Memory
from rbsim.kernels.stepping.advance import advance

ASK = """
import rbsim
spec = rbsim.Spec()
spec.add_body("lift", joint=rbsim.Prismatic(), mass=2)
print(spec.compile().inverse_dynamics([0], [0], [0])[0])
"""


@pytest.fixture
def python(tmp_path):
    """Runs code on a copy of the engine with an empty cache."""
    shutil.copytree(
        Path(rbsim.__file__).parent, tmp_path / "rbsim", ignore=shutil.ignore_patterns("__pycache__")
    )

    def run(code, cache=tmp_path / "cache"):
        path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
        environment = {**os.environ, "PYTHONPATH": path, "RBSIM_CACHE_DIR": str(cache)}
        return subprocess.run(
            [sys.executable, "-c", code],
            env=environment,
            cwd=tmp_path,
            capture_output=True,
            text=True,
            check=True,
        )

    return run


def test_the_cache_is_used_mended_and_never_stale(python, tmp_path):
    def stamps():
        return {path: path.stat().st_mtime_ns for path in (tmp_path / "cache").rglob("*.bin")}

    assert python(ASK).stdout == "19.62\n"
    first = stamps()
    assert python(ASK).stdout == "19.62\n"
    assert stamps() == first

    cut, flipped, *_ = first
    cut.write_bytes(cut.read_bytes()[:100])
    flipped.write_bytes(flipped.read_bytes()[:-500] + bytes(500))
    assert python(ASK).stdout == "19.62\n"
    assert {path for path, stamp in stamps().items() if stamp != first[path]} == {cut, flipped}

    callee = tmp_path / "rbsim/kernels/algebra/spatial.py"
    callee.write_text(
        callee.read_text().replace("at_rest = inertia * acceleration", "at_rest = inertia * acceleration * 2")
    )
    assert python(ASK).stdout == "39.24\n"


def test_a_cache_that_cannot_be_written_costs_only_a_warning(python, tmp_path):
    (tmp_path / "file").touch()
    result = python(ASK, cache=tmp_path / "file" / "cache")
    assert result.stdout == "19.62\n"
    assert "RBSIM_CACHE_DIR" in result.stderr


def test_describing_a_scene_and_asking_the_cache_do_not_import_numba(python):
    code = "import rbsim, sys; model = rbsim.presets.gyroscope().compile()\n"
    code += "print(rbsim.compiler.is_ready(model), 'numba' in sys.modules)"
    assert python(code).stdout == "False False\n"


@pytest.mark.parametrize("name", rbsim.presets.ALL)
def test_ready_means_that_nothing_is_left_to_compile(name, monkeypatch):
    from rbsim.kernels.compiler import loading

    model = rbsim.presets.ALL[name]().compile()
    monkeypatch.setattr(loading, "_addresses", {})
    rbsim.compiler.precompile(model)
    assert rbsim.compiler.is_ready(model)
    promised = set(loading._addresses)
    rbsim.simulate(model, 0.01)
    assert set(loading._addresses) == promised


def test_the_same_source_runs_uncompiled_within_its_bounds(monkeypatch):
    model = random_forest(0, bodies=7).compile()
    compiled = rbsim.simulate(model, 0.002, fps=1000)
    module = sys.modules["rbsim.run.runner"]
    monkeypatch.setattr(module, "new_memory", lambda _: Memory(FLOAT, lambda _: 0))
    monkeypatch.setattr(module, "bind", lambda _, run, __: lambda: advance(run))
    assert np.allclose(rbsim.simulate(model, 0.002, fps=1000).q, compiled.q, rtol=0, atol=1e-13)
