"""Saving and loading runs."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

import rbsim

NAMES = ["=1+1", 'a,"b";c\nd', "колесо"]


@pytest.fixture(scope="module")
def run():
    spec = rbsim.Spec()
    for name in NAMES:
        spec.add_body(
            name, joint=rbsim.Free((1, 2, 3), (4, 5, 6)), shapes=[rbsim.Box((1, 2, 3))], collides=False
        )
    return rbsim.simulate(spec.compile(), 1, fps=1200)


def test_csv_keeps_every_digit_and_names_stay_text(run, tmp_path):
    run.save_csv(tmp_path / "run.csv")
    with open(tmp_path / "run.csv", encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    table = dict(zip(header, np.array(rows, dtype=float).T, strict=True))
    assert all(label[0].isalpha() for label in header)
    assert np.array_equal(table["time"], run.time)
    for name in NAMES:
        assert np.array_equal(table[f"position:{name}.z"], run.position(name)[:, 2])
        assert np.array_equal(table[f"v:{name}.rx"], run.v[:, run.dof_names.index(f"{name}.rx")])


def test_npz_comes_back_whole(run, tmp_path):
    run.save_npz(tmp_path / "run")
    loaded = rbsim.load_trajectory(tmp_path / "run")
    assert (loaded.body_names, loaded.drift) == (run.body_names, run.drift)
    assert list(loaded.columns()) == list(run.columns())
    assert np.array_equal(list(loaded.columns().values()), list(run.columns().values()))


def test_a_run_saved_in_format_1_opens():
    """A 2 kg ball, thrown from the origin at (1, 0, 3) m/s."""
    run = rbsim.load_trajectory(Path(__file__).parents[1] / "data" / "run-format-1.npz")
    time = np.arange(5) / 4
    assert run.position("ball") == pytest.approx(np.c_[time, 0 * time, 3 * time - 9.81 / 2 * time**2])
    assert run.columns()["energy"] == pytest.approx(10)


def test_a_run_saved_in_format_2_opens():
    """As `every_record.py` made it."""
    run = rbsim.load_trajectory(Path(__file__).parents[1] / "data" / "run-format-2.npz")
    assert run.thrust("engine") == pytest.approx(1)
    assert run.propellant("engine") == pytest.approx(1 - run.time / (10 * 9.80665))
    assert run.shaft_power("Rotor 1") == pytest.approx(18.04, abs=0.01)
    assert [(own.body, own.kind, own.time) for own in run.breaks] == [("lamp", "joint", 0.1)]
    assert run.sensor("imu")[:, 5] == pytest.approx([9.81] * 3 + [0] * 3)
    assert run.position("lamp")[-1, 2] == pytest.approx(50 - 9.81 / 2 * 0.15**2)
    assert [(own.body, own.time) for own in run.contacts] == [("dropped", pytest.approx((0.4 / 9.81) ** 0.5))]
    assert [(own.code, own.body) for own in run.warnings] == [(rbsim.WarningCode.START_OVERLAP, "sunk")]


def test_rotors_and_thrusters_are_saved_and_format_1_keeps_its_rotors(tmp_path):
    spec, path = rbsim.presets.quadcopter(), tmp_path / "run.npz"
    flown = rbsim.simulate(spec.compile(), 0.1)
    flown.save_npz(path)
    arrays = dict(np.load(path))
    assert arrays["rotors"].shape == (25, 4, 3)
    header = json.loads(arrays["header"].item()) | {"format": 1}
    del header["thruster_names"], arrays["thrusters"], arrays["shaft_powers"]
    np.savez(path, **arrays | {"header": json.dumps(header)})
    for _ in range(2):
        (older := rbsim.load_trajectory(path)).save_npz(path)
        assert (older.thrust("Rotor 2") == flown.thrust("Rotor 2")).all()
        assert np.isnan(older.shaft_power("Rotor 2")).all()
    spec.add_thruster("Quadcopter", max_thrust=1, specific_impulse=10, propellant=0.1, target=1)
    (flown := rbsim.simulate(spec.compile(), 0.1)).save_npz(path)
    np.testing.assert_equal(rbsim.load_trajectory(path).columns(), flown.columns())


def test_other_files_are_refused(run, tmp_path):
    path = tmp_path / "run.npz"
    run.save_npz(path)
    whole, arrays = path.read_bytes(), dict(np.load(path))
    for content in (b"", b"time,x\n0,1\n", whole[: len(whole) // 2], whole[:5000] + b"xxxx" + whole[5004:]):
        path.write_bytes(content)
        with pytest.raises(rbsim.SimulationError, match="damaged"):
            rbsim.load_trajectory(path)
    np.savez(path, **{**arrays, "q": arrays["q"][:3]})
    with pytest.raises(rbsim.SimulationError, match="do not match"):
        rbsim.load_trajectory(path)
    np.savez(path, **{**arrays, "header": json.dumps({"format": 99})})
    with pytest.raises(rbsim.SimulationError, match="newer rbsim"):
        rbsim.load_trajectory(path)


def test_a_failed_write_names_the_file(run, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nowhere[/\\]+run\.csv"):
        run.save_csv(tmp_path / "nowhere" / "run.csv")


def test_results_are_read_only_and_unknown_bodies_are_named(run):
    with pytest.raises(ValueError, match="read-only"):
        run.position(NAMES[0])[0] = 0
    with pytest.raises(rbsim.ModelError, match="Did you mean 'колесо'"):
        run.position("колеса")


def test_warnings_keep_their_codes_and_a_file_without_codes_keeps_its_warnings(tmp_path):
    spec, path = rbsim.Spec(), tmp_path / "run.npz"
    for name in "ab":
        spec.add_body(name, shapes=[rbsim.Sphere(1)])
    with pytest.warns(rbsim.ModelWarning):
        rbsim.simulate(spec.compile(), 0.1).save_npz(path)
    (warning,) = rbsim.load_trajectory(path).warnings
    assert (warning.code, warning.body, warning.time) == (rbsim.WarningCode.START_OVERLAP, "b", 0)
    arrays = dict(np.load(path))
    header = json.loads(arrays["header"].item())
    del header["warning_codes"]
    np.savez(path, **{**arrays, "header": json.dumps(header)})
    (older,) = rbsim.load_trajectory(path).warnings
    assert (older.code, str(older)) == (rbsim.WarningCode.OTHER, str(warning))
