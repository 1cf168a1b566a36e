"""The `rbsim` command."""

from __future__ import annotations

import argparse
import functools
import importlib.util
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tqdm import tqdm

from . import compiler, presets
from ._version import __version__
from .errors import ModelError, SimulationError
from .formats.mjcf import is_mjcf, load_mjcf
from .formats.replacing import check_writable, replacing
from .formats.urdf import load_urdf
from .formats.urdf.expanding import expanded
from .formats.urdf.load import search_folders
from .formats.urdf.summary import summary
from .model.model import Spec
from .model.settings import INTEGRATORS, QUALITIES
from .run.drift import QUANTITIES
from .run.simulation import simulate
from .run.trajectory import Trajectory

# For a file that names no duration.
ROBOT_DURATION = 5.0


@contextmanager
def _progress_bar(label: str) -> Iterator[Callable[[float], object]]:
    """Yield a function that shows the share done on standard error, once the work has taken a second."""
    # A log would get a line for every redraw.
    pause = 0.1 if sys.stderr.isatty() else 5.0
    with tqdm(
        desc=label,
        total=1,
        delay=1,
        mininterval=pause,
        miniters=0,
        bar_format="{l_bar}{bar}| {remaining} left",
    ) as bar:
        yield lambda share: bar.update(share - bar.n)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="rbsim", description="Accurate rigid multibody dynamics.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser("simulate", help="run a preset, or a URDF or MJCF file", allow_abbrev=False)
    run.set_defaults(action=_simulate)
    run.add_argument(
        "scene", metavar="SCENE", help=f"a URDF or MJCF file, or one of {', '.join(presets.ALL)}"
    )
    run.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="a preset parameter, in SI units"
    )
    run.add_argument(
        "--duration", type=float, metavar="SECONDS", help=f"default: the scene's own, or {ROBOT_DURATION:g}"
    )
    run.add_argument("--fps", type=float, default=240.0, help="samples per second (default: 240)")
    run.add_argument("--integrator", choices=INTEGRATORS, default="auto")
    run.add_argument(
        "--step", type=float, metavar="SECONDS", help="the fixed step, or the largest adaptive one"
    )
    run.add_argument(
        "--tolerance",
        type=float,
        help="the error allowed in an adaptive step (default: 1e-12; 1e-6 under a flight controller)",
    )
    run.add_argument(
        "--conserve", action="store_true", help="keep the momentum of floating bodies to round-off"
    )
    run.add_argument(
        "--quality", choices=QUALITIES, default="final", help="a draft has looser tolerances, to try a shot"
    )
    run.add_argument("--csv", type=Path, metavar="FILE", help="write every sample as a table")
    run.add_argument("--contacts", type=Path, metavar="FILE", help="write every impact as a table")
    run.add_argument("--npz", type=Path, metavar="FILE", help="write the run for rbsim.load_trajectory")
    run.add_argument("--plot", type=Path, metavar="FILE", help="draw the run as .png, .svg or .pdf")
    _add_robot_options(run).add_argument(
        "--motors", choices=("effort", "speed", "position"), help="put such a motor on every joint"
    )

    info = commands.add_parser(
        "info", help="show a URDF or MJCF file's tree, masses and problems", allow_abbrev=False
    )
    info.set_defaults(action=_info)
    info.add_argument("file", type=Path, metavar="FILE")
    _add_robot_options(info)

    expand = commands.add_parser(
        "expand", help="write a xacro file as URDF; this runs its expressions", allow_abbrev=False
    )
    expand.set_defaults(action=_expand)
    expand.add_argument("file", type=Path, metavar="XACRO")
    expand.add_argument("output", type=Path, metavar="URDF")
    expand.add_argument(
        "--arg", action="append", default=[], metavar="NAME=VALUE", help="one of its arguments"
    )
    expand.add_argument(
        "--search", action="append", default=[], metavar="FOLDER", help="also look here for packages"
    )

    commands.add_parser("presets", help="list the presets and their parameters").set_defaults(
        action=_list_presets
    )
    commands.add_parser("compile", help="compile the engine now, not on first use").set_defaults(
        action=_compile
    )
    return parser


