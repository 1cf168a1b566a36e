"""The cache's files, among other processes and the user's own things."""

import os
import shutil
import subprocess
import sys
import time

import pytest

from rbsim.kernels.compiler import cache

NAME, OTHER_VERSION = "aba-accelerate-float", "0123456789abcdef0123"
DAY = 86_400


@pytest.fixture
def own(tmp_path, monkeypatch):
    """The folder of this version's code, in a cache that holds nothing else."""
    monkeypatch.setenv("RBSIM_CACHE_DIR", str(tmp_path / "cache"))
    cache.write(NAME, b"code")
    (folder,) = cache.folder().iterdir()
    return folder


@pytest.fixture
def other(own):
    return shutil.copytree(own, own.with_name(OTHER_VERSION))


def leave_unused(folder, days):
    for path in (*folder.rglob("*"), folder):
        os.utime(path, (time.time() - days * DAY,) * 2)


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_file_is_written_while_another_reads_it(own, is_damaged):
    (path,) = own.iterdir()
    if is_damaged:
        path.write_bytes(path.read_bytes()[:-1])
    with path.open("rb"):
        cache.write(NAME, b"code")
    assert cache.read(NAME) == b"code"
    assert list(own.iterdir()) == [path]


def test_a_failed_write_leaves_no_draft(own):
    (own / "in-the-way.bin").mkdir()
    with pytest.raises(OSError):
        cache.write("in-the-way", b"code")
    assert not list(own.glob("*.part"))


@pytest.mark.parametrize(("days", "is_kept"), [(29, True), (31, False)])
def test_the_code_of_another_version_goes_after_a_month_without_use(own, other, days, is_kept):
    (other / "tmp_of_a_killed_compile.part").touch()
    leave_unused(cache.folder(), days)
    cache.prune()
    assert other.exists() == is_kept
    assert cache.read(NAME) == b"code"


def test_code_that_another_version_still_asks_for_is_kept(other, monkeypatch):
    leave_unused(other, 400)
    with monkeypatch.context() as patch:
        patch.setattr(cache, "_fingerprint", lambda: OTHER_VERSION)
        assert cache.read("not-yet-compiled") is None
    cache.prune()
    assert (other / f"{NAME}.bin").exists()


@pytest.mark.parametrize(
    "make_foreign",
    [
        lambda folder: folder.rename(folder.with_name("backup")),
        lambda folder: (folder / "notes.txt").touch(),
        lambda folder: (folder / "my-own-folder.bin").mkdir(),
        lambda folder: (folder / f"{NAME}.bin").write_bytes(b"another program's, with no checksum"),
        lambda folder: (folder / f"{NAME}.bin").unlink(),
    ],
    ids=["another name", "another file", "a folder inside", "other content", "empty"],
)
def test_what_may_be_the_users_is_never_removed(other, make_foreign):
    make_foreign(other)
    leave_unused(cache.folder(), 400)
    before = set(cache.folder().rglob("*"))
    cache.prune()
    assert set(cache.folder().rglob("*")) == before


@pytest.mark.not_under_wine(reason="it makes no symbolic links")
def test_a_link_to_a_folder_elsewhere_is_not_followed(other, tmp_path):
    elsewhere = other.rename(tmp_path / OTHER_VERSION)
    other.symlink_to(elsewhere, target_is_directory=True)
    leave_unused(elsewhere, 400)
    cache.prune()
    assert (other / f"{NAME}.bin").exists()


def test_the_first_use_of_compiled_code_prunes(other):
    leave_unused(other, 400)
    code = "import rbsim; rbsim.presets.pendulum(links=1).compile().inverse_dynamics([0], [0], [0])"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert not other.exists()
