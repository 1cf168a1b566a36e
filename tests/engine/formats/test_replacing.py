"""Every writer keeps the old files whole, and respects their permissions."""

import errno
import os
import signal
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import rbsim
from rbsim.cli import main


def posix_only(test):
    reason = "needs modes, links and limits on a file's size"
    return pytest.mark.not_under_wine(reason=reason)(
        pytest.mark.skipif(os.name != "posix", reason=reason)(test)
    )


def robot(size, extra_meshes=0):
    spec = rbsim.Spec()
    faces = [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]
    for index in range(1 + extra_meshes):
        mesh = rbsim.Mesh(np.vstack([np.zeros(3), np.eye(3)]) * (size + index), faces, collision="hull")
        spec.add_body(f"link{index}", joint=rbsim.Revolute(), shapes=[mesh])
    return spec


@pytest.fixture(params=["save_csv", "save_contacts_csv", "save_npz", "save_urdf"])
def save(request):
    if request.param == "save_urdf":
        return lambda path: rbsim.save_urdf(robot(1), path)
    spec = rbsim.Spec()
    spec.add_body("ball", shapes=[rbsim.Sphere(1)])
    return getattr(rbsim.simulate(spec.compile(), 0.1), request.param)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@contextmanager
def disk_full_at(size):
    import resource

    handler, limits = signal.signal(signal.SIGXFSZ, signal.SIG_IGN), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@posix_only
def test_a_full_disk_leaves_the_folder_as_it_was(save, tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(OSError, match="out"), disk_full_at(30):
        save(tmp_path / "out")
    assert contents(tmp_path) == {tmp_path / "out": b"old"}


@posix_only
def test_a_robot_that_fails_at_its_last_file_keeps_its_old_meshes(tmp_path):
    rbsim.save_urdf(robot(1), tmp_path / "arm.urdf")
    before = contents(tmp_path)
    with pytest.raises(OSError, match=r"arm\.urdf"), disk_full_at(500):
        rbsim.save_urdf(robot(5, extra_meshes=2), tmp_path / "arm.urdf")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("locked", ["arm.urdf", "2_link1.obj"])
def test_a_robot_with_a_file_that_another_program_holds_is_put_back(locked, tmp_path, monkeypatch):
    rbsim.save_urdf(robot(1, extra_meshes=1), tmp_path / "arm.urdf")
    before, rename = contents(tmp_path), Path.replace

    def refuse(source, target):
        if locked in (source.name, target.name):
            raise PermissionError(errno.EACCES, "In use", str(source))
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(PermissionError, match=locked):
        rbsim.save_urdf(robot(5, extra_meshes=3), tmp_path / "arm.urdf")
    assert contents(tmp_path) == before


def test_a_read_only_file_is_refused(save, tmp_path):
    (path := tmp_path / "out").write_text("old")
    path.chmod(0o444)
    with pytest.raises(PermissionError, match=r"read-only.*out"):
        save(path)
    assert contents(tmp_path) == {path: b"old"}


def test_the_command_refuses_a_read_only_file_before_it_writes_any(tmp_path, capsys):
    (path := tmp_path / "run.npz").touch(0o444)
    assert main(["simulate", "pendulum", "--csv", str(tmp_path / "run.csv"), "--npz", str(path)]) == 1
    assert "read-only" in capsys.readouterr().err
    assert contents(tmp_path) == {path: b""}


@posix_only
@pytest.mark.parametrize(("old", "new"), [(0o600, 0o600), (0o664, 0o664), (None, 0o640)])
def test_a_file_keeps_its_mode_and_a_new_one_follows_the_umask(save, old, new, tmp_path):
    if old:
        (tmp_path / "out").touch()
        (tmp_path / "out").chmod(old)
    umask = os.umask(0o027)
    try:
        save(tmp_path / "out")
    finally:
        os.umask(umask)
    assert {path.stat().st_mode & 0o777 for path in tmp_path.rglob("*") if path.is_file()} == {new}


@posix_only
def test_a_link_is_written_through_even_to_the_longest_name(save, tmp_path):
    real = tmp_path / ("x" * 255)
    (tmp_path / "out").symlink_to(real)
    for _ in ("dangling", "resolved"):
        save(tmp_path / "out")
        assert (tmp_path / "out").is_symlink()
        assert real.stat().st_size > 30


def test_a_file_of_ones_own_is_replaced_only_by_a_block_that_ends_well(tmp_path):
    def write(words, *more):
        with rbsim.replacing(tmp_path / "notes.txt") as draft:
            draft.write_text(words)
            for path in more:
                path.read_text()

    write("first")
    with pytest.raises(FileNotFoundError, match="absent"):
        write("second", tmp_path / "absent")
    assert contents(tmp_path) == {tmp_path / "notes.txt": b"first"}
