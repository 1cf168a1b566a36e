"""The rbsim command."""

import re

import numpy as np
import pytest

import rbsim
from rbsim.cli import main


def test_simulate_writes_what_the_library_gives(tmp_path, capsys):
    files = ["--csv", str(tmp_path / "a.csv"), "--npz", str(tmp_path / "a.npz")]
    assert main(["simulate", "pendulum", "--set", "links=3", "--duration", "1", "--fps", "10", *files]) == 0
    expected = rbsim.simulate(rbsim.presets.pendulum(links=3).compile(), 1, fps=10)
    assert np.array_equal(rbsim.load_trajectory(tmp_path / "a.npz").q, expected.q)
    assert np.array_equal(np.loadtxt(tmp_path / "a.csv", delimiter=",", skiprows=1)[:, 1], expected.energy)
    assert "energy drift" in capsys.readouterr().out


def test_a_long_run_shows_progress(monkeypatch, capsys):
    ticks = iter(range(10**6))
    monkeypatch.setattr("tqdm.std.time", lambda: 10 * next(ticks))
    assert main(["simulate", "T-HANDLE"]) == 0
    assert re.search(r"Simulating: 100%\|[█#]+\|", capsys.readouterr().err)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["yo-yo"], "Choose from gyroscope"),
        (["pendulum", "--set", "size=2"], "no parameter 'size'"),
        (["pendulum", "--set", "links=2.5"], "whole number"),
        (["pendulum", "--fps", "0"], "above zero"),
        (["pendulum", "--csv", "no/such/folder.csv"], "does not exist"),
        (["pendulum", "--csv", "run", "--npz", "./run"], "given twice"),
        (["pendulum", "--csv", "."], "is a folder"),
        (["pendulum", "--plot", "run.doc"], ".png"),
    ],
)
def test_mistakes_exit_with_a_message(arguments, words, capsys):
    assert main(["simulate", *arguments]) == 1
    assert words in capsys.readouterr().err


def test_presets_are_listed_with_their_parameters(capsys):
    assert main(["presets"]) == 0
    assert "links=2" in capsys.readouterr().out
