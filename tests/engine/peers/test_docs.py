"""The engine's examples run as written."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/scripting.md",
        "docs/machines.md",
        "docs/flight.md",
        "docs/space.md",
        "docs/contact.md",
        "docs/robots.md",
        "docs/mjcf.md",
        "docs/derivatives.md",
        "docs/optimize.md",
        "docs/batches.md",
    ],
)
def test_the_code_on_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL):
        exec(code, names)
    assert names["run"].drift.energy < (1e-6 if "flight" in page else 1e-8)


def test_the_code_on_identification_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names, page = {}, (ROOT / "docs/identify.md").read_text(encoding="utf-8")
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["found"].values == pytest.approx((0.05, 2), rel=0.02)
    assert names["from_log"].values == pytest.approx((1.5, 0.05), rel=0.02)


def test_the_code_on_editing_runs():
    names, page = {}, (ROOT / "docs/editing.md").read_text(encoding="utf-8")
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["run"].position("tool/tip")[-1] == pytest.approx((0.3, 0.4, 0.6), abs=5e-3)


def test_the_tumbling_box_example(capsys):
    runpy.run_path(str(ROOT / "examples/tumbling_box.py"))
    assert "one every 2.555 s" in capsys.readouterr().out


def test_the_receding_horizon_example():
    names = runpy.run_path(str(ROOT / "examples/receding_horizon.py"))
    assert names["lean"][-1] < 0.1 < names["lean"][names["run"].time > 3].max()


def test_the_panda_picks_and_places_a_kilogram():
    names = runpy.run_path(str(ROOT / "examples/panda_pick_and_place.py"))
    assert names["run"].position("block")[:, 2].max() == pytest.approx(0.225, abs=0.005)
    assert names["miss"] < 0.005


def test_the_go1_trots():
    run = runpy.run_path(str(ROOT / "examples/go1_trot.py"))["run"]
    assert run.position("trunk")[-1] == pytest.approx((2.75, 0, 0.32), abs=0.2)
    assert run.position("trunk")[:, 2].min() > 0.28
    down = {leg: run.contact_force(f"{leg}_foot")[run.time > 2, 2] > 0 for leg in ("FR", "FL", "RL")}
    assert (down["FR"] & down["RL"]).mean() > 0.3 > 2 * (down["FR"] & down["FL"]).mean()


def test_the_drone_flies_on_its_sensors():
    assert runpy.run_path(str(ROOT / "examples/drone_on_sensors.py"))["misses"].max() < 0.3


def test_the_code_on_control_loops_runs():
    names, page = {}, (ROOT / "docs/control-loops.md").read_text(encoding="utf-8")
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["stepper"].q == pytest.approx([0.5], abs=0.01)
    assert names["many"].q.shape == (16, 1)
