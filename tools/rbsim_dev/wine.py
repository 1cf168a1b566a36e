"""Blender 4.2.0 for Windows, as near as Wine allows: its folders, its C++ runtime, and the bpy module."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from .blenders import MODULE_COMMANDS, in_profile
from .build import build
from .commands import ROOT, STATE, DevError, output, say, status, variables
from .environments import BPY, BUILD, CONSTRAINTS, PYTEST, TQDM, kernel_cache
from .pythons import conda_create
from .system_libraries import require_wine

PYTHON = "3.11"
CPYTHON = ("ucrt=10.0.26100.0", "python=3.11.16")
# The release in Blender 4.2's blender.crt.
RUNTIME = "vc14_runtime=14.29.30139"
RUNTIME_LIBRARIES = ("msvcp140", "vcruntime140", "vcruntime140_1", "concrt140")
# pip reads markers for the Python that runs it, so what pytest needs only on Windows is named.
PACKAGES = (*BPY["4.2"].packages, PYTEST, TQDM, "colorama==0.4.6")
HOME = STATE / "wine"
PYTHON_FOLDER = HOME / "Blender" / "4.2" / "python"
# Like blender.exe, and unlike the python.exe in `bin`, this one has the runtime without asking.
HOST = PYTHON_FOLDER / "host" / "python.exe"
MOST_SECONDS = 1500
WINE = {
    "WINEPREFIX": str(HOME / "prefix"),
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": ";".join(
        [
            # No offer to install Mono or Gecko, no entries in the desktop's menu, and no dialog after a crash.
            "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=",
            # Never Wine's own stand-ins for the runtime, which a new Windows has not.
            f"{','.join(RUNTIME_LIBRARIES)}=native",
            # Microsoft's C library, for its arithmetic. Wine's lacks some of it.
            "ucrtbase=native,builtin",
        ]
    ),
    "DISPLAY": "",
    "LC_ALL": "C.UTF-8",
}


def run_on_windows_zip(arguments: Sequence[str], shares_kernels: bool) -> int:
    """Install the Windows zip in an empty profile, and run a Python that takes the engine from there."""
    require_wine()
    _set_up()
    with tempfile.TemporaryDirectory() as scratch:
        # People's folders have spaces and accents in their names.
        profile = Path(scratch, "profile é")
        profile.mkdir()
        [extension] = build(["windows-x64"], Path(scratch), pythons=[PYTHON])
        settings = in_profile(Path(f"Z:{profile}"))
        install = ["extension", "install-file", "--repo", "user_default", "--enable", f"Z:{extension}"]
        if _wine([HOST, f"Z:{MODULE_COMMANDS}", *install], settings):
            raise DevError(f"bpy for Windows could not install {extension.name}.")
        [wheels] = profile.glob("extensions/.local/**/site-packages")
        cache = f"Z:{kernel_cache().resolve()}" if shares_kernels else ""
        return _wine([HOST, *arguments], {**settings, "PYTHONPATH": f"Z:{wheels}", "RBSIM_CACHE_DIR": cache})


def _wine(command: Sequence[str | Path], settings: Mapping[str, str]) -> int:
    """Run a Windows program, and then end all that runs in our prefix, and nothing else, whatever happened."""
    # Python under Wine cannot start with a file as its output, so it gets a pipe.
    process = subprocess.Popen(
        ["wine", *command],
        cwd=ROOT,
        env=variables({**WINE, **settings}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    relay = subprocess.Popen(["cat"], stdin=process.stdout)
    try:
        return process.wait(MOST_SECONDS)
    except subprocess.TimeoutExpired:
        raise DevError(f"Wine did not finish in {MOST_SECONDS} s.") from None
    finally:
        process.kill()
        for option in ("--kill", "--wait"):
            status(["wineserver", option], WINE)
        relay.wait()


def _set_up() -> None:
    recipe = "\n".join([*CPYTHON, RUNTIME, *PACKAGES, CONSTRAINTS.read_text(encoding="utf-8")])
    stamp = HOME / "recipe.txt"
    if stamp.exists() and stamp.read_text(encoding="utf-8") == recipe:
        return
    say(f"Setting up {HOME.relative_to(ROOT)}: {' '.join([*CPYTHON, RUNTIME, *PACKAGES])}")
    shutil.rmtree(HOME, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        python, runtime = Path(scratch, "python"), Path(scratch, "runtime")
        conda_create(python, ["--platform=win-64", *CPYTHON])
        conda_create(runtime, ["--platform=win-64", "--no-deps", RUNTIME])
        _lay_out_like_blender(python, runtime)
    wanted = ["--platform=win_amd64", f"--python-version={PYTHON}", "--only-binary=:all:", *PACKAGES]
    install = ["install", "--no-compile", "--constraint", str(CONSTRAINTS), *wanted]
    output([BUILD.python(), "-m", "pip", *install, "--target", PYTHON_FOLDER / "lib" / "site-packages"])
    output(["timeout", "300", "wine", "wineboot", "--init"], WINE)
    for library in RUNTIME_LIBRARIES:
        (HOME / f"prefix/drive_c/windows/system32/{library}.dll").unlink(missing_ok=True)
    stamp.write_text(recipe, encoding="utf-8")


def _lay_out_like_blender(python: Path, runtime: Path) -> None:
    shutil.copytree(python / "Lib", PYTHON_FOLDER / "lib")
    shutil.copytree(python / "DLLs", PYTHON_FOLDER / "DLLs")
    crt = list(runtime.glob("*.dll"))
    beside = ("python.exe", "python3*.dll", "zlib.dll", "ucrtbase.dll")
    interpreter = [path for pattern in beside for path in python.glob(pattern)]
    # What conda's extension modules link to: libffi, OpenSSL and the like.
    linked = [path for each in ("ffi", "lib", "sqlite") for path in python.glob(f"Library/bin/{each}*.dll")]
    for folder, files in (
        (HOME / "Blender" / "blender.crt", crt),
        (PYTHON_FOLDER / "bin", interpreter),
        (PYTHON_FOLDER / "DLLs", linked),
        (HOST.parent, interpreter + crt),
    ):
        folder.mkdir(exist_ok=True)
        for file in files:
            shutil.copy(file, folder)