def _add_robot_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """Add the options for a file. One that is not given stays None, and so takes the loader's default."""
    parser.add_argument_group("for an MJCF file").add_argument(
        "--keyframe", metavar="NAME", help="start from this one, with its controls"
    )
    group = parser.add_argument_group("for a URDF file")
    for flag, words in {
        "floating": "leave the root link free",
        "repair": "mend missing masses, impossible inertias and reversed limits",
        "no-mimic": "let mimic joints move on their own",
        "no-meshes": "open no mesh file; for MJCF too",
        "xacro": "expand the file first; this runs its expressions",
    }.items():
        name = flag.removeprefix("no-")
        group.add_argument(f"--{flag}", dest=name, action="store_const", const=name == flag, help=words)
    group.add_argument("--search", action="append", metavar="FOLDER", help="also look here for meshes")
    group.add_argument("--arg", action="append", metavar="NAME=VALUE", help="an argument for --xacro")
    return group


def _robot_options(options: argparse.Namespace) -> dict[str, Any]:
    names = ("floating", "repair", "mimic", "meshes", "search", "motors", "xacro", "arg", "keyframe")
    return {name: given for name in names if (given := getattr(options, name, None)) is not None}


def _xacro_arguments(assignments: Sequence[str]) -> dict[str, str]:
    for assignment in assignments:
        if "=" not in assignment:
            raise ModelError(f"--arg takes NAME=VALUE, not {assignment!r}.")
    # ROS writes NAME:=VALUE.
    return {name.removesuffix(":"): words for name, _, words in (each.partition("=") for each in assignments)}


def _load(path: Path, options: dict[str, Any]) -> Spec:
    is_mujoco = is_mjcf(path)
    if wrong := [name for name in options if name != "meshes" and (name == "keyframe") != is_mujoco]:
        needed, given = ("a URDF", "an MJCF") if is_mujoco else ("an MJCF", "a URDF")
        raise ModelError(f"The option for {', '.join(wrong)} needs {needed} file, not {given} file.")
    if arguments := _xacro_arguments(options.pop("arg", ())):
        if "xacro" not in options:
            raise ModelError("--arg needs --xacro.")
        options["xacro"] = arguments
    return (load_mjcf if is_mujoco else load_urdf)(path, **options)


def _expand(options: argparse.Namespace) -> None:
    if options.output.resolve() == options.file.resolve():
        raise ModelError(f"{str(options.file)!r} is given twice. Give the output a file of its own.")
    data = expanded(options.file.absolute(), _xacro_arguments(options.arg), search_folders(options.search))
    with replacing(options.output) as draft:
        draft.write_bytes(data)


def _build_scene(options: argparse.Namespace) -> Spec:
    path, for_robot = Path(options.scene), _robot_options(options)
    if not path.suffix and path.name == options.scene:
        if for_robot:
            raise ModelError(f"The option for {', '.join(for_robot)} needs a URDF file, not a preset.")
        return _build_preset(options.scene, options.set)
    if options.set:
        raise ModelError("--set needs a preset, not a URDF file.")
    spec = _load(path, for_robot)
    spec.duration = spec.duration or ROBOT_DURATION
    return spec


def _info(options: argparse.Namespace) -> None:
    # Names may be in a script that the terminal lacks.
    encoding = sys.stdout.encoding or "utf-8"
    for line in summary(
        lambda: _load(options.file, _robot_options(options)), can_repair=not is_mjcf(options.file)
    ):
        print(line.encode(encoding, "backslashreplace").decode(encoding))


def _build_preset(name: str, assignments: Sequence[str]) -> Spec:
    preset = presets.ALL.get(name.lower().replace("-", "_"))
    if preset is None:
        raise ModelError(f"There is no preset {name!r}. Choose from {', '.join(presets.ALL)}.")
    parameters, given = presets.parameters(preset), {}
    for assignment in assignments:
        key, _, text = assignment.partition("=")
        if key not in parameters:
            raise ModelError(f"{name} has no parameter {key!r}. Choose from {', '.join(parameters)}.")
        is_whole = isinstance(parameters[key].default, int)
        try:
            given[key] = int(text) if is_whole else float(text)
        except ValueError:
            raise ModelError(f"{key} must be a {'whole ' * is_whole}number, not {text!r}.") from None
    return preset(**given)


