"""A Numba or llvmlite that will not do is named, before it can fail in some obscure way."""

import os
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest

import rbsim
from rbsim.kernels.compiler.requirements import NUMBA_RANGE

NUMBA = metadata.version("numba")


def test_the_range_is_the_one_that_pip_is_given():
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text(encoding="utf-8"))
    assert "numba>={},<{}".format(*NUMBA_RANGE) in project["project"]["dependencies"]


@pytest.mark.parametrize(
    ("package", "version", "tag", "message"),
    [
        ("numba", "0.69.0rc1", "py3-none", "Numba 0.62.1 or later and below 0.69, but found Numba 0.69.0rc1"),
        ("numba", "0.62.0", "py3-none", "but found Numba 0.62.0"),
        ("llvmlite", "0.99.0", "py3-none", f"Numba {NUMBA} needs llvmlite 0."),
        ("llvmlite", "0.9.0", "py3-none", "but found llvmlite 0.9.0"),
        ("numba", NUMBA, "cp310-cp310", f"Numba {NUMBA} is built for Python 3.10, but this is Python 3."),
        ("numba", NUMBA, "py3-none", "cannot be loaded (it needs another NumPy)"),
    ],
)
def test_the_command_names_what_is_wrong(tmp_path, package, version, tag, message):
    info = tmp_path / f"{package}-{version}.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Name: {package}\nVersion: {version}\n")
    (info / "WHEEL").write_text(f"Tag: {tag}-any\n")
    (tmp_path / f"{package}.py").write_text("raise ImportError('it needs another NumPy.')")
    path = os.pathsep.join([str(tmp_path), str(Path(rbsim.__file__).parents[1])])
    done = subprocess.run(
        [sys.executable, "-m", "rbsim", "simulate", "pendulum"],
        env={**os.environ, "PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert message in done.stderr and "Traceback" not in done.stderr


def test_a_loaded_numba_counts_and_not_the_files_that_replaced_it(monkeypatch):
    rbsim.compiler.check_numba()
    monkeypatch.setattr("numba.__version__", "0.99.0")
    with pytest.raises(rbsim.compiler.NumbaError, match=r"found Numba 0\.99\.0"):
        rbsim.compiler.check_numba()