def _check_outputs(options: argparse.Namespace) -> None:
    """Check that the outputs can be made, before the run, so that a slip in a path does not cost its result."""
    taken = {Path(options.scene).resolve()} if Path(options.scene).suffix else set()
    for path in filter(None, (options.csv, options.contacts, options.npz, options.plot)):
        if path.resolve() in taken and not path.is_char_device():
            raise SimulationError(f"{str(path)!r} is given twice. Give each output a file of its own.")
        taken.add(path.resolve())
        if path.is_dir():
            raise SimulationError(f"{str(path)!r} is a folder. Give the name of a file.")
        check_writable(path)
        if not path.parent.is_dir():
            raise SimulationError(f"The folder {str(path.parent)!r} does not exist. Create it first.")
    if options.plot and options.plot.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg", ".jpeg"):
        raise SimulationError(f"Cannot draw {str(options.plot)!r}. End its name in .png, .svg or .pdf.")
    if options.plot and importlib.util.find_spec("matplotlib") is None:
        raise SimulationError("--plot needs matplotlib. Install it with: pip install matplotlib")


def _simulate(options: argparse.Namespace) -> None:
    spec = _build_scene(options)
    _check_outputs(options)
    model = spec.compile()
    if not compiler.is_ready(model):
        with _progress_bar("Compiling, this once") as progress:
            compiler.precompile(model, progress)
    settings = {
        name: getattr(options, name)
        for name in ("fps", "integrator", "step", "tolerance", "conserve", "quality")
    }
    with _progress_bar("Simulating") as progress:
        run = simulate(model, options.duration, progress=progress, **settings)
    if options.csv:
        run.save_csv(options.csv)
    if options.contacts:
        run.save_contacts_csv(options.contacts)
    if options.npz:
        run.save_npz(options.npz)
    if options.plot:
        from .plots import plot

        with replacing(options.plot) as draft:
            plot(run, spec.name).savefig(draft)
    _print_summary(spec, run, options.quality)


def _print_summary(spec: Spec, run: Trajectory, quality: str) -> None:
    print(
        f"{spec.name}: {run.time[-1]:g} s in {len(run.time)} samples" + ", as a draft" * (quality == "draft")
    )
    for name in QUANTITIES:
        drift, removed = getattr(run.drift, name), getattr(run.removed_drift, name)
        figure = "not conserved in this scene" if drift is None else f"{drift:.1e}"
        if scope := run.drift.scope(name):
            figure += f" ({scope})"
        if removed is not None:
            figure += f", after removing {removed:.1e}"
        print(f"  {name.replace('_', ' ')} drift: {figure}")


def _list_presets(_: argparse.Namespace) -> None:
    for name, preset in presets.ALL.items():
        print(f"{name}: {(preset.__doc__ or '').splitlines()[0]}")
        for key, parameter in presets.parameters(preset).items():
            print(f"    {f'{key}={parameter.default:g} {parameter.unit}':<28}{parameter.description}")


def _compile(_: argparse.Namespace) -> None:
    with warnings.catch_warnings(), _progress_bar("Compiling") as progress:
        # Filling the cache is this command's whole job, so failing to is an error.
        warnings.simplefilter("error", compiler.CacheWarning)
        compiler.precompile(progress=progress)
    print(f"Compiled code is in {compiler.cache_folder()}")


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    # Loading and compiling may both give the same warning.
    show_once = functools.cache(lambda words: print(f"rbsim: warning: {words}", file=sys.stderr))
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: show_once(str(message))
            options.action(options)
    except (ModelError, SimulationError, OSError, compiler.CacheWarning, compiler.NumbaError) as error:
        print(f"rbsim: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
